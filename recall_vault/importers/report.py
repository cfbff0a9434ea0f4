"""What an import did, file by file."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from recall_vault.errors import VaultError
from recall_vault.importers.entries import whole_characters
from recall_vault.importers.sources import from_home
from recall_vault.notes.redaction import masked

STATUSES = ("created", "updated", "unchanged", "ended", "edited", "deleted")
_ROWS_IN_BRIEF = 10
_CHARS_IN_BRIEF = 200


class Report:
    def __init__(self, base: Path | None, *, dry_run: bool) -> None:
        """Files are named from `base` if they are inside it."""
        self.dry_run = dry_run
        self.notice = ""
        self.redacted: dict[str, None] = {}
        self._base = os.path.join(base, "") if base else None
        self._memories: list[dict[str, str]] = []
        self._skipped: list[dict[str, str]] = []
        self._warnings: list[dict[str, str]] = []

    def add(self, file: Path, project: str, note_id: str | None, status: str) -> None:
        row = {"file": self._shown(file), "status": status, "project": project}
        self._memories.append(row | ({"id": note_id} if note_id else {}))

    def skip(self, file: Path, reason: str) -> None:
        self._skipped.append({"file": self._shown(file), "reason": _safe(reason)})

    def skip_unless_disk(self, file: Path, error: VaultError) -> None:
        """A vault that cannot be written to stops the import: the next file would fare no better."""
        if isinstance(error.__cause__, OSError):
            raise error
        self.skip(file, str(error))

    def warn(self, file: Path, problem: str) -> None:
        self._warnings.append({"file": self._shown(file), "problem": _safe(problem)})

    def note_redacted(self, kinds: Iterable[str]) -> None:
        self.redacted |= dict.fromkeys(kinds)

    def whole(self) -> dict[str, Any]:
        lists = {"memories": self._memories, "skipped": self._skipped, "warnings": self._warnings}
        return self._totals() | lists

    def brief(self) -> dict[str, Any]:
        """Of bounded size, for a model to read."""
        # Rare reasons first: a thousand images must not hide the one page that could not be read.
        reasons = Counter(row["reason"] for row in self._skipped)
        lists = {
            "memories": [row for row in self._memories if row["status"] != "unchanged"],
            "skipped": sorted(self._skipped, key=lambda row: reasons[row["reason"]]),
            "warnings": self._warnings,
        }
        reply = self._totals()
        for name, rows in lists.items():
            first = rows[:_ROWS_IN_BRIEF]
            if first:
                reply[name] = [{key: text[:_CHARS_IN_BRIEF] for key, text in row.items()} for row in first]
            if len(rows) > len(first):
                reply[f"more_{name}"] = len(rows) - len(first)
        return reply

    def _totals(self) -> dict[str, Any]:
        counts = Counter(row["status"] for row in self._memories)
        totals: dict[str, Any] = {each: counts[each] for each in STATUSES if counts[each] or each in STATUSES[:3]}
        extras = {"dry_run": self.dry_run, "redacted": list(self.redacted), "notice": self.notice}
        return totals | {name: value for name, value in extras.items() if value}

    def _shown(self, file: Path) -> str:
        is_inside = self._base and str(file).startswith(self._base)
        return _safe(str(file)[len(self._base or "") :].replace(os.sep, "/") if is_inside else from_home(file))


def _safe(text: str) -> str:
    return masked(whole_characters(text))
