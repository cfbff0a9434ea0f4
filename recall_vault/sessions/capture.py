"""Appends what is new in a conversation to its log."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from recall_vault.notes.redaction import redact
from recall_vault.sessions import log
from recall_vault.sessions.marks import Marks, held
from recall_vault.sessions.settings import Settings, is_paused, load
from recall_vault.sessions.turns import Turn, fingerprint, is_our_command, relative_to
from recall_vault.sessions.work import effort, tally
from recall_vault.store.layout import Layout

Moment = Literal["turn-start", "mid-turn", "turn-end"]

_BALANCES_KEPT = 200
_REDACTED_CHARS = 40_000  # twice what the log keeps of a message, so that no cut splits a secret


def catch_up(layout: Layout, key: str) -> tuple[Marks, Settings]:
    """Brings a conversation's log up to date between its events."""
    with held(layout, key) as marks:
        settings = load(layout, marks.root)
        capture(layout, marks, settings, "mid-turn")
    return marks, settings


def capture(layout: Layout, marks: Marks, settings: Settings, moment: Moment, heard: Sequence[Turn] = ()) -> None:
    """Logs what the transcript has gained, then `heard`, the turns that a hook's payload carried."""
    added = _added_to_transcript(marks)
    marks.work = tally(marks.work, added)
    recording = settings.capture_history and not is_paused(marks.root, marks.folder)
    if not recording or marks.muted == "this-turn":
        added = []
        # A prompt reaches the transcript after its hook, so a turn begun in a pause is dropped to its end.
        private_turn = not recording if moment == "turn-start" else marks.muted == "this-turn"
        marks.muted = "this-turn" if private_turn and moment != "turn-end" else "until-prompt"
    if not recording:
        marks.was_paused = True
        return
    turns = [*_once(marks, _audible(marks, added), 1), *_once(marks, _audible(marks, _fresh(marks, heard)), -1)]
    if not turns:
        return
    if settings.redact:
        turns = [turn._replace(text=redact(turn.text[:_REDACTED_CHARS]).text) for turn in turns]
    entries = log.render(turns)
    title = f"{marks.client} conversation {marks.key}"
    log.append(layout.inside(marks.log_path(layout)), title, entries)
    marks.effort += effort(turns)
    if settings.output_dir and marks.root:
        from recall_vault.sessions import mirror

        mirror.append_history(Path(marks.root), settings.output_dir, entries)


def _added_to_transcript(marks: Marks) -> list[Turn]:
    path = Path(marks.transcript)
    if not marks.format or not path.is_file():
        return []
    from recall_vault.sessions.transcript import read_added

    turns, marks.bookmark, lost_place = read_added(path, marks.format, marks.folder, marks.bookmark)
    if lost_place and marks.was_paused:
        return []  # which of them were private can no longer be told
    return [relative_to(marks.root, turn) for turn in turns]


def _fresh(marks: Marks, heard: Sequence[Turn]) -> Iterator[Turn]:
    """Without a message that the previous payload carried too, as when a hook is fired twice."""
    for turn in heard:
        if turn.kind in ("prompt", "reply"):
            if fingerprint(turn) == marks.last_heard:
                continue
            marks.last_heard = fingerprint(turn)
        yield turn


def _audible(marks: Marks, turns: Iterable[Turn]) -> Iterator[Turn]:
    for turn in turns:
        if turn.kind == "prompt":
            marks.muted = "until-prompt" if is_our_command(turn.text) else ""
        if not marks.muted:
            yield turn


def _once(marks: Marks, turns: Iterator[Turn], side: Literal[1, -1]) -> Iterator[Turn]:
    """Messages come both in the transcript (+1) and in payloads (-1), and either may be first or missing.

    A message is logged unless the other side is already ahead with it.
    """
    for turn in turns:
        before = 0
        if turn.kind in ("prompt", "reply"):
            key = str(fingerprint(turn))
            before = marks.balance.pop(key, 0)
            if before + side:
                marks.balance[key] = before + side
        if before * side >= 0:
            yield turn
    marks.balance = dict(list(marks.balance.items())[-_BALANCES_KEPT:])
