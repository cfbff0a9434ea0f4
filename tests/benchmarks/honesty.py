"""How often `strong` is said of an unrelated note or withheld from the right one, and what priors cost."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from tests.benchmarks.common import heading, options, read_set, recall_at_10, row
from tests.benchmarks.quality import answers
from tests.benchmarks.systems import RecallVault, RecallVaultLexical

TALK = ("locomo-facts", "locomo-turns", "longmemeval-s-turns", "madial-en")
CODE = ("gitbugs", "so-android", "cosqa")
# Whose notes each set's questions are asked of, besides its own.
UNRELATED = {
    **dict.fromkeys(TALK, CODE),
    **dict.fromkeys(CODE, TALK),
    "faquad": ("gitbugs", "locomo-facts"),
    "madial-zh": ("shop-zh",),
    "shop-zh": ("madial-zh",),
}
MOST_STRANGE_QUESTIONS = 300


def labelled(chosen, name):
    if name != "shop-zh":
        return read_set(chosen.data / name)
    lines = Path(__file__).with_name("chinese_notes.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t") for line in lines if not line.startswith("#")]
    notes = [{"id": str(at), "scope": "shop", "text": note} for at, (note, _) in enumerate(pairs)]
    return notes, [{"scope": "shop", "query": query, "relevant": [str(at)]} for at, (_, query) in enumerate(pairs)]


def strong_shares(kind, chosen, haystack):
    """By set of questions, the share with a strong hit in these notes. Of its own, only those answered rightly."""
    notes, own_queries = labelled(chosen, haystack)
    first_scope = min(query["scope"] for query in own_queries)
    system = kind(chosen, chosen.work / kind.name / haystack / first_scope)
    system.load_once(notes)
    id_of = {system.key(note): note["id"] for note in notes}
    with system.serve() as server:
        system.hits(server, "warm up", first_scope, 1)
        asked = ((query, system.hits(server, query["query"], query["scope"], 5)) for query in own_queries)
        right = (hits for query, hits in asked if hits and id_of[hits[0]["id"]] in query["relevant"])
        shares = {haystack: mean(map(has_strong, right))}
        for name in (name for name, others in UNRELATED.items() if haystack in others):
            queries = labelled(chosen, name)[1]
            some = random.Random(5).sample(queries, min(len(queries), MOST_STRANGE_QUESTIONS))
            shares[name] = mean(has_strong(system.hits(server, query["query"], first_scope, 5)) for query in some)
    return shares


def has_strong(hits):
    return any(hit["match"] == "strong" for hit in hits)


def misses(chosen):
    for kind in (RecallVault, RecallVaultLexical):
        shares = {haystack: strong_shares(kind, chosen, haystack) for haystack in UNRELATED}
        heading(f"Questions ({kind.name})", "right and strong", "false strong, by unrelated notes")
        for name, others in UNRELATED.items():
            row(name, f"{shares[name][name]:.1%}", ", ".join(f"{other} {shares[other][name]:.1%}" for other in others))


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
