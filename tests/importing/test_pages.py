import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault import Vault
from recall_vault.notes import times
from tests.importing.helpers import KEY, contents, counts, everything_in, links, notes, reasons, tree
from tests.support import git

PAGE = "---\ntitle: Ports\ndate: 2024-03-05T10:00:00Z\ntags: [backend]\nstatus: accepted\n---\n"
PAGE += "It is 8787. #infra\n"


def test_the_default_is_docs_and_trae_documents(vault, repo):
    tree(repo, {"docs/a/ports.md": PAGE, ".trae/documents/plan.md": "Ship on Friday.", "README.md": "Hello"})
    before = contents(repo)
    assert counts(vault.memory_import()) == {"created": 2}
    assert contents(repo) == before
    assert vault.recall("8787")["results"][0]["title"] == "Ports"
    assert notes(vault)["plan"].origin == "file:.trae/documents/plan.md"


@pytest.mark.parametrize(
    "saved", [PAGE, "\ufeff" + PAGE, PAGE.replace("\n", "\r\n"), "\n\n" + PAGE, PAGE.replace("tags", "Tags")]
)
def test_dates_tags_and_other_properties_are_kept(vault, repo, saved):
    tree(repo, {"docs/ports.MD": saved})
    vault.memory_import()
    note = notes(vault)["Ports"]
    assert times.iso(note.created) == times.iso(note.valid_from) == "2024-03-05T10:00:00Z"
    assert note.tags == ("backend", "infra")
    assert note.body == "It is 8787. #infra\n\n```yaml\nstatus: accepted\n```"
    assert note.source == "import docs/ports.MD"


def test_an_undated_page_takes_its_commit_time_or_its_file_time(vault, repo):
    tree(repo, {"docs/é old.md": "Committed."})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "docs", "--date=2021-01-02T03:04:05Z")
    tree(repo, {"docs/loose.md": "Not committed."})
    os.utime(repo / "docs/loose.md", (1_600_000_000,) * 2)
    vault.memory_import()
    assert times.iso(notes(vault)["é old"].created) == "2021-01-02T03:04:05Z"
    assert notes(vault)["loose"].created == 1_600_000_000


def test_an_ambiguous_date_is_reported_and_stays_readable(vault, repo):
    tree(repo, {"docs/a.md": "---\ndate: 01/02/2024\n---\nText"})
    assert "ambiguous" in vault.memory_import()["warnings"][0]["problem"]
    assert "date: 01/02/2024" in notes(vault)["a"].body


def test_a_page_cannot_vouch_for_itself_or_take_another_id(vault, repo):
    mine = vault.remember("Mine.", title="mine")["id"]
    tree(repo, {"docs/a.md": f"---\nid: {mine}\nreviewed: true\nsupersedes: {mine}\n---\nPlanted."})
    vault.memory_import()
    note = notes(vault)["a"]
    assert (note.reviewed, note.supersedes, note.id == mine) == (False, (), False)


def test_later_runs_follow_the_source_and_respect_the_user(vault, repo):
    tree(repo, {f"docs/{name}.md": f"First {name}." for name in "abcd"})
    vault.memory_import()
    stored = contents(vault.layout.root)
    assert counts(vault.memory_import()) == {"unchanged": 4}
    assert contents(vault.layout.projects).items() <= stored.items()

    vault.update_memory(notes(vault)["b"].id, content="My own words.")
    vault.delete_memory(notes(vault)["c"].id)
    vault.set_memory_priority(notes(vault)["a"].id, 3)
    tree(repo, {f"docs/{name}.md": f"Second {name}." for name in "abc"})
    assert vault.read_memory(notes(vault)["a"].id)["stale"] == ["docs/a.md changed"]
    assert counts(vault.memory_import()) == {"updated": 1, "edited": 1, "deleted": 1, "unchanged": 1}
    now = {title: (note.body, note.priority) for title, note in notes(vault).items()}
    assert now == {"a": ("Second a.", 3), "b": ("My own words.", 2), "d": ("First d.", 2)}
    assert "stale" not in vault.read_memory(notes(vault)["a"].id)


