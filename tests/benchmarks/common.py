"""The labelled sets, the metrics, and the options that every benchmark takes."""

import argparse
import gzip
import json
import math
import random
import re
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path


def options(description, more=lambda parser: None):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of sets, each with notes.jsonl.gz and queries.jsonl.gz")
    parser.add_argument("--command", default=str(Path(sys.executable).with_name("recall-vault")))
    parser.add_argument("--peers", type=Path, help="the folder that install-peers filled")
    parser.add_argument("--work", type=Path, help="keep the stores here, and reuse them")
    more(parser)
    chosen = parser.parse_args()
    if not chosen.work:
        chosen.scratch = tempfile.TemporaryDirectory()
        chosen.work = Path(chosen.scratch.name)
    return chosen


def read_set(folder):
    def rows(name):
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return rows("notes"), rows("queries")


def short_notes(data, count, scopes=1):
    """Distinct real sentences of 40 to 160 characters, from the long conversations, over a year."""
    text = "\n".join(note["text"] for note in read_set(data / "longmemeval-s")[0])
    sentences = sorted({line for line in re.split(r"(?<=[.!?])\s+|\n", text) if 40 <= len(line) <= 160})
    chosen = random.Random(1).sample(sentences, count)
    start, dice = datetime(2025, 1, 1, tzinfo=UTC), random.Random(4)
    return [
        {
            "id": str(at),
            "scope": f"bench{at % scopes}",
            "text": line,
            "created": (start + timedelta(seconds=dice.randrange(365 * 86_400))).isoformat(),
        }
        for at, line in enumerate(chosen)
    ]


def unseen_queries(data, count):
    asked = {query["query"] for name in ("locomo-turns", "cosqa", "so-android") for query in read_set(data / name)[1]}
    return random.Random(2).sample(sorted(asked), count)


def recall_at_10(found, relevant):
    return len(set(found[:10]) & set(relevant)) / len(set(relevant))


def ndcg_at_10(found, relevant):
    gain = sum(1 / math.log2(rank + 2) for rank, each in enumerate(found[:10]) if each in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(set(relevant)))))


def seconds(job, *arguments, **keywords):
    started = time.perf_counter()
    job(*arguments, **keywords)
    return time.perf_counter() - started


def p95(values):
    return sorted(values)[int(0.95 * len(values))]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*("---" for _ in cells))
