"""recall@10 / nDCG@10 on each labelled set."""

from statistics import mean

from tests.benchmarks.common import heading, ndcg_at_10, options, read_set, recall_at_10, row
from tests.benchmarks.systems import SYSTEMS, RecallVault


def answers(kind, chosen, name, notes, queries):
    """For each of the system's modes, (the notes found, the relevant ones) for each query."""
    scopes = sorted({query["scope"] for query in queries})
    found = [[] for _ in kind.modes]
    for group in [scopes] if kind.has_projects else [[scope] for scope in scopes]:
        system = kind(chosen, chosen.work / kind.name / name / group[0])
        system.load_once(held := [note for note in notes if note["scope"] in group])
        id_of = {system.key(note): note["id"] for note in held}
        with system.serve() as server:
            system.search(server, "warm up", group[0], 1)
            for results, mode in zip(found, kind.modes, strict=True):
                for query in (query for query in queries if query["scope"] in group):
                    keys = system.search(server, query["query"], query["scope"], 10, **mode)
                    results.append(([id_of[key] for key in keys], query["relevant"]))
    return found


def answers_after_remember(chosen, name, notes, queries):
    """As an agent would do it: an empty vault, `remember` for each note, and questions right afterwards."""
    system = RecallVault(chosen, chosen.work / "remembered" / name)
    with system.serve() as server:
        id_of = {}
        for note in notes:
            stored = server.call(
                "remember",
                content=note["text"],
                title=note.get("title"),
                project=note["scope"],
                valid_from=note.get("created"),
            )
            id_of[stored["id"]] = note["id"]
        return [
            [
                ([id_of[key] for key in system.search(server, query["query"], query["scope"], 10)], query["relevant"])
                for query in queries
            ]
        ]


def best_figures(by_mode):
    recall, ndcg = max(
        (mean(recall_at_10(*each) for each in found), mean(ndcg_at_10(*each) for each in found)) for found in by_mode
    )
    return f"{recall:.3f} / {ndcg:.3f}"


def more_options(parser):
    parser.add_argument("--sets", nargs="+", help="all by default")
    parser.add_argument("--systems", nargs="+", default=["recall-vault"], choices=SYSTEMS)
    parser.add_argument("--remember", action="store_true", help="store through the `remember` tool instead of as files")


def main():
    chosen = options(__doc__, more_options)
    heading("Set", *chosen.systems)
    for name in chosen.sets or sorted(folder.name for folder in chosen.data.iterdir() if folder.is_dir()):
        labelled = read_set(chosen.data / name)
        if chosen.remember:
            row(name, best_figures(answers_after_remember(chosen, name, *labelled)))
        else:
            row(name, *(best_figures(answers(SYSTEMS[system], chosen, name, *labelled)) for system in chosen.systems))


if __name__ == "__main__":
    main()
