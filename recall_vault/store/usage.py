"""Totals from the journal: how often each note was used, and how many calls await distillation."""

import os
from typing import Any

from recall_vault.notes import times
from recall_vault.store import journal, snapshots
from recall_vault.store.layout import Layout

SAME_USE_SECONDS = 600
_SAVE_AFTER_ENTRIES = 200


class Usage:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._snapshot = layout.cache / "usage"
        self._read_to: dict[str, int] = {}
        self._uses: dict[str, tuple[int, float]] = {}
        self._backlog: dict[str | None, int] = {}
        self._today = ""
        self._unsaved = 0

    def of(self, note_id: str) -> tuple[int, float]:
        """The number of uses, and the time of the last."""
        return self._uses.get(note_id, (0, 0.0))

    def backlog(self, project: str | None) -> int:
        return self._backlog.get(project, 0)

    def refresh(self) -> None:
        today = f"{times.iso(times.now())[:10]}.jsonl"
        sizes = self._sizes([today] if today == self._today else journal.days(self._layout))
        if not self._today:
            self._read_to, self._uses, self._backlog = snapshots.load(self._snapshot) or ({}, {}, {})
        checked = self._read_to.keys() & {today} if today == self._today else self._read_to.keys()
        if any(sizes.get(day, 0) < self._read_to[day] for day in checked):  # the user pruned the journal
            self._read_to, self._uses, self._backlog = {}, {}, {}
            sizes = self._sizes(journal.days(self._layout))
        self._today = today
        for day, size in sizes.items():
            if size > (offset := self._read_to.get(day, 0)):
                entries, self._read_to[day] = journal.read_from(self._layout, day, offset)
                for entry in entries:
                    self._count(entry)
                self._unsaved += len(entries)
        if self._unsaved >= _SAVE_AFTER_ENTRIES:
            self._save()

    def forget(self, note_id: str) -> None:
        self.refresh()
        self._uses.pop(note_id, None)
        self._save()

    def _save(self) -> None:
        snapshots.save(self._snapshot, (self._read_to, self._uses, self._backlog))
        self._unsaved = 0

    def _sizes(self, days: list[str]) -> dict[str, int]:
        paths = {day: os.path.join(self._layout.journal, day) for day in days}
        return {day: os.path.getsize(path) for day, path in paths.items() if os.path.isfile(path)}

    def _count(self, entry: dict[str, Any]) -> None:
        if entry["tool"] == journal.DISTILL:
            self._backlog.pop(entry["project"], None)
        elif entry["tool"] not in (journal.CONVERSATION, journal.INJECT):
            self._backlog[entry["project"]] = self.backlog(entry["project"]) + 1
        for note_id in entry.get("used", ()):
            uses, last = self.of(note_id)
            if entry["at"] - last >= SAME_USE_SECONDS:
                self._uses[note_id] = (uses + 1, entry["at"])
