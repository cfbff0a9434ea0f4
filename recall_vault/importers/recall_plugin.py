"""The Recall plugin's `.recall/` folder: `context.md`, and a log in `history.md` or `history/<id>.md`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from recall_vault.errors import VaultError
from recall_vault.importers.entries import Contents, Entry
from recall_vault.importers.pages import Page
from recall_vault.importers.sources import Source
from recall_vault.importers.transcripts import has_substance, summary_of
from recall_vault.notes import times
from recall_vault.sessions import mirror, settings
from recall_vault.sessions.provenance import origin_of
from recall_vault.sessions.tools import turns_of_call
from recall_vault.sessions.turns import Turn, relative_to, typed_words
from recall_vault.store.layout import SUMMARIES

_LARGEST_MB = 64
_SESSION = re.compile(r"(?m)^## Session (\S+) — (\d{4}-\d\d-\d\d \d\d:\d\d)[ \t]*$")
_TURN = re.compile(r"(?m)^(?:\*\*(You|Claude):\*\*|[ \t]{1,4}- `(\w+)(?:: (.*))?`[ \t]*$)")
_UPDATED = re.compile(r"\(updated ([\dT:-]{19})\)")


def is_recall_file(source: Source) -> bool:
    if source.folders[-2:] == (".recall", "history"):
        return source.name.endswith(".md")
    return source.folders[-1] == ".recall" and source.name in ("context.md", "history.md")


def read_recall_file(source: Source) -> Contents:
    """Everything goes among the summaries, which stay out of git: the plugin's files are private too."""
    text = source.text(_LARGEST_MB)
    if text.startswith(mirror.HEADER.decode().strip()):
        raise VaultError("recall-vault wrote it, from what the vault holds already.")
    folder = source.path.parents[1 if source.folders[-1] == ".recall" else 2]
    is_log = source.name != "context.md" and _SESSION.search(text)
    for entry in _sessions(source, text, str(folder)) if is_log else [_whole(source, text)]:
        entry.home = source.around.checkout_at(folder)
        yield entry


def _whole(source: Source, text: str) -> Entry:
    entry = Page(source).entry()
    entry.folder, entry.origin = SUMMARIES, f"recall-plugin:{source.path.name}"
    if stamp := _UPDATED.search(text[:300]):
        entry.fields = {**entry.fields, "created": _time(stamp[1], source)}
    return entry


def _sessions(source: Source, text: str, folder: str) -> Iterator[Entry]:
    chosen = settings.load(source.around.layout, folder)
    _, *pieces = _SESSION.split(text)
    sessions: dict[str, tuple[str, list[Turn]]] = {}
    for session, stamp, log in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        turns = (relative_to(folder, turn) for turn in _turns(log) if turn.text)
        sessions.setdefault(session, (stamp, []))[1].extend(turns)
    for session, (stamp, said) in sessions.items():
        if has_substance(said):
            entry = summary_of(said, "claude-code", chosen, _time(stamp, source))
            entry.origin, entry.yields_to = f"recall-plugin:{session}", origin_of(session)
            yield entry


def _turns(log: str) -> Iterator[Turn]:
    _, *pieces = _TURN.split(log)
    for speaker, tool, detail, words in zip(*(pieces[at::4] for at in range(4)), strict=True):
        if speaker == "You":
            yield Turn("prompt", typed_words(words))
        elif speaker:
            yield Turn("reply", words.strip())
        else:
            yield from turns_of_call(tool, {"command": detail, "path": detail})


def _time(stamp: str, source: Source) -> float:
    with suppress(VaultError):
        return times.parse(stamp, "date")
    return source.modified
