"""Indexing, start-up, `recall`, `remember` and memory, on the same notes and queries for every system."""

import re
import shutil
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from tests.benchmarks.common import heading, options, p95, read_set, row, seconds, short_notes, unseen_queries
from tests.benchmarks.systems import SYSTEMS

CALLS = 200
STARTS = 5
TURN = 20  # calls before the next system's turn, so that a slow minute of the machine slows all alike


def index_seconds(system, notes):
    shutil.rmtree(system.store)
    system.store.joinpath("home").mkdir(parents=True)
    system.prepare(notes)
    took = seconds(system.index, notes)
    print(f"{system.name} indexed in {took:.3g} s", flush=True)  # some peers take a quarter of an hour
    return took


def first_answer_seconds(system, query):
    started = time.perf_counter()
    with system.serve() as server:
        system.search(server, query, "bench0", 5)
        return time.perf_counter() - started


def peak_megabytes(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024


def in_turns(servers, items, call):
    """Milliseconds of each call, by system."""
    took = defaultdict(list)
    for at in range(0, len(items), TURN):
        for system, server in servers.items():
            time.sleep(0.3)  # for the last system's threads to rest
            took[system] += [1000 * seconds(call, system, server, item) for item in items[at : at + TURN]]
    return took


def search(system, server, query):
    system.search(server, query, "bench0", 5)


def measure(systems, new_notes, queries):
    starts = [[first_answer_seconds(system, query) for system in systems] for query in queries[:STARTS]]
    with ExitStack() as stack:
        servers = {system: stack.enter_context(system.serve()) for system in systems}
        in_turns(servers, queries[STARTS : 2 * STARTS], search)
        time.sleep(2)  # lets every system finish loading
        recalls = in_turns(servers, queries[2 * STARTS :], search)
        stores = in_turns(servers, new_notes, lambda system, server, note: system.remember(server, note))
        for at, (system, server) in enumerate(servers.items()):
            first_answer = median(each[at] for each in starts)
            latencies = median(recalls[system]), p95(recalls[system]), median(stores[system])
            yield first_answer, *latencies, peak_megabytes(server)


def more_options(parser):
    parser.add_argument("--systems", nargs="+", default=["recall-vault"], choices=SYSTEMS)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--projects", type=int, default=1, help="spread the notes over these; one is searched")
    parser.add_argument("--long", action="store_true", help="notes of about 10 KB")
    parser.add_argument("--indexed", action="store_true", help="use the stores that the last run left in --work")


def main():
    chosen = options(__doc__, more_options)
    notes = short_notes(chosen.data, chosen.notes + CALLS, chosen.projects)
    if chosen.long:
        texts = list(dict.fromkeys(note["text"] for note in read_set(chosen.data / "longmemeval-s")[0]))
        notes = [note | {"text": text} for note, text in zip(notes, texts[: len(notes)], strict=True)]
    run = f" {int(time.time()) % 1000}" if chosen.indexed else ""  # or the notes would be there already
    new_notes = [{"id": note["id"] + run, "scope": "bench0", "text": note["text"] + run} for note in notes[:CALLS]]
    systems = [SYSTEMS[name](chosen, chosen.work / "speed" / name) for name in chosen.systems]
    indexing = ["" if chosen.indexed else f"{index_seconds(system, notes[CALLS:]):.3g}" for system in systems]
    figures = list(measure(systems, new_notes, unseen_queries(chosen.data, CALLS + 2 * STARTS)))
    heading("System", "index, s", "first answer, s", "recall, median ms", "p95 ms", "remember, ms", "peak memory, MB")
    for system, index, values in zip(systems, indexing, figures, strict=True):
        row(system.name, index, *(f"{value:.3g}" if value < 100 else f"{value:.0f}" for value in values))


if __name__ == "__main__":
    main()