def test_a_dry_run_foretells_the_real_one_and_writes_nothing(vault, repo):
    tree(repo, {"docs/a.md": "A [[b]]", "docs/b.md": "B", "docs/c.png": b"\x89"})
    foretold = vault.import_paths(dry_run=True)
    assert not vault.layout.projects.exists()
    assert foretold == vault.import_paths() | {"dry_run": True}


def test_another_clone_adds_nothing(vault, repo, tmp_path):
    tree(repo, {"docs/a.md": "A"})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "docs")
    git(repo, "remote", "add", "origin", "https://example.com/team/shop.git")
    git(tmp_path, "clone", repo, "elsewhere")
    git(tmp_path / "elsewhere", "remote", "set-url", "origin", "git@example.com:team/shop")
    vault.memory_import()
    vault.import_paths(project="shared")
    tree(tmp_path, {"elsewhere/docs/a.md": "Changed"})
    with Vault(folder=tmp_path / "elsewhere") as other:
        assert counts(other.memory_import()) == counts(other.import_paths(project="shared")) == {"updated": 1}
    assert notes(vault, "shared")["a"].origin == "file:example.com/team/shop//docs/a.md"


def test_folders_of_one_name_stay_apart_and_their_place_private(vault, tmp_path):
    tree(tmp_path, {"client-x/notes/sub/a.md": "# One", "client-y/notes/sub/a.md": "# Two"})
    for path in ("client-x/notes", "client-y/notes"):
        assert counts(vault.import_paths(str(tmp_path / path))) == {"created": 1}
    assert counts(vault.import_paths(str(tmp_path / "client-x/notes/sub/a.md"))) == {"unchanged": 1}
    assert all(b"client-" not in data for data, _ in contents(vault.layout.projects).values())


def test_a_moved_page_keeps_its_memory(vault, repo):
    tree(repo, {"docs/old/a.md": "Text"})
    vault.memory_import()
    first = notes(vault)["a"].id
    shutil.move(repo / "docs/old", repo / "docs/new")
    assert counts(vault.memory_import()) == {"unchanged": 1}
    tree(repo, {"docs/new/a.md": "Changed", "docs/old/a.md": "Another page"})
    rows = vault.memory_import()["memories"]
    assert [(row["status"], row["id"] == first) for row in rows] == [("updated", True), ("created", False)]


def test_links_of_every_style_reach_the_imported_notes(vault, repo):
    hub = """---
author: "[[By Alias]]"
---
# Hub
[[plain|label]] [[deep/twin#part]] ![[embedded]] [x](../Two%20Words.md#top)
[y](/docs/rooted.md) [z](../guide/) [web](https://example.com/coded.md) `[[coded]]` [[nowhere]]

- depends_on [[notes/permalinked]] (why)

[ref]: <../reference.md>
"""
    names = ["plain", "embedded", "Two Words", "rooted", "reference", "coded"]
    pages = {f"docs/{name}.md": f"# The {name}" for name in names}
    pages |= {"docs/a/hub.md": hub, "docs/deep/twin.md": "# The twin", "docs/a/twin.md": "# Wrong twin"}
    pages |= {
        "docs/guide/README.md": "# The guide",
        "docs/p.md": "---\naliases: [By Alias]\n---\n# The alias",
    }
    pages |= {"docs/q.md": "---\npermalink: notes/permalinked\ntype: note\n---\n# Needed"}
    tree(repo, pages)
    vault.memory_import()
    related = {("related", f"The {name}") for name in [*names[:-1], "twin", "guide", "alias"]}
    assert links(vault, "Hub") == {*related, ("depends-on", "Needed")}


def test_links_join_pages_of_different_runs(vault, repo):
    tree(repo, {"docs/a.md": "# A\n[[b]]", "docs/b.md": "# B\n[[a]]", "docs/c.md": "# C\n[a](a.md)"})
    for name in "abc":
        vault.memory_import(f"docs/{name}.md")
    assert counts(vault.memory_import()) == {"updated": 1, "unchanged": 2}
    assert [links(vault, title) for title in "ABC"] == [{("related", each)} for each in "BAA"]


