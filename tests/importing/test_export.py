import json
import os

import pytest

from recall_vault import Vault
from recall_vault.store import projects
from tests.importing.helpers import KEY, contents, counts, everything_in, notes, tree
from tests.support import write


@pytest.fixture
def empty(repo, tmp_path):
    with Vault(tmp_path / "empty") as opened:
        yield opened


def load(vault, exported, **options):
    file = vault.layout.root.parent / "export.json"
    file.write_text(exported if isinstance(exported, str) else json.dumps(exported), encoding="utf-8")
    return vault.import_paths(str(file), **options)


def export_of(*listed):
    return {"format": "recall-vault-export", "version": 1, "projects": listed}


def note(path="semantic/a.md", text="Text", **more):
    return {"path": path, "text": text, "modified_ns": 10**18} | more


def files_of(vault):
    found = contents(vault.layout.projects) | contents(vault.layout.folder_of("shared"))
    return {path.relative_to(vault.layout.root): data for path, (data, _) in found.items()}


def all_notes(vault):
    with vault.reading():
        return {index.project: index.notes for index in vault.indexes(vault.all_projects())}


def test_an_export_gives_an_empty_vault_the_same_files_and_notes(vault, empty, repo):
    tree(repo, {"src/token.py": "x", "docs/a.md": "A", "docs/b.md": "B"})
    old = vault.remember("Port 3000", files=["src/token.py"])["id"]
    vault.remember("Port 8787", replaces=old)
    vault.archive_memory(vault.remember("Old news", project="blog")["id"])
    vault.remember("Be brief", project="shared")
    vault.memory_import()
    vault.delete_memory(notes(vault)["b"].id)
    typed = "\ufeff---\r\nid: twin # why\r\nmood: {a: [1]}\r\nbroken: [\r\n---\r\n金额\r\n"
    for path in ("semantic/deep/Twin one.MD", "twin.md", "episodic/sessions/s.md"):
        os.utime(write(vault, path, typed), ns=(1_500_000_000_123_456_700,) * 2)
    write(vault, "project.toml", "# mine\nsync = false\n", "blog")
    exported = vault.export()

    assert counts(load(empty, exported, dry_run=True)) == {"created": 8} and not files_of(empty)
    assert counts(load(empty, exported)) == {"created": 8}
    assert files_of(empty) == files_of(vault)
    assert all_notes(empty) == all_notes(vault)
    assert counts(load(empty, exported)) == {"unchanged": 8}
    assert counts(empty.memory_import()) == {"unchanged": 1, "deleted": 1}


def test_an_export_undoes_nothing_that_happened_since(vault):
    edited, archived, deleted, lost = (vault.remember(text, title=text)["id"] for text in "abcd")
    exported = vault.export()
    vault.update_memory(edited, content="Newer")
    vault.archive_memory(archived)
    vault.delete_memory(deleted)
    (vault.layout.folder_of("shop") / f"semantic/{lost}.md").unlink()
    assert counts(load(vault, exported)) == {"edited": 2, "deleted": 1, "created": 1}
    now = {title: (each.body, each.archived) for title, each in notes(vault).items()}
    assert now == {"a": ("Newer", False), "b": ("b", True), "d": ("d", False)}


def test_secrets_go_neither_out_nor_in_and_unreadable_files_are_named(vault, empty):
    write(vault, "a.md", f"---\nkey: {KEY}\n---\n{KEY}")
    write(vault, "b.md", b"\xff")
    exported = vault.export()
    assert KEY not in json.dumps(exported) and exported["redacted"] == ["api-key"]
    assert [row["file"] for row in exported["skipped"]] == ["projects/shop/b.md"]
    planted = note(text=f"---\nfiles: {{{KEY}: 3fa2c1d09b7e}}\n---\n{KEY}")
    assert counts(load(empty, export_of({"name": "shop", "notes": [planted, note(f"{KEY}.md")]}))) == {"created": 1}
    assert KEY not in everything_in(empty)


def test_a_bad_note_is_skipped_and_nothing_is_written_outside_its_project(empty, tmp_path):
    paths = [
        "../x.md",
        "a/../../x.md",
        str(tmp_path / "x.md"),
        ".git/x.md",
        "project.toml",
        "a//x.md",
        "",
        "a\n.md",
    ]
    bad = [*map(note, [*paths, "x" * 300 + ".md", "semantic/a.md/x.md", "\ud800.md"]), None, {"path": 1}]
    bad += [note("s.md", "\ud800"), note("big.md", "x" * 3_000_000), note("t.md", modified_ns="now")]
    result = load(empty, export_of({"name": "blog", "notes": [note(), *bad]}))
    assert (counts(result), len(result["skipped"])) == ({"created": 1}, len(bad))
    assert list(tmp_path.rglob("*.md")) == [empty.layout.projects / "blog/semantic/a.md"]


@pytest.mark.parametrize(
    ("exported", "cause"),
    [
        (json.dumps(export_of({"name": "a", "notes": [note()]}))[:-9], "damaged"),
        ('{"format": "recall-vault-export", "x": ' + "[" * 100_000, "damaged"),
        (export_of() | {"version": 2}, "Upgrade"),
        (export_of({"name": "../up", "notes": [note()]}), "cannot name a project"),
        (export_of({"name": "a", "notes": [note()], "settings": "sync = = false"}), "damaged"),
        (export_of({"name": "a", "notes": [note()], "deleted": ["../../x"]}), "damaged"),
        (export_of([]), "damaged"),
    ],
    ids=range(7),
)
def test_a_damaged_export_is_refused_whole(empty, exported, cause):
    assert cause in load(empty, exported)["skipped"][0]["reason"]
    assert not files_of(empty)


def test_projects_are_matched_by_repository(empty):
    def project(name, remote):
        return {
            "name": name,
            "settings": f'remotes = ["example.com/{remote}"]',
            "notes": [note(f"{name}.md")],
        }

    load(empty, export_of(project("api", "a/api")))
    result = load(empty, export_of(project("renamed", "a/api"), project("api", "b/api")))
    first, second = (row["project"] for row in result["memories"])
    assert first == "api" != second
    assert projects.identity(empty.layout, second).remotes == ("example.com/b/api",)


def test_a_private_project_does_not_land_in_one_that_syncs(vault):
    vault.remember("Public")
    result = load(vault, export_of({"name": "shop", "settings": "sync = false", "notes": [note()]}))
    assert not result["memories"] and "sync = false" in result["skipped"][0]["reason"]
