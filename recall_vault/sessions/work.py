"""How much a conversation has done."""

from collections.abc import Iterable
from typing import TypedDict

from recall_vault.sessions.checks import check_name
from recall_vault.sessions.turns import Turn, fingerprint

REAL_WORK = 3  # the `effort` that earns a conversation its summary
_FILES_TRACKED = 1000


class Work(TypedDict):
    files: list[int]  # fingerprints: work is counted also while capture is paused
    failing: list[str]  # checks whose last run failed
    fixed: list[str]  # checks that passed after failing
    remembered: bool


def no_work() -> Work:
    return Work(files=[], failing=[], fixed=[], remembered=False)


def tally(work: Work, turns: Iterable[Turn]) -> Work:
    """`work` with the turns counted in. Counting a turn twice, from payload and transcript, does no harm."""
    files = dict.fromkeys(work["files"])
    failing, fixed = dict.fromkeys(work["failing"]), dict.fromkeys(work["fixed"])
    remembered = work["remembered"]
    for turn in turns:
        if turn.kind == "edited" and len(files) < _FILES_TRACKED:
            files[fingerprint(turn)] = None
        elif turn.kind == "remembered":
            remembered = True
        elif turn.kind == "failed" and (check := check_name(turn.text)):
            failing[check] = None
        elif turn.kind == "ran" and failing and (check := check_name(turn.text)) in failing:
            fixed[check] = failing.pop(check)
    return Work(files=list(files), failing=list(failing), fixed=list(fixed), remembered=remembered)


def effort(turns: Iterable[Turn]) -> int:
    """An edit or a stored memory is real work by itself; prompts and commands add up to it."""
    weights = {"edited": REAL_WORK, "remembered": REAL_WORK, "prompt": 1, "ran": 1, "failed": 1}
    return sum(weights.get(turn.kind, 0) for turn in turns)
