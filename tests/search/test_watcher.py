import errno
import time

import psutil
import pytest
from watchdog.observers.api import BaseObserver

from recall_vault import Vault
from tests.support import StdioServer, eventually, git, ids, remove_tree, write


@pytest.fixture(params=["watched", "watch refused"])
def watching(vault, request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    if request.param == "watch refused":
        monkeypatch.setattr(BaseObserver, "schedule", refuse)
    write(vault, "semantic/a.md", "alpha")
    with Vault(watch=True) as opened:
        assert ids(opened.search("alpha")) == ["a"]
        yield opened


def finds(vault, query, *expected):
    return eventually(lambda: ids(vault.search(query)) == list(expected))


def test_edits_renames_and_deletes_show(watching, tmp_path):
    file = write(watching, "semantic/a.md", "bravo")
    assert finds(watching, "bravo", "a")
    write(watching, "semantic/a.md.tmp", "charlie").replace(file)
    assert finds(watching, "charlie", "a")
    file = file.rename(file.with_name("b.md"))
    assert finds(watching, "charlie", "b")
    file.rename(tmp_path / "gone.md")
    assert finds(watching, "charlie")


def test_folders_may_come_move_and_go(watching):
    file = write(watching, "new/deep/b.md", "bravo")
    assert finds(watching, "bravo", "b")
    file.parent.parent.rename(file.parents[2] / "archived")
    assert finds(watching, "bravo")
    remove_tree(watching.layout.projects)
    assert finds(watching, "alpha")
    for text in ("delta", "echo"):
        write(watching, "semantic/c.md", text)
        assert finds(watching, text, "c")


def test_a_pull_of_a_thousand_files_shows(watching, tmp_path):
    root, clone = watching.layout.root, tmp_path / "clone"
    (
        git(root, "init"),
        git(root, "add", "projects"),
        git(root, "commit", "-m", "one"),
        git(root, "clone", ".", clone),
    )
    for number in range(1000):
        (clone / f"projects/shop/semantic/{number}.md").write_text(f"pulled {number}")
    git(clone, "add", "."), git(clone, "commit", "-m", "two"), git(root, "pull", clone)
    assert eventually(lambda: watching.list_memories()["total"] == 1001)


def test_another_servers_write_shows_at_once(repo):
    with StdioServer() as one, StdioServer() as other:
        for number in range(20):
            stored = one.call("remember", content=f"Fact {number}")["id"]
            assert ids(other.call("recall", query=str(number)))[0] == stored


def test_an_idle_server_does_nothing(repo, with_model):
    with StdioServer() as server:
        server.call("remember", content="Something")
        for _ in range(2):
            server.call("recall", query="anything")
        process = psutil.Process(server.process.pid)

        def rests():
            before = process.cpu_times()
            time.sleep(1.5)
            return process.cpu_times() == before

        assert eventually(rests)
