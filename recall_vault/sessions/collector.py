"""Collects turns while a transcript's records go by."""

from datetime import UTC, datetime

from recall_vault.sessions.loose import as_string
from recall_vault.sessions.tools import Outcome, turns_of_call, with_outcome
from recall_vault.sessions.turns import Kind, Turn, typed_words, without_injections


class Collector:
    """A tool call keeps its place in the order, and is corrected when its result comes."""

    def __init__(self, folder: str, seen: list[str]) -> None:
        self.session = ""
        self.first_folder = ""
        self.folder = folder
        self.time: datetime | None = None
        self.seen = dict.fromkeys(seen)
        self._slots: list[list[Turn]] = []
        self._calls: dict[str, list[Turn]] = {}

    def turns(self) -> list[Turn]:
        return [turn for slot in self._slots for turn in slot]

    def set_time(self, stamp: object) -> None:
        try:
            if isinstance(stamp, str):
                self.time = datetime.fromisoformat(stamp).astimezone(UTC)
            elif isinstance(stamp, int | float):
                self.time = datetime.fromtimestamp(stamp / 1000, UTC)
        except (ValueError, OverflowError, OSError):
            pass  # the record before it is near enough

    def set_origin(self, session: object, folder: object) -> None:
        self.session = self.session or as_string(session)
        self.folder = as_string(folder) or self.folder
        self.first_folder = self.first_folder or as_string(folder)

    def is_new(self, key: str) -> bool:
        """False when this record was met before, in this read or the last. One without an id is new."""
        if key in self.seen:
            return False
        if key:
            self.seen[key] = None
        return True

    def prompt(self, text: str) -> None:
        self._say("prompt", typed_words(text))

    def reply(self, text: str) -> None:
        self._say("reply", without_injections(text))

    def call(self, call_id: object, tool: object, arguments: object) -> None:
        self.did(call_id, turns_of_call(as_string(tool), arguments, self.folder))

    def did(self, call_id: object, turns: list[Turn]) -> None:
        key = as_string(call_id)
        timed = [turn._replace(time=self.time) for turn in turns]
        if key and key in self._calls:
            self._calls[key][:] = timed
        elif timed and self.is_new(key):
            self._slots.append(timed)
            self._calls[key] = timed

    def awaits(self, call_id: object) -> bool:
        return as_string(call_id) in self._calls

    def result(self, call_id: object, outcome: Outcome) -> None:
        if slot := self._calls.get(as_string(call_id)):
            slot[:] = with_outcome(slot, outcome)

    def refused(self, call_id: object) -> None:
        self._calls.get(as_string(call_id), []).clear()

    def _say(self, kind: Kind, text: str) -> None:
        previous = self._slots[-1] if self._slots else []
        # Some versions of Codex record each message in two forms.
        if text and not (previous and previous[0][:2] == (kind, text)):
            self._slots.append([Turn(kind, text, self.time)])
