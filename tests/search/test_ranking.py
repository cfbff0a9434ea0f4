import pytest

from recall_vault.notes import times
from recall_vault.search import priors
from tests.search.notes import note
from tests.support import ids


def test_a_paraphrase_is_found(facts, with_model):
    assert ids(facts.recall("how do we represent currency values?"))[0] == "money"
    assert ids(facts.recall("which day is the release?"))[0] == "deploy"


@pytest.mark.parametrize("model", [False, True])
def test_match_tells_an_answer_from_a_stranger(facts, request, model):
    if model:
        request.getfixturevalue("with_model")
    for query, expected in (
        ("postgres pool cap", "database"),
        ("令牌多久过期？", "chinese"),
        ("quantas conexões o banco aceita?", "portuguese"),
    ):
        best = facts.recall(query)["results"][0]
        assert (best["id"], best["match"]) == (expected, "strong")
    for query in (
        "Where did Ana go swimming on Tuesday?",
        "周末两个人去公园野餐了",
        "Qual é a melhor receita de bolo de fubá?",
    ):
        assert "strong" not in {hit["match"] for hit in facts.recall(query)["results"]}


@pytest.mark.parametrize("model", [False, True])
def test_a_long_message_matches_the_note_on_its_subject(facts, request, model):
    if model:
        request.getfixturevalue("with_model")
    chatter = (
        "Good morning! Yesterday my colleague looked through last quarter's incident reports, and several "
        "customers complained again. {} Could somebody explain why, before Friday's planning meeting?"
    )
    subject = "Apparently the Postgres connection pool runs dry, being capped far too low for production traffic."
    best = facts.recall(chatter.format(subject))["results"][0]
    assert (best["id"], best["match"]) == ("database", "strong")
    other = facts.recall(chatter.format("Apparently the swimming pool stays closed all summer."))["results"]
    assert "strong" not in {hit["match"] for hit in other}


@pytest.mark.parametrize("model", [False, True])
def test_a_narrow_filter_finds_its_notes_behind_thousands_of_better_ones(vault, request, model):
    if model:
        request.getfixturevalue("with_model")
    for number in range(1700):
        note(vault, f"n{number}", "Deploy")
    note(vault, "tagged", "We deploy to production on Tuesday mornings", tags="[rare]")
    note(vault, "meant", "Install and launch", tags="[rare]")
    assert ids(vault.recall("deploy", tags=["rare"])) == ["tagged", "meant"][: 1 + model]


@pytest.mark.parametrize("better", [{"priority": 3}, {"reviewed": "true"}, {"created": "2026-06-01"}, {}])
@pytest.mark.parametrize("winner", ["a", "b"])
def test_priors_order_equally_relevant_notes(vault, better, winner):
    for name in "ab":
        note(vault, name, "Deploy on Tuesdays", **(better if name == winner else {}))
    if not better:
        vault.read_memory(winner)
    assert ids(vault.recall("deploy"))[0] == winner


def test_no_prior_buries_the_better_answer(vault):
    note(vault, "right", "The staging database port is 5433", priority=1, created="2015-01-01")
    for number in range(80):
        note(
            vault,
            f"n{number}",
            f"The staging database has {number} tables",
            priority=3,
            reviewed="true",
            created=times.iso(times.now()),
        )
        vault.read_memory(f"n{number}")
    assert ids(vault.recall("staging database port"))[0] == "right"


def test_retention_follows_its_formula(vault):
    note(vault, "a", "x", priority=3)
    with vault.reading():
        found = vault.find("a")
    assert priors.retention(found, (3, found.created), found.created + 31.5 * times.DAY) == pytest.approx(0.5)


def test_summaries_do_not_crowd_out_a_decision(vault):
    note(
        vault,
        "decision",
        "After a long debate we chose Postgres for the orders service, mostly for its JSON support",
    )
    for number in range(120):
        note(vault, f"s{number}", f"Postgres orders {number}", source="session-summary")
    assert "decision" in ids(vault.recall("postgres orders"))[:2]


def test_a_neighbour_in_time_is_found_but_never_strong(vault):
    note(vault, "question", "Which queue should the mailer use?", created="2026-01-01T10:00:00Z")
    note(vault, "answer", "RabbitMQ, since ops runs it already", created="2026-01-01T10:01:00Z")
    note(vault, "later", "Lunch is at noon", created="2026-01-01T12:00:00Z")
    hits = vault.recall("mailer queue")["results"]
    assert [(hit["id"], hit["match"]) for hit in hits] == [("question", "strong"), ("answer", "weak")]
