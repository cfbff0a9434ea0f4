"""Setting up, the command's output, and living beside git used by hand."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recall_vault import VaultError
from tests.support import StdioServer, git
from tests.sync.machines import hook, settle, tracked


@pytest.mark.parametrize("here", [[], ["Deploys run at noon."]])
@pytest.mark.parametrize("there", [[], ["The cache is Redis."]])
def test_a_vault_empty_or_not_meets_a_remote_empty_or_not(a, b, remote, here, there):
    for text in there:
        b.remember(text)
        b.sync()
    for text in here:
        a.remember(text)
    settle(a, b)
    assert a.texts() == b.texts() == here + there
    assert git(a.root, "status", "--porcelain") == ""
    assert git(a.root, "rev-parse", "HEAD") == git(remote, "rev-parse", "HEAD")
    assert a.sync()["status"] == "up to date"


def test_the_command_tells_what_waits_and_what_moved(a, b, remote):
    assert "sync --remote URL" in a.cli("sync", check=False).stderr
    note = a.remember("Deploys run at noon.")
    assert "Sent: 2 added" in a.cli("sync", "--remote", "remote.git", cwd=remote.parent).stdout
    b.remember("The cache is Redis.")
    b.sync()
    a.vault.archive_memory(note)
    before = a.files()
    status = json.loads(a.cli("sync", "--status", "--json").stdout)
    assert status["to_send"] == [{"file": f"projects/shop/archived/{note}.md", "change": "moved"}]
    assert [each["change"] for each in status["to_receive"]] == ["added"]
    assert f"moved    projects/shop/archived/{note}.md" in a.cli("sync", "--status").stdout
    assert a.files() == before
    assert a.cli("sync").stdout.splitlines()[1:] == ["Received: 1 added.", "Sent: 1 moved."]


def test_a_running_server_finds_what_a_sync_brought(a, b, monkeypatch):
    a.remember("Deploys run at noon.")
    settle(a, b)
    monkeypatch.setenv("RECALL_VAULT_DIR", str(b.root))
    with StdioServer() as server:
        assert "noon" in server.text("recall", query="deploys", project="shop")
        a.remember("The cache is Redis.")
        settle(a, b)
        assert "Redis" in server.text("recall", query="cache", project="shop")


@pytest.mark.parametrize("with_readme", [False, True])
def test_the_remotes_own_branch_is_used(a, remote, tmp_path, with_readme):
    if not with_readme and [int(each) for each in re.findall(r"\d+", git(remote, "version"))] < [2, 31]:
        pytest.skip("this git cannot learn what an empty remote calls its branch")
    git(remote, "symbolic-ref", "HEAD", "refs/heads/trunk")
    if with_readme:
        git(tmp_path, "clone", remote, "seed")
        (tmp_path / "seed/README.md").write_bytes(b"Our memory\n")
        git(tmp_path / "seed", "add", "-A")
        git(tmp_path / "seed", "commit", "-m", "Start")
        git(tmp_path / "seed", "push", "origin", "HEAD:trunk")
    note = a.remember("Deploys run at noon.")
    a.sync()
    assert f"projects/shop/semantic/{note}.md" in tracked(remote)
    assert ("README.md" in tracked(remote)) == (a.root / "README.md").exists() == with_readme


def test_plain_git_works_beside_sync(a, b, remote):
    a.remember("Deploys run at noon.")
    a.sync()
    b.folder.mkdir()
    git(b.folder, "clone", remote, "vault")
    b.remember("The cache is Redis.")
    git(b.root, "add", "-A")
    git(b.root, "commit", "-m", "Note the cache")
    a.remember("Logs are kept a week.")
    git(a.root, "add", "-A")
    git(a.root, "commit", "-m", "Note the logs")
    git(a.root, "push")
    b.sync()
    git(a.root, "pull")
    assert len(a.texts()) == 3 and a.files() == b.files()
    assert "Note the cache" in git(remote, "log", "--format=%s")
    assert git(b.root, "status", "--porcelain") == ""


def test_a_merge_commit_made_by_hand_is_sent(a, b, remote):
    note = a.remember("First.\n\nSecond.\n\nThird.")
    settle(a, b)
    a.retype(note, "First.", "Uno.")
    a.sync()
    b.retype(note, "Third.", "Tres.")
    git(b.root, "commit", "-am", "Translate")
    git(b.root, "commit", "--allow-empty", "-m", "Nothing")
    git(b.root, "pull")
    by_hand = git(b.root, "rev-parse", "HEAD")
    b.sync()
    assert git(remote, "rev-parse", "HEAD") == by_hand


def test_an_unfinished_pull_by_hand_is_named_and_sync_can_take_over(a, b):
    note = a.remember("The port is 3000.")
    settle(a, b)
    a.retype(note, "is 3000", "is 8787")
    a.sync()
    b.retype(note, "is 3000", "is 9000")
    git(b.root, "commit", "-am", "Port")
    with pytest.raises(AssertionError):
        git(b.root, "pull")
    with pytest.raises(VaultError, match="git merge --abort"):
        b.sync()
    git(b.root, "merge", "--abort")
    b.sync()
    assert b.texts() == ["The port is 8787.", "The port is 9000."]


def test_the_users_git_settings_change_nothing(a, b, home, remote):
    for name in ("pre-commit", "commit-msg", "pre-push", "post-checkout", "post-merge"):
        hook(home, name, "exit 1")
    (home / "ignored").write_bytes(b"archived/\n*.md\n")
    (home / ".gitconfig").write_bytes(
        f"[core]\nautocrlf = true\nsafecrlf = true\nhooksPath = {home.as_posix()}/hooks\n"
        f"excludesFile = {home.as_posix()}/ignored\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\n"
        "[gpg]\nprogram = false\n[user]\nuseConfigOnly = true\n"
        "[pull]\nrebase = true\n[color]\nui = always\n".encode()
    )
    a.save("shared/archived/windows.md", b"\xef\xbb\xbfSaved on Windows.\r\n")
    a.save("shared/semantic/主机 ação.md", "Saved on Linux.\n")
    settle(a, b)
    assert len(b.files()) == 2 and a.files() == b.files()


def test_a_clone_checked_out_with_crlf_has_nothing_to_send(a, b, remote):
    note = a.remember("The port is 3000.")
    a.sync()
    b.folder.mkdir()
    git(b.folder, "clone", "-c", "core.autocrlf=true", remote, "vault")
    assert b.sync()["status"] == "up to date"
    a.retype(note, "is 3000", "is 8787")
    assert "conflicts" not in settle(a, b)
    assert b.texts() == ["The port is 8787."]


def test_a_repository_around_the_vault_is_left_alone(a):
    a.remember("Deploys run at noon.")
    git(a.folder, "init")
    git(a.folder, "remote", "add", "origin", a.remote)
    with pytest.raises(VaultError, match="no remote yet"):
        a.vault.sync()
    a.sync()
    assert git(a.folder, "rev-list", "--all") == ""


def test_moving_to_an_empty_remote_takes_everything_along(a, b, tmp_path):
    note = a.remember("Deploys run at noon.")
    a.remember("The cache is Redis.")
    settle(a, b)
    git(tmp_path, "init", "--bare", "new.git")
    a.vault.delete_memory(note)
    for each in (a, b):
        each.vault.sync(str(tmp_path / "new.git"))
    assert b.texts() == ["The cache is Redis."]


def test_a_wrong_address_keeps_the_old_remote(a, tmp_path):
    a.sync()
    for address in (str(tmp_path / "nowhere"), "", "--upload-pack=true", str(a.root)):
        with pytest.raises(VaultError, match=r"Cannot read|needs a git address|its own remote"):
            a.vault.sync(address)
    assert a.sync()["remote"] == str(a.remote.resolve())


def test_offline_changes_nothing(a, remote):
    a.sync()
    a.remember("Deploys run at noon.")
    before = a.files(), git(a.root, "rev-parse", "HEAD")
    shutil.move(remote, away := remote.with_name("away"))
    with pytest.raises(VaultError, match="Cannot read"):
        a.sync()
    status = a.vault.sync_status()
    assert len(status["to_send"]) == 1 and "cannot be reached" in status["notice"]
    assert (a.files(), git(a.root, "rev-parse", "HEAD")) == before
    shutil.move(away, remote)
    assert len(a.sync()["sent"]) == 1


class _Unauthorised(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("credentials", ["", "tangerine@", "me:tangerine@"])
def test_a_login_that_fails_neither_waits_nor_shows_credentials(a, credentials, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), _Unauthorised) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with pytest.raises(VaultError, match="git credentials") as failure:
                a.vault.sync(f"http://{credentials}127.0.0.1:{server.server_port}/memory.git")
        finally:
            server.shutdown()
    assert "tangerine" not in str(failure.value)
    assert not any(b"tangerine" in file.read_bytes() for file in a.root.rglob("*") if file.is_file())


def test_a_git_that_is_too_old_is_named(a, monkeypatch):
    monkeypatch.setattr("recall_vault.store.sync.repository.OLDEST_GIT", (99, 1))
    with pytest.raises(VaultError, match=r"needs git 99\.1 or later, but found git version \d"):
        a.sync()


def test_commits_hold_the_trees_that_git_itself_would_write(a, b, remote):
    steps = [
        ["shared/a/x.md", "shared/a.md", "shared/a-b/y.md", "shared/a0", "shared/é/深/z.md"],
        ["shared/a", "shared/a.md", "shared/a0/now a folder.md"],
        [],
    ]
    for names in steps:
        shutil.rmtree(a.root / "shared", ignore_errors=True)
        for name in names:
            a.save(name, f"Text of {name}")
        settle(a, b)
        git(a.root, "read-tree", "--empty")
        git(a.root, "add", "-A")
        assert git(a.root, "write-tree") == git(remote, "rev-parse", "HEAD^{tree}")
        assert sorted(b.files()) == sorted(names)
    git(remote, "fsck", "--strict")


def test_many_files_at_once_arrive_and_go(a, b, monkeypatch):
    monkeypatch.setattr("recall_vault.store.sync.plan._MOST_FLUSHED_SINGLY", 0)
    notes = [a.remember(f"Note {number}.") for number in range(3)]
    settle(a, b)
    a.vault.archive_memory(notes[0])
    a.vault.rename_project("shop", "store")
    settle(a, b)
    assert len(b.texts()) == 3 and a.files() == b.files()


def test_without_git_the_message_says_so(a, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(VaultError, match="needs git"):
        a.sync()
