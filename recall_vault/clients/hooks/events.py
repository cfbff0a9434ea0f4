"""A client's payload as one `Event`, and our answer in that client's shape. `hooks/*.toml` describe both."""

import json
import os
import re
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from recall_vault.errors import VaultError
from recall_vault.sessions.loose import Record, as_string, as_text
from recall_vault.sessions.turns import tagged, typed_words, without_injections

# Not importlib.resources, which takes a third of a hook's time to import.
_DATA = Path(import_module("recall_vault.hooks").__path__[0])


class Client(NamedTuple):
    name: str
    transcript: str  # its format; empty when the log is made from payloads
    events: dict[str, str]
    fields: dict[str, list[str]]
    replies: dict[str, Any]
    guests: dict[str, list[str]]


class Event(NamedTuple):
    client: Client
    name: str
    kind: str  # empty for an event that we have no use for
    session: str
    folder: str
    transcript: str
    source: str
    prompt: str
    reply: str
    tool: str
    call: str
    arguments: object
    response: object
    in_subagent: bool
    interrupted: bool
    continuing: bool  # a stop hook has already kept this turn going

    @property
    def takes_context(self) -> bool:
        return self.kind in self.client.replies["context_on"]

    @property
    def takes_block(self) -> bool:
        return bool(self.client.replies["block"])

    def answer(self, text: str) -> str:
        template = self.client.replies["block" if self.kind == "stop" else "context"]
        return str(template.replace("$event", json.dumps(self.name)).replace("$text", json.dumps(tagged(text))))


def parse(client_name: str, payload: Record) -> Event:
    client = load_client(client_name)
    if not payload:
        raise VaultError("The hook's input was not a JSON object. It is meant to be run by an IDE.")
    guest = next((name for name, signs in client.guests.items() if _first(payload, signs)), None)
    client = load_client(guest) if guest else client
    values = {field: _first(payload, places) for field, places in client.fields.items()}
    name = as_string(values["event"])
    # A guest may use Claude Code's spelling of its own events.
    name = next((known for known in client.events if known.lower() == name.lower()), name)
    folder = _local_path(as_string(values["folder"])) or os.getcwd()
    transcript = as_string(values["transcript"])
    return Event(
        client=client,
        name=name,
        kind=client.events.get(name, ""),
        session=as_string(values["session"])[:200] or transcript or f"{client.name} in {folder}",
        folder=folder,
        transcript=os.path.expanduser(transcript) if client.transcript else "",
        source=as_string(values["source"]),
        prompt=typed_words(as_text(values["prompt"])),
        reply=without_injections(as_text(values["reply"])),
        tool=as_string(values["tool"]),
        call=as_string(values["call"]),
        arguments=values["arguments"],
        response=values["response"],
        in_subagent=bool(values["subagent"]),
        interrupted=bool(values["interrupted"]),
        continuing=bool(values["continuing"]),
    )


def load_client(name: str) -> Client:
    known = sorted(path.stem for path in _DATA.glob("*.toml"))
    if name not in known:
        raise VaultError(f"There are no hooks for client {name[:40]!r}. Pass --client {', '.join(known)}.")
    common, own = _read("common/payload"), _read(name)
    fields, replies = (common[table] | own.get(table, {}) for table in ("fields", "replies"))
    return Client(name, own.get("transcript", ""), own["events"], fields, replies, own.get("guests", {}))


def text(name: str, **values: object) -> str:
    return str(_read("common/texts")[name].format(**values))


@cache
def _read(name: str) -> Record:
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


def _first(payload: Record, places: list[str]) -> object:
    return next(filter(None, (_at(payload, place) for place in places)), None)


def _at(payload: Record, place: str) -> object:
    if place.startswith("$"):
        return os.environ.get(place[1:])
    if "=" in place:
        path, _, wanted = place.partition("=")
        return _at(payload, path) == wanted
    if "~" in place:
        path, _, part = place.partition("~")
        return part.lower() in as_string(_at(payload, path)).lower()
    value: object = payload
    for step in place.split("."):
        if isinstance(value, list):
            value = dict(zip("0", value, strict=False))
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _local_path(folder: str) -> str:
    # Editors built on VS Code give Windows folders as /c:/...
    return folder[1:] if os.name == "nt" and re.match("/[A-Za-z]:", folder) else folder
