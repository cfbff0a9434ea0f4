"""A client's JSON or TOML configuration: read as data, edited as text."""

import re
import tomllib
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from recall_vault.clients.install import jsonc
from recall_vault.clients.install.jsonc import Keys


class ConfigError(Exception):
    """A file that cannot be edited safely. The message says why; the caller names the file."""


class Document(ABC):
    def __init__(self, text: str) -> None:
        self._read(text)

    def get(self, keys: Keys) -> Any:
        """The value there, or None."""
        try:
            return reduce(getitem, keys, self.data)
        except (LookupError, TypeError):
            return None

    def expect(self, keys: Keys, kind: type[dict[str, Any]] | type[list[Any]]) -> None:
        """Refuse a value of another shape, which an edit would have to destroy."""
        if not isinstance(self.get(keys), kind | None):
            shape = "a list" if kind is list else "a set of keys and values"
            raise ConfigError(f"`{'.'.join(map(str, keys))}` should be {shape}")

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, creating the objects on the way to it."""
        if self.get(keys) == value:
            return
        if self.get(keys[:-1]) is None:
            self.put(keys[:-1], {keys[-1]: value})
        else:
            self._read(self._put(keys, value))

    def append(self, keys: Keys, value: Any) -> None:
        if (items := self.get(keys)) is None:
            self.put(keys, [value])
        else:
            self.put([*keys, len(items)], value)

    def delete(self, keys: Keys) -> None:
        """Remove a value, and each container that this leaves empty."""
        self._read(self._delete(keys))
        if len(keys) > 1 and self.get(keys[:-1]) in ({}, []) and self._is_bare(keys[:-1]):
            self.delete(keys[:-1])

    def _read(self, text: str) -> None:
        self.text = text
        try:
            self.data = self._load()
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"it cannot be parsed: {error}") from error
        if not isinstance(self.data, dict):
            raise ConfigError("it should hold one JSON object")

    @abstractmethod
    def _is_bare(self, keys: Keys) -> bool:
        """Whether nothing of the user's would go with this empty container."""

    @abstractmethod
    def _load(self) -> Any: ...

    @abstractmethod
    def _put(self, keys: Keys, value: Any) -> str: ...

    @abstractmethod
    def _delete(self, keys: Keys) -> str: ...


class JsonDocument(Document):
    def __init__(self, text: str, *, comments: bool) -> None:
        self._comments = comments
        if jsonc.is_blank(text):
            text = f"{text.rstrip()}\n{{}}\n".lstrip()
        super().__init__(text)

    def _load(self) -> Any:
        data = jsonc.load(self.text)
        if not self._comments:
            try:
                jsonc.load(self.text, comments=False)
            except ValueError as error:
                raise ValueError(f"this client rejects comments and trailing commas ({error})") from error
        return data

    def _is_bare(self, keys: Keys) -> bool:
        return not jsonc.inside(self.text, keys).strip()

    def _put(self, keys: Keys, value: Any) -> str:
        return jsonc.put(self.text, keys, value)

    def _delete(self, keys: Keys) -> str:
        return jsonc.delete(self.text, keys)


class TomlDocument(Document):
    """tomlkit counts the comments above a table as part of the table before it, and would move or drop them.

    So whole tables are added and removed as lines, wherever that is shown to give the same data.
    """

    def _load(self) -> Any:
        return tomllib.loads(self.text)

    def _is_bare(self, keys: Keys) -> bool:
        return False  # An empty table is there only because someone wrote its header.

    def _put(self, keys: Keys, value: Any) -> str:
        tree = tomlkit.parse(self.text)
        _parent(tree, keys)[keys[-1]] = value
        table = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(keys), value))
        appended = f"{self.text}\n{table}" if self.text else table
        return appended if _holds(appended, tree) else tree.as_string()

    def _delete(self, keys: Keys) -> str:
        tree = tomlkit.parse(self.text)
        del _parent(tree, keys)[keys[-1]]
        name = r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)
        table = rf"^[ \t]*\[\s*{name}\s*[.\]].*\n?(?:(?![ \t]*\[).+\n?|\n)*"
        trimmed = re.sub(rf"(?m)(?:^\n)?(?:{table})+", lambda found: _trailing_comments(found[0]), self.text)
        return trimmed if _holds(trimmed, tree) else tree.as_string()


def _parent(tree: Any, keys: Keys) -> Any:
    return reduce(getitem, keys[:-1], tree)


def _trailing_comments(table: str) -> str:
    lines = table.splitlines(keepends=True)
    last = max(number for number, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
    return "".join(lines[last + 1 :])


def _holds(text: str, tree: tomlkit.TOMLDocument) -> bool:
    def filled(data: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in data.items() if value != {}}

    with suppress(tomllib.TOMLDecodeError):
        return filled(tomllib.loads(text)) == filled(tree.unwrap())
    return False
