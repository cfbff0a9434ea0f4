"""A part is one thing that we put into one of a client's files. These are the ones that are plain text."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from recall_vault.clients.install import launch as commands
from recall_vault.clients.install.documents import ConfigError
from recall_vault.clients.install.launch import Launch, Shell

_SIGNATURE = "Written by `recall-vault install-skills`"
_BEGIN, _END = "<!-- recall-vault:begin -->", "<!-- recall-vault:end -->"
_BLOCK = re.compile(rf"(?P<gap>\n?){_BEGIN}.*?{_END}\n?", re.DOTALL)


@dataclass(frozen=True)
class Command:
    """A command as it stands in a client's configuration: the server, or the hook of the client so named."""

    words: list[str]
    hook: str | None = None
    line: str | None = None
    """What the client gives to `shell`, if it uses one."""
    shell: Shell = "bash"
    environment: dict[str, str] = field(default_factory=dict)
    enabled: bool = True


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    """Text in, text out. A file that is absent is empty text, and empty text is no file."""

    paths: list[Path]
    """Every place where the client looks."""

    @property
    def path(self) -> Path:
        return next((path for path in self.paths if path.exists()), self.paths[0])

    @abstractmethod
    def add(self, text: str, launch: Launch) -> str: ...

    @abstractmethod
    def remove(self, text: str) -> str: ...

    def commands(self, text: str) -> list[Command]:
        return []


@dataclass(frozen=True, kw_only=True)
class File(Part):
    """A file that is wholly ours, such as the skill."""

    template: str

    def add(self, text: str, launch: Launch) -> str:
        if text.strip() and _SIGNATURE not in text:
            raise ConfigError("it was written by someone else, so ours needs it renamed")
        values = {"notice": f"{_SIGNATURE}, which replaces any edits.", **self._values(launch)}
        return re.sub(r"\{\{(\w+)\}\}", lambda field: values[field[1]], read_template(self.template))

    def remove(self, text: str) -> str:
        return "" if _SIGNATURE in text else text

    def _values(self, launch: Launch) -> dict[str, str]:
        return {}


@dataclass(frozen=True, kw_only=True)
class SlashCommand(File):
    runs: str
    description: str
    shell: Shell

    def _values(self, launch: Launch) -> dict[str, str]:
        line = commands.join(launch.words(self.runs), self.shell)
        return {
            "description": self.description,
            "command": line,
            "command_escaped": json.dumps(line, ensure_ascii=False)[1:-1],
            "permission_json": json.dumps([f"Bash({line})"], ensure_ascii=False),
        }


@dataclass(frozen=True, kw_only=True)
class Plugin(File):
    """JavaScript that runs the hook for a client with no command hooks."""

    client: str

    def commands(self, text: str) -> list[Command]:
        found = re.search(r"^const COMMAND = (\[.*\]);$", text, re.MULTILINE)
        if not found or _SIGNATURE not in text:
            return []
        try:
            return [Command(json.loads(found[1]), hook=self.client)]
        except ValueError as error:
            raise ConfigError(f"its COMMAND cannot be parsed: {error}") from error

    def _values(self, launch: Launch) -> dict[str, str]:
        return {"hook_json": json.dumps(launch.words("hook", "--client", self.client))}


@dataclass(frozen=True, kw_only=True)
class Rules(Part):
    """A fenced block in the user's own rules file."""

    def add(self, text: str, launch: Launch) -> str:
        block = f"{_BEGIN}\n{read_template('rules.md')}{_END}\n"
        if found := self._find(text):
            return text[: found.end("gap")] + block + text[found.end() :]
        return f"{text}\n{block}" if text else block

    def remove(self, text: str) -> str:
        if not (found := self._find(text)):
            return text
        before, after = text[: found.start()], text[found.end() :]
        return before + (found["gap"] if after and not before.endswith("\n") else "") + after

    def _find(self, text: str) -> re.Match[str] | None:
        found = _BLOCK.search(text)
        if text.count(_BEGIN) + text.count(_END) != (2 if found else 0):
            raise ConfigError(f"it should have one `{_BEGIN}` and then one `{_END}`, or neither")
        return found


def read_template(name: str) -> str:
    return (resources.files("recall_vault.installers") / "texts" / name).read_text(encoding="utf-8")
