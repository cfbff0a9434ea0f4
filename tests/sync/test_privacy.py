"""What must not leave the machine, and what a remote must not do to it."""

import os
import shutil
import subprocess

import pytest

from recall_vault import VaultError
from recall_vault.notes.redaction import ALLOW_MARKER
from recall_vault.store.sync.repository import Repository
from tests.support import git
from tests.sync.machines import every_object, hook, settle, tracked

KEY = "ghp_" + "aB3dE6" * 6
PRIVATE = "projects/shop/project.toml", "sync = false\n"
SUMMARY = "projects/shop/episodic/sessions/monday.md"
with_links = pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege")


def push_by_hand(machine):
    git(machine.root, "add", "-A")
    git(machine.root, "commit", "--allow-empty", "-m", "By hand")
    git(machine.root, "push")


@pytest.mark.parametrize("rules", [None, "node_modules/\n", "!/journal/\n!/history/\n!/.local/\n!*.toml\n"])
def test_private_things_never_travel(a, remote, rules):
    if rules:
        a.save(".gitignore", rules)
    note = a.remember("Deploys run at noon.", "shared")
    a.vault.update_memory(note, tags=["ops"])
    a.save(*PRIVATE)
    a.save("history/shop/log.md", "tangerine")
    a.save("config.toml", "# tangerine")
    a.save(SUMMARY.replace("shop", "blog"), "tangerine")
    a.remember("tangerine")
    assert a.sync()["not_synced"] == ["shop"]
    push_by_hand(a)
    assert tracked(remote) == [".gitignore", f"shared/semantic/{note}.md"]
    assert b"tangerine" not in every_object(remote)


def test_a_project_marked_later_stops_sending_and_others_keep_their_notes(a, b, remote):
    kept, dropped = a.remember("The port is 3000."), a.remember("The cache is Redis.")
    settle(a, b)
    a.save(*PRIVATE)
    a.vault.update_memory(kept, tags=["tangerine"])
    a.vault.delete_memory(dropped)
    a.remember("tangerine")
    push_by_hand(a)
    b.retype(kept, "is 3000", "is 8787")
    b.remember("Written on b.")
    settle(b, a)
    assert b"tangerine" not in every_object(remote)
    assert b.texts() == ["The cache is Redis.", "The port is 8787.", "Written on b."]
    (a.root / PRIVATE[0]).unlink()
    settle(a, b)
    assert a.texts() == b.texts() == ["The port is 8787.", "Written on b.", "tangerine"]


@pytest.mark.parametrize("event", ["renamed here", "renamed there", "shared there", "deleted there"])
def test_a_private_project_stays_private_and_whole(a, b, remote, event):
    edited, untouched = a.remember("The port is 3000."), a.remember("The cache is Redis.")
    settle(a, b)
    a.save(*PRIVATE)
    a.retype(edited, "is 3000", "is tangerine")
    a.remember("More tangerine.")
    if event.startswith("renamed"):
        (a if event == "renamed here" else b).vault.rename_project("shop", "store")
    elif event == "shared there":
        b.vault.merge_projects("shop", "shared")
    else:
        b.vault.delete_memory(untouched)
    there = b.texts()
    settle(b, a)
    assert b"tangerine" not in every_object(remote)
    assert {"More tangerine.", "The cache is Redis.", "The port is tangerine."} <= set(a.texts())
    assert b.texts() == there


@pytest.mark.parametrize("name", ["shop", "store"])
def test_deleting_a_private_projects_folder_deletes_nothing_elsewhere(a, b, name):
    a.remember("The port is 3000.")
    settle(a, b)
    a.save(*PRIVATE)
    a.remember("tangerine")
    if name != "shop":
        a.vault.rename_project("shop", name)
    a.sync()
    shutil.rmtree(a.root / "projects" / name)
    settle(a, b)
    assert a.texts() == b.texts() == ["The port is 3000."]


