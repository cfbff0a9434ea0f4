"""Past Claude Code and Codex conversations, each as the summary that hooks would have written."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers.entries import Contents, Entry, whole_characters
from recall_vault.importers.sources import Source
from recall_vault.notes.redaction import masked
from recall_vault.sessions import marks, settings
from recall_vault.sessions.provenance import fields_of, origin_of
from recall_vault.sessions.summary import summarise
from recall_vault.sessions.transcript import read_transcript
from recall_vault.sessions.turns import Turn
from recall_vault.store.layout import SUMMARIES

_SIGNS = {
    "codex": re.compile(rb'"type"\s*:\s*"session_meta"'),
    "claude-code": re.compile(rb'"(?:sessionId|parentUuid|leafUuid)"\s*:'),
}
_REDACTED_CHARS = 200_000


def is_transcript(source: Source) -> bool:
    return source.name.endswith(".jsonl") and bool(_client_of(source))


def read_conversation(source: Source) -> Contents:
    around = source.around
    client = _client_of(source)
    session, folder, turns = read_transcript(source.path, client)
    if not session:
        raise VaultError("No line of it is a conversation's record. A transcript has one JSON object a line.")
    if not has_substance(turns):
        raise VaultError("It holds no conversation: only a subagent's work, or no prompt with an answer.")
    if marks.is_known(around.layout, session):
        raise VaultError("Hooks followed this conversation, and parts of it may have been kept private.")
    home = around.checkout_at(Path(folder)) if os.path.isabs(folder) else None
    if not home and not around.project_is_given:
        raise VaultError("The conversation was held in no project's folder. Pass --project.")
    root = str(home.root) if home else ""
    chosen = settings.load(around.layout, root)
    if not chosen.capture_history or settings.is_paused(root, "" if around.confined else folder):
        raise VaultError("Capture is off or paused for its project. Turn it on to import the conversation.")
    entry = summary_of(turns, client, chosen, source.modified)
    entry.origin, entry.home = whole_characters(origin_of(session)), home
    yield entry


def has_substance(turns: Sequence[Turn]) -> bool:
    kinds = {turn.kind for turn in turns}
    return "prompt" in kinds and len(kinds) > 1


def summary_of(turns: Sequence[Turn], client: str, chosen: settings.Settings, otherwise_at: float) -> Entry:
    # Masked first: a summary cuts sentences, and half a secret is no longer recognised.
    safe = [turn._replace(text=masked(turn.text[:_REDACTED_CHARS])) for turn in turns]
    title, text = summarise(safe, sentences=chosen.summary_sentences, max_input_chars=chosen.max_input_chars)
    last_active = max((turn.time.timestamp() for turn in turns if turn.time), default=otherwise_at)
    return Entry(title, text, fields_of(client, last_active) | {"created": last_active}, folder=SUMMARIES)


def _client_of(source: Source) -> str:
    return next((client for client, sign in _SIGNS.items() if sign.search(source.json_head)), "")
