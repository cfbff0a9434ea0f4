"""Kills, races and edits in the middle of a sync."""

import errno
import os
import random
import shutil
import subprocess
import sys

import pytest

from recall_vault import VaultError
from recall_vault.store import files
from recall_vault.store.sync import plan
from recall_vault.store.sync.scanner import Scanner
from tests.support import COMMAND, LONG_RUN, git
from tests.sync.machines import Machine, hook, settle

# Dies without any clean-up just before its Nth step that touches the disk or starts git.
DIES_AT_STEP = """
import os, signal, sys
from recall_vault import Vault
vault, last, steps = Vault(sys.argv[1], folder=None), int(sys.argv[2]), []
def count(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir", "subprocess.Popen"):
        steps.append(event)
        if len(steps) == last:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
sys.addaudithook(count)
vault.sync()
print(" ".join(steps))
"""


def diverge(a, b):
    """Every kind of merge at once, waiting for b's next sync."""
    merged, clashing, deleted, archived = (a.remember(f"Note {n}.\nSecond line.") for n in range(4))
    settle(a, b)
    a.retype(merged, "Note 0.", "Edited on a.")
    b.retype(merged, "Second line.", "Edited on b.")
    a.retype(clashing, "Note 1.", "Clash from a.")
    b.retype(clashing, "Note 1.", "Clash from b.")
    a.vault.delete_memory(deleted)
    a.vault.archive_memory(archived)
    a.vault.rename_project("shop", "store")
    b.remember("New on b.")
    a.sync()


def test_after_kill_9_at_any_step_the_next_sync_gives_the_same_vault(a, b, remote, tmp_path):
    diverge(a, b)
    for folder in (b.root, remote):
        shutil.copytree(folder, tmp_path / "saved" / folder.name)

    def run(last):
        for folder in (b.root, remote):
            folder.rename(tmp_path / f"used-{last}-{folder.name}")
            shutil.copytree(tmp_path / "saved" / folder.name, folder)
        command = [sys.executable, "-c", DIES_AT_STEP, b.root, str(last)]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    steps = run(0).stdout.split()
    expected = b.files(), git(remote, "rev-parse", "HEAD^{tree}")
    assert len(expected[0]) == 5
    every = range(1, len(steps) + 1)
    pushed = len(steps) - steps[::-1].index("subprocess.Popen") - 2  # the remote has it, the branch not yet
    on_disk = [at for at in every if steps[at - 1] != "subprocess.Popen"]
    for last in every if LONG_RUN else {*random.Random(1).sample(on_disk, 4), pushed}:
        assert run(last).returncode != 0
        again = Machine(b.folder, remote)
        again.sync()
        assert (again.files(), git(remote, "rev-parse", "HEAD^{tree}")) == expected, last
        assert git(b.root, "status", "--porcelain") == ""
        again.vault.close()


def test_locks_that_a_crash_left_in_git_are_cleared(a, monkeypatch):
    monkeypatch.setattr("recall_vault.store.sync.repository._LOCK_GRACE_SECONDS", 0)
    a.sync()
    a.remember("Deploys run at noon.")
    for left in (".local/sync-running", ".git/index.lock", ".git/refs/heads/main.lock"):
        a.save(left, "")
    assert len(a.sync()["sent"]) == 1


def test_a_full_disk_midway_and_edits_made_before_the_next_sync(a, b, monkeypatch):
    diverge(a, b)
    write, written = files.write_atomic, []

    def fills_up(path, *arguments, **options):
        written.extend([path] * (path.suffix == ".md"))
        if len(written) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *arguments, **options)

    with monkeypatch.context() as patched, pytest.raises(VaultError, match="disk is full"):
        patched.setattr(files, "write_atomic", fills_up)
        b.sync()
    notes = list(b.root.glob("projects/*/*/*.md"))
    for number, file in enumerate(notes):
        file.write_bytes(file.read_bytes() + b"Typed later %d.\n" % number)
    settle(b, a)
    everything = " ".join(a.texts())
    assert all(f"Typed later {number}." in everything for number in range(len(notes)))
    assert "Edited on a.\nEdited on b." in everything and a.files() == b.files()


def test_a_note_saved_by_hand_between_the_merge_and_its_writing_survives(a, b, monkeypatch):
    notes = [a.remember(f"Note {n}.\nSecond line.") for n in range(3)]
    settle(a, b)
    a.retype(notes[0], "Note 0.", "Edited on a.")
    a.vault.delete_memory(notes[1])
    a.vault.archive_memory(notes[2])
    a.sync()
    save = plan.save

    def save_while_the_user_types(*arguments):
        save(*arguments)
        for note in notes:
            b.retype(note, "Second line.", "Typed meanwhile.")

    with monkeypatch.context() as patched:
        patched.setattr(plan, "save", save_while_the_user_types)
        b.sync()
    a.sync()
    assert a.texts() == [f"{first}\nTyped meanwhile." for first in ("Edited on a.", "Note 1.", "Note 2.")]
    assert a.read(notes[2])["archived"]


def test_a_note_that_is_briefly_away_during_the_scan_is_not_sent_as_a_deletion(a, b, monkeypatch):
    note = a.remember("Deploys run at noon.")
    settle(a, b)
    scan = Scanner.scan

    def scan_while_it_is_away(scanner, committed):
        monkeypatch.setattr(Scanner, "scan", scan)
        a.vault.delete_memory(note)
        seen = scan(scanner, committed)
        a.vault.restore(note)
        return seen

    monkeypatch.setattr(Scanner, "scan", scan_while_it_is_away)
    assert a.sync()["sent"] == []


def test_others_write_while_the_push_is_under_way_and_a_lost_race_is_retried(a, b, remote):
    settle(a, b)
    a.remember("From a.")
    b.remember("From b.")
    command = " ".join(f'"{part}"' for part in COMMAND).replace(os.sep, "/")
    meanwhile = (
        'rm "$0"; unset $(env | grep -o "^GIT_[A-Z_]*" | grep -v CONFIG)\n'
        f'{command} --vault "{a.root.as_posix()}" remember -p shop "During the push."\n'
        f'{command} --vault "{b.root.as_posix()}" sync'
    )
    hook(remote, "pre-receive", meanwhile)
    a.sync()
    b.sync()
    assert b.texts() == ["During the push.", "From a.", "From b."]
