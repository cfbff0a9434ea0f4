"""What a write leaves behind, and what differs between systems."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from recall_vault import Vault, VaultError
from recall_vault.store import files, git, scanning
from recall_vault.store.checkout import Checkout
from tests.support import cli, file_of

windows_only = pytest.mark.skipif(os.name != "nt", reason="needs drives and shares")

DIES_BEFORE_RENAMING = """
import os, sys
from recall_vault import Vault
sys.addaudithook(lambda event, names: event == "os.rename" and str(names[1]).endswith(sys.argv[2]) and os._exit(9))
Vault().update_memory(sys.argv[1], content="The password hint is marmalade.")
"""
APPENDS = """
import pathlib, sys
from recall_vault.store import files
print(flush=True), sys.stdin.read()
for number in range(300):
    files.append(pathlib.Path(sys.argv[1]), f"{sys.argv[2]} {number}\\n".encode())
"""


def killed_write(note, ending=".md"):
    assert subprocess.run([sys.executable, "-c", DIES_BEFORE_RENAMING, note, ending]).returncode == 9


def test_what_a_killed_write_left_goes_within_a_day_and_writes_under_way_stay(vault):
    note = vault.remember("The hint is on the fridge.")["id"]
    killed_write(note)
    (left,) = vault.layout.root.rglob("*.tmp")
    under_way, the_users = left.with_name(f".{'0' * 16}.tmp"), left.with_name(".draft.tmp")
    for file in (under_way, the_users):
        file.touch()
    for file in (left, the_users, vault.layout.local / "swept"):
        os.utime(file, (time.time() - 90_000,) * 2)
    cli("remember", "Something else")
    assert set(vault.layout.root.rglob("*.tmp")) == {under_way, the_users}


@pytest.mark.parametrize("ending", [".md", ".json"])
def test_a_permanent_delete_removes_what_killed_writes_left(vault, home, ending):
    note = vault.remember("The hint is on the fridge.")["id"]
    killed_write(note, ending)
    assert list(home.rglob("*.tmp"))
    files.write_atomic(vault.layout.cache / "projects" / f".{'0' * 16}.tmp", b"The hint is on the fridge.")
    vault.delete_memory(note, permanent=True)
    assert list(home.rglob("*.tmp")) == []


def test_lines_appended_by_several_processes_all_arrive(tmp_path):
    commands = ([sys.executable, "-c", APPENDS, tmp_path / "log", name] for name in "abcd")
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for command in commands]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * 4
    assert len(set((tmp_path / "log").read_bytes().splitlines())) == 1200


@pytest.mark.parametrize("operation", ["reinforce", "archive_memory", "delete_memory"])
def test_a_note_that_another_program_is_reading_can_be_changed(vault, operation):
    note = vault.remember("Deploys run at noon.")["id"]
    file = file_of(vault, note)
    before = file.read_bytes()
    with file.open("rb") as reader:
        threading.Timer(0.3, reader.close).start()
        getattr(vault, operation)(note)
    assert not file.exists() or file.read_bytes() != before


def test_quick_edits_of_one_size_each_change_the_stamp(tmp_path):
    stamps = []
    for number in range(50):
        files.write_atomic(tmp_path / "a.md", b"%02d" % number, durable=False)
        stamps.append(scanning.stamp_of(tmp_path, "a.md"))
        assert stamps[-1] == scanning.scan(tmp_path)["a.md"] and stamps[-1] not in stamps[-2:-1]


def test_versions_keep_their_order_when_the_clock_stands_still_or_goes_back(vault, monkeypatch):
    note = vault.remember("One")["id"]
    for text, clock in (("Two", 5), ("Three", 5), ("Four", 4)):
        monkeypatch.setattr(time, "time_ns", lambda clock=clock: clock)
        vault.update_memory(note, content=text)
    assert [version["text"] for version in vault.versions(note)["results"]] == ["One", "Two", "Three"]


def test_the_files_that_macos_adds_on_foreign_disks_are_passed_over(vault):
    note = vault.remember("One")["id"]
    vault.update_memory(note, content="Two")
    for file in list(vault.layout.root.rglob("*.json*")):
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7\xff")
    vault.restore(note)
    assert vault.read_memory(note)["text"] == "One"
    assert vault.delete_memory(note, permanent=True)["status"] == "deleted"


def test_accents_spelled_apart_name_the_same_project(tmp_path):
    (folder := tmp_path / "cafe\u0301").mkdir()
    with Vault(folder=folder) as vault:
        assert vault.remember("One")["project"] == "caf\xe9"
        assert vault.remember("Two", project="CAFE\u0301")["project"] == "caf\xe9"


def test_a_file_in_place_of_the_vault_is_named(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(VaultError, match=r"notes\.txt is a file"):
        Vault(tmp_path / "notes.txt")


def test_a_failed_editor_leaves_no_copy_of_the_note(vault, monkeypatch):
    note = vault.remember("The hint is on the fridge.")["id"]
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" -c "exit(3)"')
    assert "status 3" in cli("edit", note, check=False).stderr
    assert list((vault.layout.local / "editing").iterdir()) == []


def test_a_repositorys_own_git_exe_is_not_run(repo):
    (repo / "git.exe").write_bytes(Path(sys.executable).read_bytes())
    assert git.ask(repo, "version").startswith("git version")


@windows_only
def test_a_path_on_another_host_is_not_looked_at(repo, monkeypatch):
    checkout = Checkout(repo)
    with monkeypatch.context() as patched:
        for name in ("os.stat", "os.path.exists", "os.path.realpath"):
            patched.setattr(name, None)
        found = checkout.relative("//host.invalid/share/a"), checkout.content_hash("//host.invalid/share/a")
    assert found == (None, None)


@windows_only
def test_a_drive_that_is_not_there_is_named():
    drive = next(letter for letter in "QRSTUVW" if not os.path.exists(f"{letter}:/"))
    with Vault(f"{drive}:/memory") as vault, pytest.raises(VaultError, match=f"{drive}:"):
        vault.remember("One", project="shop")
