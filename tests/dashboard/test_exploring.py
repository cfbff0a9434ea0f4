"""The data behind the page."""

import math
import time
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault.dashboard import markup
from recall_vault.notes import times
from recall_vault.notes.reading import read_note
from recall_vault.store import journal
from recall_vault.vault.views import graph
from recall_vault.vault.views.atlas import Atlas
from tests.support import write

SUBJECTS = (
    "kettle boils water tea",
    "rope knot sail mast",
    "数据库 连接 索引",
    "padaria forno farinha massa",
)


def nodes(vault, **options):
    return {node["key"]: node for node in vault.graph(**options)["nodes"]}


def note(text, number=0):
    return read_note(text, project="shop", path=f"semantic/n{number}.md", modified=0)


def test_notes_on_one_subject_lie_together_without_tags_or_a_model(vault):
    for number in range(40):
        write(vault, f"semantic/n{number}.md", f"{SUBJECTS[number % 4]} {number}")
    placed = list(nodes(vault).values())
    for node in placed:
        others = (each for each in placed if each is not node)
        nearest = min(others, key=lambda each: math.dist(each["spot"][:2], node["spot"][:2]))
        assert nearest["text"][:3] == node["text"][:3]


def test_a_new_note_joins_its_subject_and_moves_nothing(vault):
    for number in range(40):
        write(vault, f"semantic/n{number}.md", f"{SUBJECTS[number % 4]} {number}")
    before = vault.graph()
    write(vault, "semantic/new.md", "A new knot for the rope.")
    write(vault, "semantic/n0.md", "Edited.").with_name("n4.md").unlink()
    delta = vault.graph(since=before["version"])
    changed = {node["text"]: node for node in delta["nodes"]}
    assert changed.keys() == {"A new knot for the rope.", "Edited."}
    assert len(delta["removed"]) == 1
    island = changed["A new knot for the rope."]["spot"][2]
    assert {node["text"][:4] for node in before["nodes"] if node["spot"][2] == island} == {"rope"}
    assert "removed" not in vault.graph(since="forgotten")


@given(st.lists(st.text(max_size=12) | st.sampled_from(SUBJECTS), min_size=1, max_size=30), st.integers(0, 6))
def test_no_two_notes_ever_overlap(texts, later):
    notes = [(str(number), note(f"x {text}", number)) for number, text in enumerate(texts)]
    atlas = Atlas()
    for count in range(max(len(notes) - later, 0), len(notes) + 1):
        atlas.update(dict(notes[:count]), {"0": ["0", "1", "missing"]})
    assert len(atlas.spots) == len(notes)
    assert all(math.dist(one[:2], other[:2]) > 1.2 for one, other in combinations(atlas.spots.values(), 2))


def test_one_id_in_two_projects_is_two_memories(vault):
    write(vault, "semantic/rule.md", "---\nid: rule\n---\nFor everyone.", "shared")
    for project in ("shop", "garage"):
        write(vault, "semantic/a.md", f"---\nid: same\n---\nIn the {project}; see [[rule]].", project)
        write(vault, "semantic/b.md", "---\nid: other\nlinks: {fixes: [same]}\n---\nA fix.", project)
    journal.append(vault.layout, "recall", session="one", project="shop", ids=["same"])
    assert nodes(vault)["garage/other"]["links"] == [("fixes", "garage/same")]
    assert [link["key"] for link in vault.memory("garage/same")["backlinks"]] == ["garage/other"]
    assert [len(vault.memory(key)["events"]) for key in ("shop/same", "garage/same")] == [1, 0]
    assert {link["key"] for link in vault.memory("shared/rule")["backlinks"]} == {"garage/same", "shop/same"}


def test_a_backdated_replacement_shows_from_when_it_was_recorded(vault):
    old = vault.remember("Port 3000.", valid_from="2020-01-01")["id"]
    new = vault.remember("Port 8787.", valid_from="2021-01-01", replaces=old)["id"]
    placed = nodes(vault)
    assert placed[f"shop/{old}"]["ends"] == placed[f"shop/{new}"]["created"]
    assert placed[f"shop/{old}"]["ending"] == "superseded"
    assert placed[f"shop/{new}"]["links"] == [("supersedes", f"shop/{old}")]


