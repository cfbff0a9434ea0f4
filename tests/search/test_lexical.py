from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from recall_vault.search import passages
from recall_vault.search.bm25 import Bm25
from recall_vault.search.dates import named_period
from recall_vault.search.excerpts import estimate_tokens
from tests.support import ids, write

NOTES = {
    "camel": "getUserById returns None for deleted accounts",
    "code": "ERR_CONN_4012 means the proxy dropped us",
    "other-code": "ERR_CONN_4013 means the certificate expired",
    "path": "Routes live in src/api/routes.py",
    "chinese": "数据库连接池的上限是二十",
    "portuguese": "As configurações de produção não ficam no repositório",
    "stems": "We are deploying with Kubernetes on Tuesdays",
    "syntax": "Use NOT EXISTS instead of NOT IN",
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("get user by id", "camel"),
        ("get_user_by_id", "camel"),
        ("getuserbyid", "camel"),
        ("ERR_CONN_4012", "code"),
        ("4013", "other-code"),
        ("routes.py", "path"),
        ("src\\api\\routes.py", "path"),
        ("连接池多大？", "chinese"),
        ("configuracao de producao", "portuguese"),
        ("CONFIGURAÇÃO", "portuguese"),
        ("deployed zzzunknown", "stems"),
        ("kuberntes", "stems"),
        ("NOT", "syntax"),
        ('"exists" AND (instead / *', "syntax"),
    ],
)
def test_found_without_the_model(vault, query, expected):
    for name, text in NOTES.items():
        write(vault, f"mem_{name}.md", f"---\nid: {name}\n---\n{text}")
    assert ids(vault.recall(query))[0] == expected


@given(
    st.lists(st.lists(st.sampled_from("abcde"), min_size=1), min_size=2, max_size=8),
    st.lists(st.sampled_from("abcz")),
)
def test_bm25_scores_equal_the_stock_class_after_adding_and_removing(documents, query):
    ours = Bm25()
    for row, terms in enumerate(documents):
        ours.add(row, terms)
    ours = Bm25(ours.state())
    ours.remove([0], set(documents[0]))
    stock = BM25Plus(documents[1:], k1=ours.k1, b=ours.b, delta=0)
    assert list(ours.get_scores(query)[: len(documents)]) == pytest.approx([0, *stock.get_scores(query)], rel=1e-5)


@given(st.lists(st.sampled_from(["word ", "句子。", "\n\n", "x" * 900]), max_size=600).map("".join))
def test_passages_cover_the_text_in_bounded_pieces(body):
    pieces = [body[start:end] for start, end in passages.spans(body)]
    assert "".join(pieces) == body
    assert max(map(len, pieces)) <= passages.PASSAGE_CHARS


@pytest.mark.parametrize(
    ("filler", "needle"), [("Nothing to see here. ", "The flux capacitor"), ("这里没有内容。", "通量电容器")]
)
@pytest.mark.parametrize("budget", [300, 2000])
def test_long_notes_give_their_best_passage_within_the_budget(vault, filler, needle, budget):
    for number in range(5):
        vault.remember(f"{filler * 400}{needle} {number}. {filler * 400}")
    reply = vault.recall(needle, max_tokens=budget)
    assert [needle in hit["text"] for hit in reply["results"]] == [True] * 5
    assert sum(estimate_tokens(hit["text"]) for hit in reply["results"]) < reply["est_tokens"] <= budget


def test_chinese_costs_more_tokens_a_character():
    assert (estimate_tokens("字" * 40), estimate_tokens("a" * 40)) == (40, 10)


def test_filters_apply_before_candidates_are_cut(vault):
    for number in range(300):
        write(vault, f"archived/{number}.md", "deploy deploy")
    write(vault, "wanted.md", "A long note that mentions deploy only once among many other words")
    assert ids(vault.recall("deploy")) == ["wanted"]


@pytest.mark.parametrize(
    ("query", "inside", "outside"),
    [
        ("what broke in May?", "2025-05-20", "2025-07-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-20"),
        ("March 2024", "2024-03-31", "2025-03-15"),
        ("2024年3月", "2024-03-10", "2024-05-10"),
        ("em março de 2024", "2024-03-10", "2024-05-10"),
        ("last week", "2026-06-08", "2026-05-01"),
        ("three days ago", "2026-06-12", "2026-06-15"),
    ],
)
def test_a_named_date_is_understood(query, inside, outside):
    def moment(day):
        return datetime.fromisoformat(f"{day}T12:00").timestamp()

    period = named_period(query, moment("2026-06-15"))
    assert (period(moment(inside)), period(moment(outside))) == (True, False)


@pytest.mark.parametrize("query", ["may I deploy?", "port 2024", "CVE-2024-1234", "march the troops"])
def test_other_words_name_no_date(query):
    assert named_period(query, 1.7e9) is None