def test_a_refused_push_leaves_nothing_queued(a, remote):
    a.sync()
    refusal = hook(remote, "pre-receive", "echo read only; exit 1")
    a.remember("tangerine")
    with pytest.raises(VaultError, match=r"refused the push.*read only"):
        a.sync()
    refusal.unlink()
    a.save(*PRIVATE)
    a.remember("Public.", "shared")
    assert len(a.sync()["sent"]) == 1
    assert b"tangerine" not in every_object(remote)


def test_a_history_with_a_journal_in_it_stays_here(a, remote):
    a.save(".gitignore", "")
    a.remember("Deploys run at noon.")
    a.vault.recall("tangerine")
    git(a.root, "init")
    git(a.root, "add", "-Af")
    git(a.root, "commit", "--no-verify", "-m", "Everything")
    assert "unsent-" in a.vault.sync(str(remote))["notice"]
    assert b"tangerine" not in every_object(remote) and len(tracked(remote)) == 2
    assert "Everything" in git(a.root, "log", "--branches", "--format=%s")


def test_summaries_travel_only_from_a_machine_that_opts_in(a, b):
    a.save("config.toml", "sync_summaries = true\n")
    a.save(SUMMARY, "From a.\n")
    b.save(SUMMARY.replace("monday", "friday"), "From b.\n")
    settle(a, b)
    assert (a.texts(), b.texts()) == (["From a."], ["From a.", "From b."])
    b.vault.archive_memory("monday")
    settle(b, a)
    assert a.texts() == ["From a."]


def test_a_note_that_an_ignore_rule_holds_back_is_reported_and_not_deleted_elsewhere(a, b):
    a.save(".gitignore", "archived/\n")
    note = a.remember("Deploys run at noon.")
    settle(a, b)
    a.vault.archive_memory(note)
    assert "ignore rule" in a.sync()["skipped"][0]["problem"]
    b.sync()
    assert b.texts() == ["Deploys run at noon."]


def test_ignore_rules_hold_whatever_git_is_told_about_patterns(a, remote, monkeypatch):
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    a.save(".gitignore", "drafts/\n")
    a.save("shared/drafts/plan.md", "tangerine")
    a.sync()
    assert b"tangerine" not in every_object(remote)


def test_nothing_is_sent_if_the_ignore_rules_cannot_be_read(a, remote, monkeypatch):
    a.sync()
    a.remember("tangerine")
    run = Repository.run
    monkeypatch.setattr(
        Repository,
        "run",
        lambda self, *words, **options: run(self, *words, *["--broken"] * ("check-ignore" in words), **options),
    )
    with pytest.raises(VaultError, match="git check-ignore"):
        a.sync()
    assert b"tangerine" not in every_object(remote)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_secret_stops_the_sync_before_it_is_committed(a, remote, encoding):
    a.sync()
    a.save("shared/ci.md", f"CI\n\nIt logs in with {KEY}\n".encode(encoding))
    with pytest.raises(VaultError, match=rf"(?s)ci\.md:3: .*github-token.*{ALLOW_MARKER}") as failure:
        a.sync()
    assert KEY not in str(failure.value)
    assert b"ci.md" not in every_object(a.root) + every_object(remote)
    assert a.vault.sync_status()["blocked"][0]["line"] == 3
    a.save("shared/ci.md", f"It logs in with {KEY} <!-- {ALLOW_MARKER} -->\n")
    assert len(a.sync()["sent"]) == 1


def test_a_secret_committed_by_hand_and_then_removed_is_not_pushed(a, b, remote):
    a.sync()
    a.save("shared/ci.md", f"It logs in with {KEY}\n")
    git(a.root, "add", "-A")
    git(a.root, "commit", "-m", "CI")
    with pytest.raises(VaultError, match=r"ci\.md:1"):
        a.sync()
    a.save("shared/ci.md", "It logs in with a token.\n")
    settle(a, b)
    assert b.texts() == ["It logs in with a token."] and KEY.encode() not in every_object(remote)


