"""Indexing, start-up, `recall`, `remember` and memory, for each system in turn on the same notes and queries."""

import re
import shutil
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.common import heading, options, p95, read_set, row, seconds, short_notes, unseen_queries
from tests.benchmarks.systems import SYSTEMS

CALLS = 200
STARTS = 5


def first_answer_seconds(system, query):
    started = time.perf_counter()
    with system.serve() as server:
        system.search(server, query, "bench0", 5)
        return time.perf_counter() - started


def peak_megabytes(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024


def measure(system, notes, new_notes, queries):
    system.prepare(notes)
    figures = {"index, s": seconds(system.index, notes)}
    figures["first answer, s"] = median(first_answer_seconds(system, query) for query in queries[:STARTS])
    with system.serve() as server:
        for query in queries[STARTS : 2 * STARTS]:
            system.search(server, query, "bench0", 5)
        time.sleep(2)  # lets every system finish loading
        recalls = [1000 * seconds(system.search, server, query, "bench0", 5) for query in queries[2 * STARTS :]]
        stores = [1000 * seconds(system.remember, server, note) for note in new_notes]
        figures |= {
            "recall, median ms": median(recalls),
            "recall, p95 ms": p95(recalls),
            "remember, median ms": median(stores),
        }
        return figures | {"peak memory, MB": peak_megabytes(server)}


def more_options(parser):
    parser.add_argument("--systems", nargs="+", default=["recall-vault"], choices=SYSTEMS)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--projects", type=int, default=1, help="spread the notes over these; one is searched")
    parser.add_argument("--long", action="store_true", help="notes of about 10 KB")


def main():
    chosen = options(__doc__, more_options)
    notes = short_notes(chosen.data, chosen.notes + CALLS, chosen.projects)
    if chosen.long:
        texts = list(dict.fromkeys(note["text"] for note in read_set(chosen.data / "longmemeval-s")[0]))
        notes = [note | {"text": text} for note, text in zip(notes, texts[: len(notes)], strict=True)]
    notes, new_notes = notes[CALLS:], [note | {"scope": "bench0"} for note in notes[:CALLS]]
    queries = unseen_queries(chosen.data, CALLS + 2 * STARTS)
    for name in chosen.systems:
        shutil.rmtree(store := chosen.work / "speed" / name, ignore_errors=True)
        figures = measure(SYSTEMS[name](chosen, store), notes, new_notes, queries)
        if name == chosen.systems[0]:
            heading("System", *figures)
        row(name, *(f"{value:.3g}" if value < 100 else f"{value:.0f}" for value in figures.values()))


if __name__ == "__main__":
    main()