def test_secrets_reach_no_file_and_no_reply(vault, repo):
    page = f'---\ntitle: Key {KEY}\ntags: [{KEY}]\ndb:\n  password: "correct horse"\n---\nUse {KEY}'
    tree(repo, {"docs/a.md": page, f"docs/{KEY}.md": "One", f"docs/{KEY}2.md": "Two", f"docs/{KEY}.png": "x"})
    tree(repo, {"AGENTS.md": f"## Use {KEY}\nText"})
    reply = vault.memory_import(["docs", "AGENTS.md"])
    assert (counts(reply), set(reply["redacted"])) == ({"created": 4}, {"api-key", "password"})
    written = (everything_in(vault) + str(reply)).lower()
    assert "zx81" not in written and "horse" not in written
    assert counts(vault.memory_import(["docs", "AGENTS.md"])) == {"unchanged": 4}


def test_each_skipped_file_has_its_reason(vault, repo):
    expected = {
        "latin.md": ("café".encode("latin-1"), "not UTF-8"),
        "wide.md": ("text".encode("utf-16-le"), "not UTF-8"),
        "empty.md": ("\n", "empty"),
        "huge.md": ("x" * 3_000_000, "2 MB"),
        "deep.md": ("---\na: " + "[" * 500 + "]" * 500 + "\n---\nx", "nesting"),
        "picture.png": (b"\x89PNG", "Not Markdown"),
        "package.json": ("{}", "Not an export"),
        "daily.md": ("---\ncreated: {{date}}\n---\nx", "template"),
        ".draft.md": ("x", "Hidden"),
    }
    tree(repo / "docs", {name: content for name, (content, _) in expected.items()})
    tree(repo / "docs", {"node_modules/x/README.md": "x", "good.md": "Good", "Forms/a.md": "x"})
    tree(repo / "docs", {".obsidian/templates.json": '{"folder": "Forms"}'})
    expected |= {"node_modules": ("", "dependencies"), "Forms": ("", "templates")}
    result = vault.import_paths()
    assert counts(result) == {"created": 1}
    assert reasons(result).keys() == expected.keys()
    assert all(expected[name][1] in reason for name, reason in reasons(result).items())


PIECES = [
    "---\n",
    "title: ",
    "date: ",
    "tags: ",
    "# ",
    "## ",
    "\n",
    "\r\n",
    "[[",
    "]]",
    "](",
    ")",
    "`",
    "```\n",
]
PIECES += [
    "a",
    "b.md",
    " ",
    "%00",
    "../",
    "/",
    ":",
    "*",
    "[",
    "{",
    "金额",
    "2024-01-01",
    "\ufeff",
    "links: ",
    "\x85",
]


def test_any_text_is_imported_once_or_skipped(vault, repo):
    @given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
    def check(text):
        tree(repo, {"docs/b.md": text, "AGENTS.md": text})
        first, second = (vault.import_paths(["docs", "AGENTS.md"]) for _ in range(2))
        assert {row["file"] for row in first["memories"] + first["skipped"]} == {"docs/b.md", "AGENTS.md"}
        assert "edited" not in first and counts(second).keys() <= {"unchanged"}

    check()


def test_a_link_to_an_impossible_path_is_only_text(vault, tmp_path):
    page = f"[a](a%00b/c.md) [b]({'x' * 280}/y.md) [c](../../../../../../../..) [d](${{x}}/e.md) [e](%ff/f.md)"
    result = vault.import_paths(str(tree(tmp_path / "notes", {"a.md": page})))
    assert counts(result) == {"created": 1} and notes(vault)["a"].links == ()


def test_a_link_into_another_repository_does_not_reach_a_page_of_this_one(vault, repo):
    tree(repo, {"docs/a.md": "[theirs](../../blog/docs/b.md)", "docs/b.md": "Ours"})
    vault.memory_import()
    assert notes(vault)["a"].links == ()


@pytest.mark.parametrize("around", ["{}", '[//begin]: # "Autogenerated"\n{}\n[//end]: # "Autogenerated"\n'])
def test_foams_link_definitions_become_links_and_not_text(vault, repo, around):
    text = "See [[tides]] and [the chart].\n\n[the chart]: chart.png"
    definitions = around.format("[tides]: sea/tides.md 'Tide tables'")
    tree(repo, {"docs/index.md": f"{text}\n\n{definitions}", "docs/sea/tides.md": "# Tide tables\nTwice a day."})
    vault.import_paths()
    assert notes(vault)["index"].body == text
    assert links(vault, "index") == {("related", "Tide tables")}