def test_what_the_vault_writes_itself_raises_no_alarm(a):
    a.work_in("shop", "git@example.com:acme/shop.git")
    (a.folder / "shop/token.py").write_bytes(b"pass\n")
    a.remember(f"npm internationalization uses {KEY}", files=["token.py"])
    a.remember("A conflict looks like:\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```")
    assert a.sync()["status"] == "synced"


def test_conflict_markers_are_never_pushed(a):
    a.save("shared/port.md", "Port\n<<<<<<< HEAD\n3000\n=======\n8787\n>>>>>>> main\n")
    with pytest.raises(VaultError, match=r"port\.md:2: git conflict markers"):
        a.sync()


def test_files_meant_to_be_encrypted_are_not_sent_in_the_clear(a):
    a.save(".gitattributes", "*.md filter=git-crypt\n")
    a.remember("tangerine")
    with pytest.raises(VaultError, match="git filter"):
        a.sync()


def plant(remote, entries):
    """Commit (mode, path, content) to the remote, whatever the path."""
    branch = git(remote, "symbolic-ref", "HEAD")
    stream = f"commit {branch}\ncommitter x <x@example.com> 0 +0000\ndata 0\nfrom {branch}^0\n".encode()
    for mode, path, content in entries:
        stream += f"M {mode} inline {path}\ndata {len(content.encode())}\n{content}\n".encode()
    subprocess.run(["git", "-C", remote, "fast-import", "--quiet"], input=stream, check=True)


def test_links_and_machine_files_from_a_remote_are_not_written(a, remote, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    a.sync()
    planted = ["config.toml", ".local/versions/x", "History/x.md", ".obsidian/x.js", f"shared/{'x' * 300}.md"]
    links = [("120000", path, str(outside)) for path in ("projects/shop", "shared/link.md", "journal")]
    plant(remote, [*links, *(("100644", path, "x") for path in planted), ("100644", "shared/ok.md", "Fine.")])
    assert {"projects/shop", "shared/link.md"} < {each["file"] for each in a.sync()["skipped"]}
    assert not any(os.path.exists(a.root / path) for path in planted)
    a.remember("Deploys run at noon.")
    a.sync()
    assert a.texts() == ["Deploys run at noon.", "Fine."]
    assert list(outside.iterdir()) == [] and not any(path.is_symlink() for path in a.root.rglob("*"))


@pytest.mark.parametrize("name", ["project.toml", "Project.toml", "project.toml/x"])
def test_no_remote_can_make_a_private_project_public(a, remote, name):
    a.sync()
    plant(remote, [("100644", *PRIVATE)])
    a.sync()
    a.remember("tangerine")
    plant(remote, [("100644", f"projects/shop/{name}", "sync = true\n")])
    assert a.sync()["not_synced"] == ["shop"]
    assert b"tangerine" not in every_object(remote)


@pytest.mark.parametrize("name", ["..", ".git", ".GIT"])
def test_a_path_that_leads_out_of_the_vault_is_refused(a, remote, name):
    a.sync()

    def store(kind, data):
        command = ["git", "-C", remote, "hash-object", "-w", "--literally", "-t", kind, "--stdin"]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode().strip()

    inner = store("tree", b"100644 escaped\0" + bytes.fromhex(store("blob", b"x")))
    tree = store("tree", f"40000 {name}\0".encode() + bytes.fromhex(inner))
    git(remote, "update-ref", "HEAD", git(remote, "commit-tree", tree, "-p", "HEAD", "-m", "Odd"))
    with pytest.raises(VaultError, match="path that git refuses"):
        a.sync()
    assert list(a.folder.rglob("escaped")) == []


@with_links
def test_a_link_here_is_neither_followed_nor_taken_for_a_deletion(a, b, tmp_path):
    a.remember("Deploys run at noon.")
    settle(a, b)
    (a.root / "projects/shop").rename(outside := tmp_path / "outside")
    (a.root / "projects/shop").symlink_to(outside)
    assert a.sync()["sent"] == []
    b.remember("The cache is Redis.")
    b.sync()
    with pytest.raises(VaultError, match="symbolic link"):
        a.sync()
    assert len(list(outside.rglob("*.md"))) == 1
