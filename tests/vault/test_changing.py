import json
import os
import shutil

import pytest

from recall_vault import Vault, VaultError
from tests.support import file_of, ids, write


def test_an_update_can_be_undone_and_redone(vault):
    note = vault.remember("one")["id"]
    vault.update_memory(note, content="two")
    texts = [vault.restore(note) and vault.read_memory(note)["text"] for _ in range(2)]
    assert texts == ["one", "two"]
    assert [each["text"] for each in vault.versions(note)["results"]] == ["one", "two", "one"]


def test_a_deleted_note_comes_back_byte_for_byte(vault):
    file = write(vault, "semantic/sub/My note.MD", original := "\ufeff---\r\nx: 1\r\n---\r\nText".encode())
    vault.delete_memory("My note")
    assert (file.exists(), ids(vault.versions())) == (False, ["My note"])
    vault.restore("My")
    assert file.read_bytes() == original


def test_archive_and_back_keeps_the_type_and_the_place(vault):
    note = vault.remember("It happened", type="episodic")["id"]
    place = file_of(vault, note)
    vault.archive_memory(note)
    assert ids(vault.list_memories()) == []
    assert ids(vault.list_memories(include_archived=True, type="episodic")) == [note]
    vault.archive_memory(note, undo=True)
    assert file_of(vault, note) == place


def test_an_edit_keeps_a_hand_edit_that_no_watcher_has_seen(repo):
    with Vault(watch=True) as vault:
        note = vault.remember("one")["id"]
        file = file_of(vault, note)
        file.write_text(file.read_text().replace("\none", "\nby hand"))
        vault.set_memory_priority(note, 3)
        assert "priority: 3" in file.read_text()
        assert "by hand" in file.read_text()


def test_an_editor_session_never_overwrites_a_change_made_meanwhile(vault):
    note = vault.remember("one")["id"]

    def slow_editor(text):
        vault.update_memory(note, content="meanwhile")
        return text + "mine"

    with pytest.raises(VaultError, match="edited meanwhile"):
        vault.edit_file(note, slow_editor)
    assert vault.read_memory(note)["text"] == "meanwhile"


def test_editing_an_undated_note_keeps_its_date(vault):
    os.utime(write(vault, "a.md", "Text"), (1.6e9, 1.6e9))
    vault.set_memory_priority("a", 1)
    assert vault.read_memory("a")["created"] == "2020-09-13T12:26:40Z"


def test_reading_writes_to_no_note(vault):
    file = write(vault, "a.md", "Text")
    before = file.stat().st_ctime_ns
    vault.recall("text"), vault.read_memory("a"), vault.index(), vault.health_check()
    assert (file.stat().st_ctime_ns, file.read_text()) == (before, "Text")


def test_a_prefix_must_be_unique(vault):
    first, _ = (vault.remember(f"Port {number}")["id"] for number in (3000, 8787))
    assert vault.read_memory("port_3")["id"] == first
    with pytest.raises(VaultError, match=f"fits 2 memories.*{first}"):
        vault.delete_memory("mem_port")


def test_a_copied_file_is_a_second_note_and_health_says_so(vault):
    note = vault.remember("Original")["id"]
    copy = shutil.copy(file_of(vault, note), file_of(vault, note).with_name("a copy.md"))
    (other,) = set(ids(vault.recall("original"))) - {note}
    vault.update_memory(other, content="Changed")
    assert ("Changed" in copy.read_text(), vault.read_memory(note)["text"]) == (True, "Original")
    assert [problem["file"] for problem in vault.health_check()["problems"]] == [str(copy)]


