"""What becomes of a note, and of a project, that two machines changed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault.store.sync.lines import merge_lines
from recall_vault.store.sync.notes import Clash, merge_note
from tests.sync.machines import settle


@pytest.fixture
def note(a, b):
    note_id = a.remember("The port is 3000.\nThe host is kiwi.", tags=["api", "old"])
    settle(a, b)
    return note_id


def test_different_fields_and_neighbouring_lines_merge(a, b, note):
    a.vault.update_memory(note, content="The port is 8787.\nThe host is kiwi.", tags=["api", "ports"])
    a.vault.reinforce(note)
    b.vault.update_memory(note, content="The port is 3000.\nThe host is lime.", tags=["api", "old", "hosts"])
    b.vault.set_memory_priority(note, 3)
    b.vault.reinforce(note)
    later = b.read(note)
    assert "conflicts" not in settle(a, b)
    merged = a.read(note)
    assert merged["text"] == "The port is 8787.\nThe host is lime."
    assert (merged["tags"], merged["priority"]) == (["api", "ports", "hosts"], 3)
    assert (merged["updated"], merged["confirmed"]) == (later["updated"], later["confirmed"])
    assert a.files() == b.files()


def test_a_clash_keeps_both_and_review_settles_it_everywhere(a, b, note):
    a.vault.update_memory(note, content="The port is 8787.")
    b.vault.update_memory(note, content="The port is 9000.")
    assert len(settle(a, b)["conflicts"]) == 2
    first, second = a.conflicts()
    assert (first["id"], first["text"], second["text"]) == (note, "The port is 8787.", "The port is 9000.")
    assert second["id"] in first["conflict"] and "<<<<" not in str(a.files())
    a.cli("review", "--only", "conflict", stdin="k\nd\n")
    settle(a, b)
    assert b.texts() == ["The port is 8787."] and b.conflicts() == []


@pytest.mark.parametrize("deleter_first", [True, False])
def test_an_edit_beats_a_delete(a, b, note, deleter_first):
    a.vault.delete_memory(note)
    b.retype(note, "is 3000", "is 8787")
    assert len(settle(*((a, b) if deleter_first else (b, a)))["undeleted"]) == 1
    assert "8787" in a.read(note)["text"]


def test_what_another_machine_deleted_or_rewrote_can_be_restored(a, b, note):
    a.vault.update_memory(note, content="Rewritten.")
    settle(a, b)
    a.vault.delete_memory(note)
    settle(a, b)
    assert b.texts() == []
    b.vault.restore(note, 1)
    assert "3000" in b.read(note)["text"]


def test_a_deleted_import_stays_deleted_on_other_machines(a, b):
    a.vault.delete_memory(a.vault.put_generated("shop", "docs/ports.md", "Ports.", {})["id"])
    settle(a, b)
    assert b.vault.put_generated("shop", "docs/ports.md", "Ports.", {})["status"] == "deleted"


def test_one_source_imported_on_two_machines_is_one_note(a, b):
    for each in (a, b):
        each.vault.put_generated("shop", "docs/ports.md", "Ports.", {})
    assert "conflicts" not in settle(a, b)
    assert a.texts() == ["Ports."]


def test_an_edit_follows_a_note_into_the_archive(a, b, note):
    a.vault.set_memory_priority(note, 1)
    a.vault.archive_memory(note)
    b.retype(note, "is 3000", "is 8787")
    settle(a, b)
    assert list(a.files()) == [f"projects/shop/archived/{note}.md"]
    assert "8787" in a.read(note)["text"] and a.read(note)["priority"] == 1


def test_two_replacements_of_one_fact_are_both_kept_and_flagged(a, b, note):
    one = a.remember("The port is 8787.", replaces=note)
    other = b.remember("The port is 9000.", replaces=note)
    settle(a, b)
    assert a.texts() == ["The port is 8787.", "The port is 9000."]
    assert {each["id"] for each in a.conflicts()} == {one, other}
    assert len(a.files()) == 3


def test_the_copy_of_a_replaced_note_does_not_come_back_as_true(a, b, note):
    a.retype(note, "is 3000", "is 3001")
    b.retype(note, "is 3000", "is 3002")
    b.remember("The port is 8787.", replaces=note)
    settle(a, b)
    assert [text for text in a.texts() if "3002" in text] == []


def test_notes_that_replace_each_other_are_flagged(a, b, note):
    other = a.remember("The port is 8787.")
    settle(a, b)
    a.vault.link(note, other, "supersedes")
    b.vault.link(other, note, "supersedes")
    settle(a, b)
    assert {each["id"] for each in a.conflicts()} == {note, other}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("todo.md", b"Buy milk.\n", b"Buy tea.\n"),
        ("latin.md", b"Caf\xe9 one\n", b"Caf\xe9 two\n"),
        ("chart.png", b"\x89PNG\xff one", b"\x89PNG\xff two"),
        ("flow.md", b"---\n{a: 1}\n---\none\n", b"---\n{a: 2}\n---\ntwo\n"),
    ],
)
def test_two_new_files_of_one_name_both_stay(a, b, name, one, other):
    a.save(f"shared/{name}", one)
    b.save(f"shared/{name}", other)
    settle(a, b)
    first, second = a.files().values()
    assert (one in first and other in second) or (one in second and other in first)


def test_names_that_one_disk_could_not_hold_together_are_told_apart(a, b):
    a.save("shared/Port.md", "One.\n")
    a.save("shared/notes", "Two.\n")
    b.save("shared/port.md", "Three.\n")
    b.save("shared/notes/x.md", "Four.\n")
    settle(a, b)
    assert len({path.lower() for path in a.files()}) == 4 and a.files() == b.files()


def test_a_merge_keeps_how_the_note_was_typed():
    base = "\ufeff---\n# mine\nTags: a, b  # why\nowner: ana\n---\n\none\ntwo\n".replace("\n", "\r\n")
    ours, theirs = base.replace("one", "ONE"), base.replace("ana", "bo")
    assert merge_note(*map(str.encode, (base, ours, theirs))).decode() == ours.replace("ana", "bo")


def test_a_review_does_not_vouch_for_text_from_elsewhere():
    base = "---\nid: x\n---\none\n"
    reviewed = base.replace("x\n", "x\nreviewed: true\n")
    assert b"reviewed" not in merge_note(*map(str.encode, (base, reviewed, base + "planted\n")))
    assert b"reviewed" in merge_note(*map(str.encode, (base, reviewed, base.replace("x\n", "x\nk: v\n"))))


def test_one_field_set_two_ways_is_a_clash():
    with pytest.raises(Clash, match="priority"):
        merge_note(*(b"---\npriority: %d\n---\nText.\n" % level for level in (2, 1, 3)))


@given(st.lists(st.tuples(*[st.sampled_from(["keep", "keep", "drop", "change", "add"])] * 2), max_size=8))
def test_merged_lines_hold_all_that_is_new_and_nothing_that_was_removed(edits):
    base = [f"line {at}" for at in range(len(edits))]

    def edited(side):
        for line, edit in zip(base, edits, strict=True):
            yield from [line] * (edit[side] in ("keep", "add"))
            yield from [f"{line} by {side}"] * (edit[side] in ("change", "add"))

    ours, theirs = list(edited(0)), list(edited(1))
    merged = merge_lines(base, ours, theirs)
    if merged is None:
        assert ours != base != theirs
    else:
        assert sorted(merged) == sorted({*ours, *theirs} - set(base) | set(ours) & set(theirs))
        assert [line for line in merged if line in ours] == [line for line in ours if line in merged]


def test_a_repository_cloned_at_another_path_is_the_same_project(a, b):
    a.work_in("shop", "git@example.com:acme/shop.git")
    a.remember("Deploys run at noon.", None)
    settle(a, b)
    b.work_in("elsewhere/checkout", "https://example.com/acme/shop")
    assert b.texts(None) == ["Deploys run at noon."]


def test_unrelated_repositories_of_one_name_stay_apart(a, b):
    for each, owner in ((a, "acme"), (b, "zenith")):
        each.work_in("api", f"git@example.com:{owner}/api.git")
        each.remember(f"It belongs to {owner}.", None)
        each.save("projects/api/todo.md", f"Ask {owner}.\n")
    result = settle(a, b)
    assert list(result["renamed"]) == ["api"] and "conflicts" not in result
    assert a.texts(None) == ["Ask acme.", "It belongs to acme."]
    assert b.texts(None) == ["Ask zenith.", "It belongs to zenith."]
    assert a.files() == b.files()


@pytest.mark.parametrize("name", ["store", "Shop"])
def test_one_repository_under_two_names_becomes_one_project(a, b, name):
    for each in (a, b):
        each.work_in("shop", "git@example.com:acme/shop.git")
        each.remember(f"Written on {each.folder.name}.", None)
    b.vault.rename_project("shop", name)
    settle(a, b)
    assert b.vault.layout.project_names() == a.vault.layout.project_names() == ["shop"]
    assert a.texts(None) == b.texts(None) == ["Written on a.", "Written on b."]


@pytest.mark.parametrize("renamer_first", [True, False])
@pytest.mark.parametrize("how", ["rename", "merge", "rename without a repository"])
def test_a_project_renamed_while_edited_elsewhere_loses_nothing(a, b, how, renamer_first):
    if how != "rename without a repository":
        a.work_in("shop", "git@example.com:acme/shop.git")
    note = a.remember("The port is 3000.")
    if how == "merge":
        a.remember("Already here.", "store")
    settle(a, b)
    (a.vault.merge_projects if how == "merge" else a.vault.rename_project)("shop", "store")
    b.vault.update_memory(note, content="The port is 8787.")
    b.remember("The cache is Redis.")
    settle(*((a, b) if renamer_first else (b, a)))
    assert b.vault.layout.project_names() == ["store"] and a.files() == b.files()
    assert b.texts("store")[-2:] == ["The cache is Redis.", "The port is 8787."]
    assert b.vault.versions(note)["results"][0]["text"] == "The port is 3000."


def test_a_freed_name_can_go_to_another_repository(a, b):
    a.work_in("api", "git@example.com:acme/api.git")
    a.remember("Old one.", None)
    settle(a, b)
    a.vault.rename_project("api", "legacy")
    a.work_in("new/api", "git@example.com:zenith/api.git")
    a.remember("Unrelated.", None)
    b.remember("Old two.", "api")
    settle(a, b)
    assert (a.texts("legacy"), a.texts("api")) == (["Old one.", "Old two."], ["Unrelated."])
