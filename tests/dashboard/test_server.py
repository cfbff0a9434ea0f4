"""The `ui` and `demo` commands, over HTTP."""

import json
import os
import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from recall_vault.store.layout import cache_home
from tests.dashboard.running import Dashboard, contents
from tests.support import cli, eventually, remove_tree, write

ROUTES = ("graph", "search", "memory", "curves", "conversations", "conversation", "events", "unknown")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and scripts")


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9", "?ticket="])
def test_nothing_is_served_without_the_token(demo, query):
    for path in ("/", *(f"/api/{route}" for route in ROUTES)):
        response = demo.request(path + query)
        assert response.status == 401
        assert b"moonmoth" not in response.read()


def test_host_and_origin_must_be_the_dashboards_own(demo):
    path, own = f"/api/graph?token={demo.token}", f"localhost:{demo.port}"
    assert demo.request(path, Host=own, Origin=f"http://{own}").status == 200
    for host in (f"other.invalid:{demo.port}", "127.0.0.1.invalid", "localhost:1"):
        assert demo.request(path, Host=host).status == 403
    for origin in ("https://other.invalid", "null", "http://127.0.0.1:1"):
        assert demo.request(path, Origin=origin).status == 403


def test_it_is_local_read_only_and_strict(demo):
    launcher = psutil.Process(demo.process.pid)  # on Windows it is a child that listens
    sockets = [each for process in (launcher, *launcher.children(recursive=True)) for each in process.net_connections()]
    assert [each.laddr for each in sockets if each.status == "LISTEN"] == [("127.0.0.1", demo.port)]
    assert demo.request(f"/api/graph?token={demo.token}", "POST").status == 405
    assert demo.request("/static/../story.toml").status == 404
    policy = demo.request(f"/?token={demo.token}").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("route", "parameters", "status", "message"),
    [
        ("search", {}, 400, "query is empty"),
        ("search", {"q": "字" * 10_001}, 400, "limit is 10,000"),
        ("search", {"q": "port", "at": "soon"}, 400, "not a date"),
        ("search", {"q": "port", "type": "other"}, 400, "not a type"),
        ("search", {"q": "port", "project": "../up"}, 400, "cannot name a project"),
        ("memory", {"key": "shared/../../x"}, 404, "not in the vault"),
        ("memory", {"key": "\0" + "x" * 5000}, 404, "not in the vault"),
        ("memory", {"key": "shared/mem_ut"}, 404, "not in the vault"),
        ("memory", {}, 404, "not in the vault"),
        ("conversation", {"id": "none"}, 400, "no such conversation"),
    ],
)
def test_bad_input_gets_a_clear_error(demo, route, parameters, status, message):
    response = demo.call(route, **parameters)
    assert response.status == status
    assert message in json.load(response)["error"]


def test_a_busy_port_gets_a_clear_message(demo):
    done = cli("ui", "--port", demo.port, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Port {demo.port} is in use")


def test_the_demo_story_is_whole(demo):
    graph = demo.get("graph")
    nodes = {node["key"]: node for node in graph["nodes"]}
    assert (len(nodes), graph["unreadable"], demo.get("conversations")["total"]) == (60, 0, 9)
    assert list(graph["projects"]) == ["moonmoth-api", "moonmoth-app", "shared"]
    relations = {relation for node in nodes.values() for relation, _ in node.get("links", ())}
    assert relations == {"supersedes", "fixes", "caused-by", "depends-on", "related"}
    for outline in demo.get("conversations")["results"]:
        for event in demo.get("conversation", id=outline["id"])["events"]:
            for note in event["notes"]:
                assert nodes[note["key"]]["created"] <= event["at"] < nodes[note["key"]].get("ends", 1e12) + 1
    for query, found in (("乘客姓名", "mem_zh_names"), ("balsa", "mem_pt_balsa")):
        assert demo.get("search", q=query)["results"][0]["id"] == found


@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder cannot be removed there")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_the_demo_leaves_nothing_behind(vault, name):
    vault.remember("A real note.")
    before, caches = contents(vault.layout.root), set(cache_home().glob("*"))
    stop = getattr(signal, name)
    environment = os.environ | {"RECALL_VAULT_DIR": str(vault.layout.root), "RECALL_VAULT_PROJECT": "shop"}
    with Dashboard("demo", env=environment, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as demo:
        folder = Path(demo.get("graph")["vault"])
        assert demo.get("search", q="refund")["results"]
        stream = demo.call("events")
        eventually(lambda: set(cache_home().glob("*")) > caches)
        demo.process.send_signal(stop)
        assert b"data: changed" in stream.read()
        assert demo.process.wait(60) == 0
        assert demo.stop() == ""
    assert not folder.exists()
    assert set(cache_home().glob("*")) == caches
    assert contents(vault.layout.root) == before


@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder cannot be removed there")
def test_open_keeps_the_token_off_the_browsers_command_line(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n', encoding="utf-8")
    browser.chmod(0o700)
    with Dashboard("ui", "--open", env=os.environ | {"BROWSER": str(browser)}) as ui:
        url = eventually(lambda: opened.exists() and opened.read_text(encoding="utf-8").strip())
        assert ui.token not in url
        assert ui.request(f"/?{urlsplit(url).query}").headers["Location"] == f"/?token={ui.token}"
        assert ui.request(f"/?{urlsplit(url).query}").status == 401


@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder cannot be removed there")
def test_changes_are_announced_even_after_the_vault_is_replaced(vault, ui):
    stream = ui.call("events")

    def wait_for(texts):
        while [node["text"] for node in ui.get("graph")["nodes"]] != texts:
            assert stream.readline()

    write(vault, "semantic/a.md", "First.")
    wait_for(["First."])
    remove_tree(vault.layout.root)
    wait_for([])
    write(vault, "semantic/a.md", "Second.", project="shared")
    wait_for(["Second."])
    write(vault, "semantic/a.md", "Third.", project="shared")
    wait_for(["Third."])


@pytest.mark.skipif(sys.platform != "linux", reason="counts the kernel's context switches")
def test_an_idle_server_sleeps(vault, ui):
    vault.remember("Something to watch.")
    assert ui.call("events").readline()
    process, seen = psutil.Process(ui.process.pid), []

    def has_slept():
        seen.append(process.num_ctx_switches())
        return len(seen) > 30 and len(set(seen[-30:])) == 1

    eventually(has_slept)