def test_unreadable_notes_are_reported_and_litter_is_ignored(vault):
    write(vault, "good.md", "words")
    write(vault, "latin.md", "words café".encode("cp1252"))
    write(vault, "huge.md", "words " * 400_000)
    for litter in (".obsidian/a.md", ".#a.md", "a.md~", ".a.md.swp", "~$a.md", ".trash/a.md", "a.txt"):
        write(vault, litter, "words")
    assert ids(vault.recall("words")) == ["good"]
    health = vault.health_check()
    assert (health["status"], health["counts"]["unreadable"]) == ("degraded", 2)
    assert ["2 MB" in each["problem"] or "UTF-8" in each["problem"] for each in health["problems"]] == [
        True,
        True,
    ]


def test_pages_cover_every_note_once(vault):
    stored = {vault.remember(f"Fact {number}", tags=["even"] * (number % 2 == 0))["id"] for number in range(7)}
    first = vault.list_memories(4)
    assert sorted(ids(first) + ids(vault.list_memories(4, first["next_offset"]))) == sorted(stored)
    assert vault.list_memories(tags="even")["total"] == 4


def test_every_call_is_journalled_once_and_briefly(vault):
    note = vault.remember("x" * 500, tags=["ops"])["id"]
    with pytest.raises(VaultError):
        vault.reinforce("nothing")
    (day,) = vault.layout.journal.iterdir()
    stored, failed = map(json.loads, day.read_text().splitlines())
    assert stored.keys() == {"ts", "tool", "args", "status", "ms", "session", "project", "ids"}
    assert (stored["args"]["content"], stored["ids"], failed["status"]) == ("x" * 100, [note], "error")


def test_the_timeline_filters(vault):
    Vault().remember("Earlier", tags=["ops"])
    vault.delete_memory(vault.remember("Later")["id"])

    def events(**filters):
        return [(each["event"], each.get("text")) for each in vault.timeline(**filters)["events"]]

    assert events(this_session=True) == [("stored", "Later"), ("forgotten", None)]
    assert events(tag="ops") == [("stored", "Earlier")]
    assert (len(events(since="1d", until="today")), events(until="2020-01-01")) == (3, [])


def test_uses_count_once_in_ten_minutes_and_never_for_a_look(vault):
    note = vault.remember("Deploy on Tuesdays")["id"]
    vault.search("deploy")
    vault.recall("deploy kubernetes helm charts rollback")
    assert "uses" not in vault.read_memory(note)
    vault.recall("deploy")
    assert Vault().read_memory(note)["uses"] == 1


def test_setup_adds_one_block_and_then_nothing(vault, repo):
    (rules := repo / "CLAUDE.md").write_bytes(b"# Mine\r\n")
    assert vault.memory_setup()["status"] == "updated"
    written = rules.read_bytes()
    assert written.startswith(b"# Mine\r\n\r\n<!-- recall-vault:start -->\r\n")
    assert (vault.memory_setup()["status"], rules.read_bytes()) == ("unchanged", written)


def test_a_deleted_original_comes_back_beside_its_copy(vault):
    note = vault.remember("Original")["id"]
    write(vault, "semantic/copy.md", file_of(vault, note).read_text().replace("Original", "Copy"))
    vault.delete_memory(note)
    vault.restore(note)
    assert {row["text"] for row in vault.list_memories()["results"]} == {"Original", "Copy"}


def test_links_that_cannot_be_read_are_not_written_over(vault):
    file = write(vault, "a.md", text := "---\nlinks: {inspires: [b]}\n---\nA")
    with pytest.raises(VaultError, match="line 2"):
        vault.link("a", vault.remember("B")["id"])
    assert file.read_text() == text


def test_a_name_with_a_comma_can_be_replaced(vault):
    write(vault, "Ports, hosts.md", "The port is 3000")
    new = vault.remember("The port is 8787", replaces="Ports, hosts")["id"]
    assert ids(vault.recall("port")) == [new]


def test_no_two_topics_of_the_vault_define_one_name():
    names = [name for topic in Vault.__mro__[:-1] for name in vars(topic) if not name.startswith("__")]
    assert [name for name in set(names) if names.count(name) > 1] == []
