import os
import re
import stat

import pytest

from recall_vault import VaultError
from tests.support import file_of, ids, write

KEY = "ghp_" + "Zq3xK9mPv2Lw8RtY5bNc7HdJ4fGs6AeU1oXi"


def everything_on_disk(home):
    return b"".join(os.fsencode(file) + file.read_bytes() for file in home.rglob("*") if file.is_file()).lower()


def test_a_memory_is_one_readable_file_in_a_private_folder(vault):
    stored = vault.remember("The API listens on 8787.", tags=["Backend"], priority=3)
    assert stored == {"id": stored["id"], "status": "created", "project": "shop", "similar": []}
    assert re.fullmatch(r"mem_api_listens_8787_\w{6}", stored["id"])
    text = (vault.layout.root / f"projects/shop/semantic/{stored['id']}.md").read_text()
    assert text.endswith("superseded_by: null\npriority: 3\ntags: [backend]\n---\nThe API listens on 8787.\n")
    assert os.name == "nt" or stat.S_IMODE(vault.layout.root.stat().st_mode) == 0o700


def test_the_same_statement_reinforces_and_merges(vault):
    first = vault.remember("Use pnpm.", tags=["js"])["id"]
    again = vault.remember("use  PNPM", tags=["tools"], priority=3, title="Packages")
    assert (again["id"], again["status"]) == (first, "reinforced")
    note = vault.read_memory(first)
    assert (note["tags"], note["priority"], note["title"], note["text"]) == (
        ["js", "tools"],
        3,
        "Packages",
        "Use pnpm.",
    )


def test_a_repeat_is_new_elsewhere_with_a_date_or_once_retired(vault):
    first = vault.remember("Use pnpm")["id"]
    assert vault.remember("Use pnpm", project="shared")["status"] == "created"
    vault.archive_memory(first)
    assert vault.remember("Use pnpm")["status"] == "created"
    assert vault.remember("Use pnpm", valid_from="2020-01-01")["status"] == "created"


def test_a_correction_is_stored_and_names_what_differs(vault):
    old = vault.remember("The API listens on port 3000")["id"]
    vault.remember("Invoices go out monthly")
    new = vault.remember("The API listens on port 8787")
    assert new["similar"] == [
        {"id": old, "text": "The API listens on port 3000", "differs": {"old": "3000", "new": "8787"}}
    ]
    assert set(ids(vault.recall("API port"))) == {old, new["id"]}


def test_one_title_twice_keeps_both(vault):
    assert len({vault.remember(text, title="Today")["id"] for text in ("one", "two")}) == 2


def test_no_secret_reaches_the_disk_by_any_field(vault, home, with_model):
    stored = vault.remember(f"{KEY} is the token", title=KEY, tags=[KEY], source=KEY, files=[KEY])
    vault.update_memory(stored["id"], content="x" * 90 + f" {KEY}")
    vault.recall(KEY)
    for bad in ({"replaces": KEY}, {"project": KEY}, {"valid_from": KEY}, {"priority": KEY}):
        with pytest.raises(VaultError):
            vault.remember("x", **bad)
    vault.index()
    assert stored["redacted"] == ["github-token"]
    assert KEY[4:10].lower().encode() not in everything_on_disk(home)


def test_a_secret_typed_by_hand_is_masked_but_left_in_its_file(vault):
    file = write(vault, "semantic/ci.md", f"---\ntitle: CI {KEY}\npassword: hunter22\n---\nCI uses {KEY}")
    replies = [
        vault.recall("CI"),
        vault.read_memory("ci"),
        vault.list_memories(),
        vault.set_memory_priority("ci", 3),
    ]
    vault.index()
    assert KEY not in str(replies)
    assert KEY in file.read_text()
    assert not re.search(b"zq3xk9|hunter22", everything_on_disk(vault.layout.cache))


def test_a_permanent_delete_leaves_no_trace(vault, home, with_model):
    doomed = vault.remember("Zanzibar is the codename")["id"]
    vault.update_memory(doomed, content="Zanzibar remains the codename")
    other = vault.remember(f"See [[{doomed}]] for more", link_to=doomed, relation="depends-on")["id"]
    vault.update_memory(other, tags=["kept"])
    vault.recall("codename")
    vault.index()
    assert "git history" in vault.delete_memory(doomed, permanent=True)["copies_may_remain"]
    vault.close()
    assert b"zanzibar" not in everything_on_disk(home)
    assert "links" not in vault.read_memory(other)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": " \n"}, "empty"),
        ({"content": "x" * (2 * 1024 * 1024 + 1)}, "2 MB"),
        ({"content": "a\0b"}, "binary"),
        ({"content": "\ud800"}, "Unicode"),
        ({"title": "x" * 70_000}, "64 KB"),
        ({"priority": 7}, "priority"),
        ({"type": "dream"}, "semantic"),
        ({"valid_from": "someday"}, "not a date"),
        ({"valid_from": "01/02/2026"}, "ambiguous"),
        ({"replaces": "mem_nothing"}, "No memory"),
        ({"link_to": "mem_nothing"}, "No memory"),
        ({"relation": "likes"}, "caused-by"),
        ({"files": ["../../etc/passwd"]}, "outside the project"),
        ({"project": "*"}, "one project"),
    ],
    ids=lambda value: str(value)[:24].encode("ascii", "replace").decode().replace("\0", ""),
)
def test_bad_input_names_the_cause_and_stores_nothing(vault, arguments, cause):
    with pytest.raises(VaultError, match=cause):
        vault.remember(**{"content": "A fact", **arguments})
    assert not list(vault.layout.root.rglob("*.md"))


def test_a_hit_says_when_its_file_changed_or_went(vault, repo):
    (code := repo / "app.py").write_text("a = 1\n")
    note = vault.remember("The app sets a", files=[str(code)])["id"]

    def staleness():
        return vault.recall("app")["results"][0].get("stale")

    code.write_bytes(b"a = 1\r\n")
    assert staleness() is None
    code.write_text("a = 2\n")
    assert staleness() == ["app.py changed"]
    vault.reinforce(note)
    assert staleness() is None
    code.unlink()
    assert staleness() == ["app.py is gone"]


def test_a_generated_note_follows_its_origin_until_the_user_steps_in(vault):
    def put(text, origin="doc"):
        return vault.put_generated("shop", origin, text, {"title": "Doc"})

    note = put("one")["id"]
    assert [put(text)["status"] for text in ("one", "two")] == ["unchanged", "updated"]
    file_of(vault, note).write_text(file_of(vault, note).read_text() + "my own words")
    assert put("three")["status"] == "edited"
    vault.delete_memory(note)
    assert put("four")["status"] == "deleted"
