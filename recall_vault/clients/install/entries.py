"""Our entries in configuration that belongs to the client: the MCP server and the hooks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from recall_vault.clients.install import launch as commands
from recall_vault.clients.install.documents import Document, JsonDocument, TomlDocument
from recall_vault.clients.install.jsonc import Keys
from recall_vault.clients.install.launch import NAME, Launch, Shell
from recall_vault.clients.install.parts import Command, Part


@dataclass(frozen=True, kw_only=True)
class _Entries(Part):
    comments: bool = True
    """Whether the client accepts comments in this JSON file."""
    entry: dict[str, Any] = field(default_factory=dict)
    """What an entry holds besides the command. Where the user has changed a value, theirs stays."""
    header: dict[str, Any] = field(default_factory=dict)
    """Top-level values that the file must have."""

    def _parse(self, text: str) -> Document:
        if self.paths[0].suffix == ".toml":
            return TomlDocument(text)
        return JsonDocument(text, comments=self.comments)

    def _remainder(self, document: Document) -> str:
        """The text, or nothing if all that is left is what `add` would start from."""
        blank = self._parse("")
        _fill(blank, [], self.header)
        return "" if document.text.split() == blank.text.split() else document.text


@dataclass(frozen=True, kw_only=True)
class Server(_Entries):
    key: str = "mcpServers"
    command_is_list: bool = False
    environment_key: str = "env"
    wrapper: tuple[str, ...] = ()
    """What to run the program through, for a client that cannot start one with a space in its path."""

    def add(self, text: str, launch: Launch) -> str:
        document, keys = self._parse(text), [self.key, NAME]
        document.expect(keys[:1], dict)
        document.expect(keys, dict)
        words = launch.words("serve")
        if " " in words[0]:
            words = [*self.wrapper, *words]
        command = {"command": words} if self.command_is_list else {"command": words[0], "args": words[1:]}
        if document.get(keys) is None:
            document.put(keys, command | self.entry)
        for key, value in command.items():
            document.put([*keys, key], value)
        _fill(document, keys, self.entry)
        return document.text

    def remove(self, text: str) -> str:
        document = self._parse(text)
        if document.get([self.key, NAME]) is None:
            return text
        while document.get([self.key, NAME]) is not None:
            document.delete([self.key, NAME])
        return self._remainder(document)

    def commands(self, text: str) -> list[Command]:
        document, keys = self._parse(text), [self.key, NAME]
        document.expect(keys, dict)
        if (entry := document.get(keys)) is None:
            return []
        document.expect([*keys, "command" if self.command_is_list else "args"], list)
        document.expect([*keys, self.environment_key], dict)
        command = entry.get("command") or ""
        words = (command or [""]) if self.command_is_list else [command, *(entry.get("args") or [])]
        environment = {name: str(value) for name, value in (entry.get(self.environment_key) or {}).items()}
        enabled = entry.get("enabled") is not False and entry.get("disabled") is not True
        return [Command([str(word) for word in words], environment=environment, enabled=enabled)]


@dataclass(frozen=True, kw_only=True)
class Hooks(_Entries):
    client: str
    events: tuple[str, ...]
    shell: Shell
    grouped: bool = True
    """Whether an event lists groups of hooks, as in Claude Code, or the hooks themselves."""
    event_entry: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, text: str, launch: Launch) -> str:
        document = self._parse(text)
        document.expect(["hooks"], dict)
        _fill(document, [], self.header)
        line = commands.join(launch.words("hook", "--client", self.client), self.shell)
        missing, surplus = list(self.events), []
        for keys in list(self._ours(document)):
            if keys[1] in missing:
                missing.remove(str(keys[1]))
                document.put([*keys, "command"], line)
            else:
                surplus.append(keys)
        self._delete(document, surplus)
        for event in missing:
            document.expect(["hooks", event], list)
            hook = {"command": line} | self.entry | self.event_entry.get(event, {})
            document.append(["hooks", event], {"hooks": [hook]} if self.grouped else hook)
        return document.text

    def remove(self, text: str) -> str:
        document = self._parse(text)
        if not (ours := list(self._ours(document))):
            return text
        self._delete(document, ours)
        return self._remainder(document)

    def commands(self, text: str) -> list[Command]:
        document = self._parse(text)
        enabled = document.get(["disableAllHooks"]) is not True
        return [
            Command(commands.split(line, self.shell), hook=self.client, line=line, shell=self.shell, enabled=enabled)
            for line in dict.fromkeys(document.get([*keys, "command"]) for keys in self._ours(document))
        ]

    def _ours(self, document: Document) -> Iterator[Keys]:
        """Where our hooks are. One that the user has built into a longer command is theirs."""
        events = document.get(["hooks"])
        places = [
            keys
            for event in (events if isinstance(events, dict) else {})
            for keys in _items(document, ["hooks", event])
        ]
        if self.grouped:
            places = [keys for group in places for keys in _items(document, [*group, "hooks"])]
        for keys in places:
            words = commands.split(str(document.get([*keys, "command"])), self.shell)
            if words[-3:] == ["hook", "--client", self.client] and commands.is_our_program(words[0]):
                yield keys

    def _delete(self, document: Document, places: list[Keys]) -> None:
        for keys in reversed(places):
            alone_in_group = self.grouped and len(document.get(keys[:-1])) == 1
            document.delete(keys[:-2] if alone_in_group else keys)


def _items(document: Document, keys: Keys) -> list[Keys]:
    items = document.get(keys)
    return [[*keys, index] for index in range(len(items))] if isinstance(items, list) else []


def _fill(document: Document, keys: Keys, defaults: dict[str, Any]) -> None:
    for key, value in defaults.items():
        if document.get([*keys, key]) is None:
            document.put([*keys, key], value)
        elif isinstance(value, dict):
            document.expect([*keys, key], dict)
            _fill(document, [*keys, key], value)