def test_the_curve_is_the_retention_that_ranking_used_on_each_day(vault, monkeypatch):
    clock = [time.time() - 40 * times.DAY]
    monkeypatch.setattr(times, "now", lambda: round(clock[0]))
    key = "shop/" + vault.remember("The kettle is blue.")["id"]
    seen = []
    for days in (5, 0.001, 9, 3):
        vault.read_memory(key)
        clock[0] += days * times.DAY
        seen.append((times.now() - 1, vault.memory(key)["retention"]))
    curve = vault.memory(key)["curve"]
    for at, retention in seen:
        since, half_life = max(stretch for stretch in curve if stretch[0] <= at)
        assert 0.5 ** ((at - since) / times.DAY / half_life) == pytest.approx(retention, abs=0.006)
    assert nodes(vault)[key]["curve"] == curve[-1:]
    assert vault.curves() == {key: curve}


def test_conversations_follow_the_journal_as_it_grows_and_is_rewritten(vault, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(times, "now", lambda: 1.7e9)
        first = vault.remember("The kettle is blue.")["id"]
    assert vault.conversation(vault.session)["stored"] == 1
    second = vault.remember("The kettle is green.", replaces=first)["id"]
    journal.append(vault.layout, journal.INJECT, session=vault.session, project="shop", ids=[second])
    vault.recall("kettle")
    (outline,) = vault.conversations()["results"]
    assert (outline["stored"], outline["recalled"], outline["injected"]) == (2, 1, 1)
    vault.rename_project("shop", "store")
    assert vault.conversation(vault.session)["events"][0]["notes"][0]["key"] == f"store/{first}"
    vault.delete_memory(first, permanent=True)
    assert "is blue" not in str(vault.conversation(vault.session))


def test_past_the_maps_limit_filters_choose_the_newest(vault, monkeypatch):
    monkeypatch.setattr(graph, "MOST_ON_MAP", 2)
    for day in range(1, 7):
        write(vault, f"semantic/n{day}.md", f"---\ncreated: 2020-01-0{day}\ntags: [t{day % 2}]\n---\n{day}")
    assert [node["text"] for node in nodes(vault).values()] == ["6", "5"]
    assert [node["text"] for node in nodes(vault, tag="t1").values()] == ["5", "3"]
    assert vault.graph()["total"] == 6


def test_an_imported_pages_wikilinks_lead_to_the_pages_that_they_named(vault, repo):
    (repo / "docs").mkdir()
    (repo / "docs/index.md").write_text("See [[tide-tables]] and [[nowhere]].")
    (repo / "docs/tide-tables.md").write_text("# When to sail\nTwice a day.")
    index, tides = (f"shop/{row['id']}" for row in vault.import_paths()["memories"])
    assert vault.memory(index)["wikilinks"] == {"tide-tables": tides}


def test_a_heading_that_repeats_the_title_is_shown_once():
    tags = {title: [node["tag"] for node in markup.tree("# Tides\nTwice.", {}, title)] for title in ("Tides", "Sea")}
    assert tags == {"Tides": ["p"], "Sea": ["h1", "p"]}


def elements(tree):
    for node in tree:
        if not isinstance(node, str):
            yield node
            yield from elements(node["children"])


PIECES = [
    "<a href=x>",
    "<",
    "[",
    "[[n]]",
    "](",
    ")",
    "![",
    "javascript:",
    "http://a.invalid",
    "*",
    "`",
    "> ",
    "\n",
]


@given(st.lists(st.sampled_from([*PIECES, "1. ", "# ", "|a|\n|-|\n", "~~", "&#106;", " "])).map("".join))
def test_markdown_gives_only_harmless_elements(text):
    harmless = r"p|a|span|em|strong|s|code|pre|br|hr|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|h1"
    for element in elements(markup.tree(text, {"n": "shop/n"})):
        assert element["tag"] in harmless.split("|")
        assert element.get("href", "http://").startswith("http://")


def test_a_huge_or_deeply_nested_note_is_shown_whole():
    text = "A line.\n" * 20_000
    assert str(markup.tree(text, {})).count("A line.") == 20_000
    assert "core" in str(markup.tree("*a " * 3000 + "core" + " b*" * 3000, {}))
