import pytest

from recall_vault import VaultError
from tests.support import file_of, ids, write


def ports(vault, **filters):
    return sorted(hit["text"].split()[-1] for hit in vault.recall("port", **filters)["results"])


@pytest.fixture
def chain(vault):
    notes = []
    for port, month in ((3000, 1), (8787, 3), (9000, 5)):
        notes.append(vault.remember(f"The port is {port}", valid_from=f"2024-0{month}-01", replaces=notes[-1:])["id"])
    return notes


def test_only_the_current_fact_is_recalled_and_as_of_goes_back(vault, chain):
    assert ports(vault) == ["9000"]
    assert [ports(vault, as_of=day) for day in ("2023-12-31", "2024-02-01", "2024-03-01")] == [
        [],
        ["3000"],
        ["8787"],
    ]
    assert ports(vault, include_superseded=True) == ["3000", "8787", "9000"]
    assert [each["id"] for each in vault.read_memory(chain[1])["chain"]] == chain
    assert f"superseded_by: {chain[1]}" in file_of(vault, chain[0]).read_text()


def test_a_fact_replaced_by_next_months_holds_until_then(vault):
    vault.remember("The port is 8787", valid_from="2099-01-01", replaces=vault.remember("The port is 3000")["id"])
    assert (ports(vault), ports(vault, as_of="2099-06-01")) == (["3000"], ["8787"])


def test_a_fact_may_return(vault, chain):
    assert vault.remember("The port is 3000", replaces=chain[2])["status"] == "created"
    assert (ports(vault), len(ports(vault, include_superseded=True))) == (["3000"], 4)


@pytest.mark.parametrize("by_hand", [False, True])
def test_deleting_a_successor_joins_the_chain_or_reopens(vault, chain, by_hand):
    delete = (lambda note: file_of(vault, note).unlink()) if by_hand else vault.delete_memory
    delete(chain[1])
    assert (ports(vault), ports(vault, as_of="2024-04-01")) == (["9000"], ["3000"])
    delete(chain[2])
    assert ports(vault) == ["3000"]


def test_restoring_puts_a_note_back_in_its_chain(vault, chain):
    vault.delete_memory(chain[1])
    vault.restore(chain[1])
    assert (ports(vault), ports(vault, as_of="2024-04-01")) == (["9000"], ["8787"])


def test_restoring_an_old_text_does_not_reopen_a_replaced_note(vault):
    old = vault.remember("The port is 300", project="shared")["id"]
    vault.update_memory(old, content="The port is 3000")
    vault.remember("The port is 8787", replaces=old, project="blog")
    vault.restore(old)
    assert ports(vault) == []


def test_archiving_a_successor_does_not_reopen(vault, chain):
    vault.archive_memory(chain[2])
    assert (ports(vault), ports(vault, include_archived=True)) == ([], ["9000"])


def test_replacement_needs_only_the_successors_word(vault):
    write(vault, "semantic/old.md", "---\ncreated: 2024-01-01\n---\nThe port is 3000")
    write(vault, "semantic/new.md", "---\ncreated: 2024-02-01\nsupersedes: old\n---\nThe port is 8787")
    assert ports(vault) == ["8787"]


def test_known_at_leaves_out_later_notes_and_closings_and_flags_edits(vault):
    write(vault, "semantic/a.md", "---\ncreated: 2024-01-01\n---\nThe port is 3000")
    write(vault, "semantic/b.md", "---\ncreated: 2024-01-01\n---\nThe admin port is 22")
    vault.remember("The port is 8787", valid_from="2024-02-01", replaces="a")
    vault.update_memory("b", valid_to="2024-02-01", title="Admin")
    assert ports(vault, as_of="2024-03-01") == ["8787"]
    then = vault.recall("port", known_at="2024-03-01")["results"]
    assert {hit["id"]: "edited_since" in hit for hit in then} == {"a": False, "b": True}


def test_an_own_end_outlives_a_deleted_successor(vault):
    write(vault, "semantic/a.md", "---\ncreated: 2024-01-01\nvalid_to: 2024-06-01\n---\nThe port is 3000")
    vault.delete_memory(vault.remember("The port is 8787", valid_from="2024-02-01", replaces="a")["id"])
    assert (ports(vault), ports(vault, as_of="2024-03-01")) == ([], ["3000"])


def test_cycles_are_refused_and_a_hand_made_one_hangs_nothing(vault, chain):
    for source in (chain[0], chain[2]):
        with pytest.raises(VaultError, match=r"cycle|itself"):
            vault.link(source, chain[2], "supersedes")
    write(vault, "a.md", "---\nsupersedes: b\n---\nA")
    write(vault, "b.md", "---\nsupersedes: a\n---\nB")
    assert len(vault.read_memory("a")["chain"]) == 2


def test_links_and_wikilinks_show_both_ways(vault):
    bug = vault.remember("Checkout hangs", title="The hang")["id"]
    fix = vault.remember("Raise the pool size")["id"]
    vault.link(fix, bug, "fixes")
    write(vault, "semantic/diary.md", "Spent a day on [[the hang]].")
    assert vault.recall("pool")["results"][0]["links"] == [{"relation": "fixes", "id": bug}]
    assert vault.read_memory(bug)["backlinks"] == [
        {"relation": "related", "id": "diary"},
        {"relation": "fixes", "id": fix},
    ]
    assert ids(vault.recall("checkout")) == [bug]
