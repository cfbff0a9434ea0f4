"""The journal by conversation and by note. After the first reading, only its latest days are read again."""

import os
import threading
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.store import journal
from recall_vault.store.layout import SHARED, Layout
from recall_vault.store.usage import SAME_USE_SECONDS
from recall_vault.vault.activity import kind_of
from recall_vault.vault.core import Result

_MOST_ENTRIES = 100_000


class Event(NamedTuple):
    at: float
    kind: str  # stored, recalled, injected, ...
    conversation: str
    project: str | None
    subject: str  # the question asked, or the start of the text stored
    ids: list[str]
    used: list[str]

    def kind_for(self, note_id: str) -> str:
        """After the note that it stored, a `remember` names those that it replaced."""
        return "superseded" if self.kind == "stored" and note_id != self.ids[0] else self.kind


class Chronicle:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lock = threading.Lock()
        self._stamps: dict[str, tuple[int, int]] = {}
        self._projects: list[str] = []
        self._events: list[Event] = []

    def events(self) -> list[Event]:
        """Oldest first."""
        with self._lock:
            stamps, projects = self._current_stamps(), self._layout.project_names()
            changed = {day for day, _ in stamps.items() ^ self._stamps.items()}
            if not set(projects).issuperset(self._projects):  # a rename reaches back through every day
                changed |= stamps.keys()
            if changed:
                since = _start_of(min(changed))
                entries = islice(journal.newest_first(self._layout, since), _MOST_ENTRIES)
                newer = sorted(filter(None, map(_event, reversed(list(entries)))), key=lambda each: each.at)
                older = [event for event in self._events if since is not None and event.at < since]
                self._events = (older + newer)[-_MOST_ENTRIES:]
            self._stamps, self._projects = stamps, projects
            return self._events

    def conversations(self) -> dict[str, list[Event]]:
        grouped: dict[str, list[Event]] = {}
        for event in self.events():
            grouped.setdefault(event.conversation, []).append(event)
        return grouped

    def uses(self) -> dict[str, list[float]]:
        """When each note was used, counted as the ranking counts it."""
        moments: dict[str, list[float]] = {}
        for event in self.events():
            for note_id in event.used:
                earlier = moments.setdefault(note_id, [])
                if not earlier or event.at - earlier[-1] >= SAME_USE_SECONDS:
                    earlier.append(event.at)
        return moments

    def _current_stamps(self) -> dict[str, tuple[int, int]]:
        stamps = {}
        for day in journal.days(self._layout):
            with suppress(FileNotFoundError):
                status = os.stat(self._layout.journal / day)
                stamps[day] = status.st_size, status.st_mtime_ns
        return stamps


def outline(events: list[Event]) -> Result:
    """One conversation in a line."""
    projects = Counter(event.project for event in events if event.project not in (None, SHARED))
    subjects = (event.subject for event in events if event.subject and event.kind != "injected")
    counts = {
        kind: len({each for event in events if event.kind == kind for each in event.ids[:most]})
        for kind, most in (("stored", 1), ("recalled", None), ("injected", None))
    }
    return counts | {
        "id": events[0].conversation,
        "title": next(subjects, f"Session {events[0].conversation[:13]}"),
        "project": max(projects, key=projects.__getitem__, default=SHARED),
        "start": events[0].at,
        "end": events[-1].at,
    }


def _start_of(day: str) -> float | None:
    with suppress(VaultError):  # a file that is not named after a date
        return times.parse(f"{day[:10]}T00:00:00Z", "day")
    return None


def _event(entry: journal.Entry) -> Event | None:
    if not (kind := kind_of(entry)):
        return None
    used, arguments = entry.get("used", []), entry["args"]
    subject = str(arguments.get("query") or arguments.get("content") or "")
    return Event(entry["at"], kind, entry["conversation"], entry["project"], subject, entry["ids"], used)
