"""Every tool, command, hook and dashboard request, in milliseconds, at several sizes of vault."""

import json
import subprocess
import time
import urllib.request
from collections import defaultdict
from statistics import median
from urllib.parse import quote, urlsplit

from tests.benchmarks.common import heading, options, row, seconds, short_notes, unseen_queries
from tests.benchmarks.systems import RecallVault, key_of
from tests.support import eventually, git

RUNS = 5


class InProject(RecallVault):
    def settings(self):
        return super().settings() | {"RECALL_VAULT_PROJECT": "bench0"}


def tools(system, ids, queries, fresh, record):
    with system.serve() as server:
        for query in queries[:2]:
            server.call("recall", query=query)
        time.sleep(2)
        for at in range(RUNS):
            note, other = next(ids), next(ids)
            for tool, arguments in {
                "recall": {"query": queries[at + 2]},
                "remember": {"content": next(fresh)},
                "read_memory": {"id": note},
                "list_memories": {},
                "update_memory": {"id": note, "content": next(fresh)},
                "set_memory_priority": {"id": note, "priority": 3},
                "reinforce": {"id": note},
                "link": {"from_id": note, "to_id": other},
                "archive_memory": {"id": note},
                "delete_memory": {"id": other},
                "timeline": {},
                "memory_import": {},
                "memory_setup": {},
                "health_check": {},
            }.items():
                record(f"tool `{tool}`", seconds(server.call, tool, **arguments))
            record(
                "tool `recall` with a rare tag", seconds(server.call, "recall", query=queries[at + 9], tags=["rare"])
            )
        for at in range(RUNS):
            word = f"zanzibar{at}x{time.time_ns()}"
            (system.vault / f"projects/bench0/semantic/{next(ids)}.md").write_text(word, encoding="utf-8")
            record("a hand edit, until `recall` finds it", seconds(until_found, server, word))
        for _ in range(3):
            record(
                "tool `delete_memory`, permanent", seconds(server.call, "delete_memory", id=next(ids), permanent=True)
            )


def until_found(server, word):
    eventually(lambda: word in server.text("recall", query=word))


def commands(system, ids, queries, fresh, record):
    git(system.store, "init", "--bare", "remote.git")
    system.run(system.chosen.command, "sync", "--remote", system.store / "remote.git")
    for at in range(3):
        note = next(ids)
        for label, arguments in {
            "--help": [],
            "list": [],
            "show": [note],
            "recall": [f"{queries[at]} {next(fresh)}"],
            "remember": [next(fresh)],
            "forget": [note],
            "restore": [note],
            "timeline": [],
            "stats": [],
            "projects": [],
            "index": [],
            "review": ["--json"],
            "import": [],
            "export": [],
            "context": [],
        }.items():
            record(f"command `{label}`", seconds(system.run, system.chosen.command, label, *arguments, stdin=""))
        for _ in range(10):
            (system.vault / f"projects/bench0/semantic/{next(ids)}.md").write_text(next(fresh), encoding="utf-8")
        record("command `sync`, 10 changes", seconds(system.run, system.chosen.command, "sync"))
    system.run(system.chosen.command, "index")


def hooks(system, ids, queries, fresh, record):
    for at in range(RUNS):
        for label, event, details in (
            ("start", "SessionStart", {"source": "startup"}),
            ("prompt", "UserPromptSubmit", {"prompt": queries[at]}),
            (
                "after a tool",
                "PostToolUse",
                {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {}},
            ),
            ("stop", "Stop", {"last_assistant_message": "Done."}),
        ):
            payload = json.dumps(
                {"hook_event_name": event, "session_id": f"s{at}", "cwd": str(system.store), **details}
            )
            record(
                f"hook: {label}",
                seconds(system.run, system.chosen.command, "hook", "--client", "claude-code", stdin=payload),
            )


def dashboard(system, ids, queries, fresh, record):
    command = [system.chosen.command, "ui", "--port", "0"]
    with subprocess.Popen(
        command, env=system.environment(), cwd=system.store, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = urlsplit(next(word for line in process.stdout for word in line.split() if word.startswith("http")))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def get(path):
                with direct.open(f"http://{url.netloc}/api/{path}{'&' if '?' in path else '?'}{url.query}") as reply:
                    reply.read()

            for at in range(RUNS):
                for path in REQUESTS:
                    asked = path.format(query=quote(queries[at]), note=next(ids))
                    record(f"dashboard `{path.partition('?')[0]}`" + ", first time" * (at == 0), seconds(get, asked))
        finally:
            process.terminate()


REQUESTS = ["graph", "search?q={query}", "memory?key=bench0/{note}", "curves", "conversations"]


def more_options(parser):
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--parts", nargs="+", default=["tools", "commands", "hooks", "dashboard"])


def main():
    chosen = options(__doc__, more_options)
    timings = defaultdict(lambda: defaultdict(list))
    for size in chosen.sizes:
        notes = short_notes(chosen.data, size + 200)
        system = InProject(chosen, chosen.work / "interfaces" / str(size))
        system.load_once(notes[200:])
        system.prepare(notes[200:300])  # the ones that are changed below, in case an earlier run has
        (system.store / "docs").mkdir(exist_ok=True)
        (system.store / "docs/guide.md").write_text("# Guide\n\nInvoices go out monthly.", encoding="utf-8")
        ids, fresh = (
            (key_of(note) for note in notes[200:300]),
            (f"{note['text']} {time.time()}" for note in notes[:200]),
        )
        for part in chosen.parts:
            globals()[part](
                system,
                ids,
                unseen_queries(chosen.data, 20),
                fresh,
                lambda label, took, size=size: timings[label][size].append(took),
            )
    heading("Median ms", *(f"{size:,} notes" for size in chosen.sizes))
    for label, by_size in timings.items():
        row(label, *(f"{1000 * median(by_size[size]):,.{median(by_size[size]) < 0.01:d}f}" for size in chosen.sizes))


if __name__ == "__main__":
    main()
