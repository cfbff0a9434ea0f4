import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from recall_vault import Vault
from tests.support import COMMAND, LONG_RUN, StdioServer, ToolError, ids


def on_eight_servers(job):
    ready = threading.Barrier(8)

    def run(number):
        with StdioServer() as server:
            ready.wait(120)
            return job(server, number)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(run, range(8)))


def test_eight_servers_lose_and_refuse_nothing(vault):
    def job(server, number):
        stored = [server.call("remember", content=f"Fact {number}x{each}")["id"] for each in range(100)]
        for each in range(5):  # the same statement: all of them edit one note
            common = server.call("remember", content="Shared by all", tags=[f"t{number}-{each}"])["id"]
            server.call("link", from_id=common, to_id=stored[each], relation="related")
        return stored, common

    results = on_eight_servers(job)
    (common,) = {common for _, common in results}
    on_disk = {file.stem for file in vault.layout.projects.rglob("*.md")}
    assert on_disk == {common, *(each for stored, _ in results for each in stored)}
    note = vault.read_memory(common)
    assert (len(on_disk), len(note["tags"]), len(note["links"])) == (801, 40, 40)


def write_until_killed(server, dice, acknowledged, round_number):
    """`acknowledged` maps each id to the words that it may hold: two while an update is in flight."""
    for step in range(10_000):
        word = f"w{round_number}x{step}"
        kind = dice.choice(["new", "new", "replace", "update", "archive", "priority", "link", "reinforce", "delete"])
        if kind == "new" or len(acknowledged) < 2:
            acknowledged[server.call("remember", content=word)["id"]] = {word}
            continue
        note, other = dice.sample(sorted(acknowledged), 2)
        if kind == "replace":
            acknowledged[server.call("remember", content=word, replaces=note)["id"]] = {word}
        elif kind == "update":
            acknowledged[note].add(word)
            server.call("update_memory", id=note, content=word)
            acknowledged[note] = {word}
        elif kind == "delete":
            del acknowledged[note]
            server.call("delete_memory", id=note, permanent=dice.random() < 0.3)
        elif kind == "link":
            server.call("link", from_id=note, to_id=other, relation="fixes")
        else:
            tool, arguments = {
                "archive": ("archive_memory", {"undo": dice.random() < 0.5}),
                "priority": ("set_memory_priority", {"priority": dice.randint(1, 3)}),
                "reinforce": ("reinforce", {}),
            }[kind]
            server.call(tool, id=note, **arguments)


def test_a_kill_at_any_moment_loses_no_acknowledged_write(repo):
    dice, acknowledged, searched = random.Random(7), {}, set()
    for round_number in range(200 if LONG_RUN else 5):
        with StdioServer() as server, suppress(BrokenPipeError):
            for tool in ("remember", "recall", "recall"):  # so that the kill falls on writes, not on imports
                server.call(tool, content="Warm", query="warm")
            started = time.monotonic()
            acknowledged[server.call("remember", content=f"r{round_number}")["id"]] = {f"r{round_number}"}
            span = max(0.12, 10 * (time.monotonic() - started))  # several writes, also on a slow disk
            threading.Timer(dice.uniform(0.005, span), server.process.kill).start()
            write_until_killed(server, dice, acknowledged, round_number)
        with Vault(watch=True, channels=["bm25"]) as vault:
            assert vault.health_check()["problems"] == []
            with vault.reading():
                texts = {note.id: note.body for note in vault.index_of("shop").notes.values()}
            assert [note for note, words in acknowledged.items() if texts.get(note) not in words] == []
            for note in {note for note in acknowledged if texts[note] not in searched}:
                assert note in ids(vault.search(texts[note], include_archived=True, include_superseded=True))
            searched.update(texts.values())
    assert acknowledged


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("dd if=/dev/zero of=filler 2>/dev/null", "disk is full"), ("mount -o remount,ro .", "read-only")],
)
def test_a_full_or_read_only_disk_is_named_and_changes_nothing(vault, tmp_path, trouble, cause):
    private_mounts = ["unshare", "--mount", "--map-root-user"]
    if os.name == "nt" or subprocess.run(" ".join([*private_mounts, "true"]), shell=True).returncode:
        pytest.skip("needs Linux mount namespaces")
    note = vault.remember("Deploy on Tuesdays")["id"]
    (disk := tmp_path / "disk").mkdir()
    script = f'mount -t tmpfs -o size=1m none "$0" && cp -r ~/.recall-vault "$0" && (cd "$0"; {trouble}); exec "$@"'
    command = [
        *private_mounts,
        "sh",
        "-c",
        script,
        disk,
        *COMMAND,
        "--vault",
        disk / ".recall-vault",
        "serve",
    ]
    with StdioServer(command) as server:
        for tool, arguments in (
            ("remember", {"content": "New"}),
            ("update_memory", {"id": note, "content": "New"}),
            ("delete_memory", {"id": note}),
        ):
            with pytest.raises(ToolError, match=cause):
                server.call(tool, **arguments)
        assert [hit["text"] for hit in server.call("recall", query="deploy new")["results"]] == ["Deploy on Tuesdays"]
        assert cause in server.call("health_check")["problems"][0]["problem"]
