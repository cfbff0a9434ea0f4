"""The process: payload in, at most one line of JSON out, and exit code 0 whatever happens.

Any other exit code can block the user's prompt or keep the agent from stopping.
"""

import json
import os
import sys
from contextlib import suppress
from itertools import pairwise

from recall_vault.clients.hooks import status
from recall_vault.errors import VaultError
from recall_vault.sessions.loose import as_record
from recall_vault.store.layout import Layout

_LARGEST_PAYLOAD = 64 << 20
_USAGE = "Usage: recall-vault hook --client NAME\n\nRun by an IDE, with an event's payload on stdin."


def main(argv: list[str]) -> None:
    """Ends the process."""
    with suppress(Exception, KeyboardInterrupt):  # even the failure could not be recorded
        if "-h" in argv or sys.stdin.isatty():
            answer = _USAGE
        else:
            answer = respond(Layout.locate(), _client_in(argv), sys.stdin.buffer.read(_LARGEST_PAYLOAD + 1))
        if answer:
            print(answer, flush=True)  # ASCII, whatever the console's encoding
    os._exit(0)  # all is written and closed, and tearing the interpreter down would only add to the wait


def respond(layout: Layout, client: str, stdin: bytes) -> str:
    """What to print; empty to leave the client alone."""
    name = ""
    try:
        from recall_vault.clients.hooks import events
        from recall_vault.clients.hooks.handlers import handle

        if len(stdin) > _LARGEST_PAYLOAD:
            raise VaultError(f"A hook's input was over {_LARGEST_PAYLOAD >> 20} MB, so the event was skipped.")
        payload = as_record(stdin.decode("utf-8", errors="replace").lstrip("\ufeff"))
        event = events.parse(client, payload)
        if payload.get("recall_vault_probe"):  # from `doctor`, which cannot tell silence from a dead hook
            return json.dumps({"vault": str(layout.root)})
        if not event.kind:
            return ""
        client, name = event.client.name, event.name
        status.record_fired(layout, client, name)
        text = handle(layout, event)
        return event.answer(text) if text else ""
    except Exception as error:
        status.record_failure(layout, client, name, error)
        return ""


def _client_in(argv: list[str]) -> str:
    words = [part for word in argv for part in word.split("=", 1)]
    return dict(pairwise(words)).get("--client", "")
