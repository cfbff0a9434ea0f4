"""How often `strong` is said of an unrelated note or withheld from the right one, and what priors cost."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from tests.benchmarks.common import heading, options, read_set, recall_at_10, row
from tests.benchmarks.quality import answers
from tests.benchmarks.systems import RecallVault, RecallVaultLexical

# (questions, an unrelated set's notes)
STRANGERS = [
    ("locomo-facts", "gitbugs"),
    ("locomo-turns", "cosqa"),
    ("gitbugs", "locomo-facts"),
    ("so-android", "locomo-turns"),
    ("cosqa", "madial-en"),
    ("longmemeval-s-turns", "so-android"),
    ("faquad", "gitbugs"),
    ("madial-zh", "shop-zh"),
    ("shop-zh", "madial-zh"),
]


def labelled(chosen, name):
    if name != "shop-zh":
        return read_set(chosen.data / name)
    lines = Path(__file__).with_name("chinese_notes.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t") for line in lines if not line.startswith("#")]
    notes = [{"id": str(at), "scope": "shop", "text": note} for at, (note, _) in enumerate(pairs)]
    return notes, [{"scope": "shop", "query": query, "relevant": [str(at)]} for at, (_, query) in enumerate(pairs)]


def ask(kind, chosen, haystack, queries, own_scope):
    """The five hits for each query, each marked `right` or not."""
    notes, own_queries = labelled(chosen, haystack)
    first_scope = min(query["scope"] for query in own_queries)
    system = kind(chosen, chosen.work / kind.name / haystack / first_scope)
    system.load_once(notes)
    id_of = {system.key(note): note["id"] for note in notes}
    with system.serve() as server:
        system.hits(server, "warm up", first_scope, 1)
        for query in queries:
            hits = system.hits(server, query["query"], query["scope"] if own_scope else first_scope, 5)
            yield [hit | {"right": id_of[hit["id"]] in query["relevant"]} for hit in hits]


def has_strong(hits):
    return any(hit["match"] == "strong" for hit in hits)


def misses(chosen):
    kinds = (RecallVault, RecallVaultLexical)
    heading(
        "Questions",
        "Unrelated notes",
        *(f"{kind.name}: {what}" for kind in kinds for what in ("false strong", "right and strong")),
    )
    for name, stranger in STRANGERS:
        queries = labelled(chosen, name)[1]
        cells = []
        for kind in kinds:
            cells.append(mean(map(has_strong, ask(kind, chosen, stranger, queries, own_scope=False))))
            right_first = (
                hits for hits in ask(kind, chosen, name, queries, own_scope=True) if hits and hits[0]["right"]
            )
            cells.append(mean(map(has_strong, right_first)))
        row(name, stranger, *(f"{share:.1%}" for share in cells))


def priors(chosen):
    heading("Set", "recall@10", "with random priorities and ages")
    for name in ("locomo-facts", "locomo-turns", "so-android", "madial-zh"):
        notes, queries = read_set(chosen.data / name)
        # Both runs go without the stated times, which random ages would take from only one of them.
        plain = [note | {"created": None} for note in notes]
        dice, now = random.Random(3), datetime.now(UTC)
        mixed = [
            note | {"priority": dice.randint(1, 3), "created": (now - timedelta(dice.uniform(0, 365))).isoformat()}
            for note in notes
        ]
        runs = (
            answers(RecallVault, chosen, f"{name}-{label}", each, queries)[0]
            for label, each in (("plain", plain), ("mixed", mixed))
        )
        row(name, *(f"{mean(recall_at_10(*each) for each in found):.3f}" for found in runs))


if __name__ == "__main__":
    chosen_options = options(__doc__)
    misses(chosen_options)
    priors(chosen_options)
