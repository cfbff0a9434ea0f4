import os
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault import VaultError
from recall_vault.notes import times
from recall_vault.notes.reading import decode, read_note

CLEAN = "---\ntitle: Ports\ncreated: 2026-10-28\npriority: 3\ntags: [backend, ports]\n---\nThe API listens on 8787.\n"


def read(text, path="semantic/mem_a.md"):
    return read_note(text, project="shop", path=path, modified=1000.0)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("\npriority", "\n\n# why\npriority"),
        CLEAN.replace("tags: [backend, ports]", "Tags: Backend, ports"),
        CLEAN.replace("[backend, ports]", "#backend #ports"),
        CLEAN.replace("[backend, ports]", "[#backend, #ports]"),
        CLEAN.replace("[backend, ports]", "[backend, ports] # not #these"),
        CLEAN.replace(" [backend, ports]", "\n  - backend\n  - '#ports'"),
        CLEAN.replace(" [backend, ports]", "\n\t- backend\n\t- ports"),
        CLEAN.replace("priority: 3", "Priority: High"),
        CLEAN.replace("priority: 3", "priority:3"),
        CLEAN.replace("priority: 3", "priority: '3'"),
        CLEAN.replace("created", "date"),
        *(
            CLEAN.replace("2026-10-28", date)
            for date in (
                "2026/10/28",
                "28 Oct 2026",
                "October 28, 2026",
                "10/28/2026",
                "28.10.2026",
                "2026年10月28日",
                "2026-10-28 00:00",
                '"[[2026-10-28]]"',
            )
        ),
    ],
)
def test_a_note_as_people_type_it_reads_as_the_clean_one(typed):
    assert read(typed)._replace(problems=()) == read(CLEAN)


def test_the_clean_note():
    note = read(CLEAN)
    assert (note.title, note.priority, note.tags) == ("Ports", 3, ("backend", "ports"))
    assert (note.body, note.problems) == ("The API listens on 8787.", ())


@pytest.mark.parametrize("title", ["1.10", "2026-01-02", "no", "007", "Fix: the build"])
def test_a_title_stays_as_typed(title):
    note = read(CLEAN.replace("Ports", title))
    assert (note.title, note.priority) == (title, 3)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("Ports", "Fix: the build", 2, "YAML"),
        ("2026-10-28", "01/02/2026", 3, "ambiguous"),
        ("2026-10-28", "soon", 3, "not a date"),
        ("2026-10-28", "2026-02-30", 3, "not a date"),
        ("priority: 3", "priority: 9", 4, "priority"),
        ("ports]", "ports", 5, "YAML"),
        ("ports]\n---", "ports]", 1, "never ends"),
        ("The API", "<<<<<<< HEAD\nThe API", 7, "conflict"),
    ],
)
def test_a_problem_names_its_line_and_leaves_the_text(old, new, line, cause):
    note = read(CLEAN.replace(old, new))
    assert [at for at, message in note.problems if cause in message] == [line]
    assert "listens on 8787" in note.body


def test_a_bare_file_is_a_memory():
    note = read("Deploy on Tuesdays. #ops, not #fff or `#code` or [[Other note|this]]", "episodic/Release day.md")
    assert (note.id, note.type, note.created, note.dated) == ("Release day", "episodic", 1000.0, False)
    assert (note.tags, note.wikilinks) == (("ops",), ("Other note",))


def test_a_date_in_the_file_name_is_the_notes_date():
    assert read("x", "2026-03-04 standup.md").created == times.parse("2026-03-04", "")


def test_prose_between_two_rules_is_not_frontmatter():
    assert "Just prose" in read("---\nJust prose.\n---\nMore.").body


@pytest.mark.skipif(os.name == "nt", reason="needs tzset")
def test_a_time_without_a_zone_is_local(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        moment = times.parse("2026-10-28 08:00", "")
    time.tzset()
    assert times.iso(moment) == "2026-10-28T00:00:00Z"


def test_a_file_that_is_not_utf8_names_the_cause():
    with pytest.raises(VaultError, match=r"not UTF-8 \(see line 2\)"):
        decode("a\ncafé".encode("cp1252"))


YAML_LIKE = st.lists(
    st.sampled_from(
        [
            *"\n\n\n :-[]{}#&*!|>'\"\t,0a",
            "---\n",
            "!!int ",
            "!!timestamp ",
            "!!set ",
            "!!binary ",
            "? ",
            "<<",
            "9999-12-31",
            "0001-01-01",
            "\ntags: ",
            "\nlinks: ",
            "\nfiles: ",
            "\ncreated: ",
            "\nid: ",
            "\npriority: ",
            "\nsupersedes: ",
        ]
    )
    | st.text(max_size=3),
    max_size=40,
).map("".join)


@given(YAML_LIKE)
def test_no_header_crashes_the_reader_or_hides_the_body(header):
    with suppress(VaultError):
        note = read(f"---\ntitle: t\n{header}\n---\nthe body")
        assert "the body" in note.body
        assert times.iso(note.created)
