"""What is known of a note before any question. The factors are small: they only order near-equals."""

import math

from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.notes.times import DAY

Uses = tuple[int, float]  # how many, and when the last was
WIDEST_RATIO = 1.15  # between the factors of the most and the least favoured note, summaries aside


def half_life_days(note: Note, uses: int) -> float:
    importance = (note.priority - 1) / 2
    return 7 * (1 + math.log2(1 + uses)) * (0.5 + importance)


def retention(note: Note, uses: Uses, now: float) -> float:
    days_unused = max(0.0, now - max(uses[1], note.last_checked)) / DAY
    return math.pow(0.5, days_unused / half_life_days(note, uses[0]))


def factors(note: Note, uses: Uses, now: float) -> dict[str, float]:
    age_days = max(0.0, now - note.valid_from) / DAY
    # Just after a use, retention is 1 however many came before, so their number has a share of its own.
    familiarity = 0.7 * retention(note, uses, now) + 0.3 * uses[0] / (uses[0] + 3)
    return {
        "priority": 1 + 0.04 * (note.priority - 2),
        "reviewed": 1.02 if note.reviewed else 1,
        "recency": 1 + 0.02 / (1 + age_days / 30),
        "retention": 1 + 0.015 * familiarity,
        "summary": 0.9 if note.source == SESSION_SUMMARY else 1,
    }
