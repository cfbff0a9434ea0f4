"""The JSON that `export` writes. On the way back in, nothing in it is trusted."""

import json
import re
import tomllib
from pathlib import PurePath
from typing import Any, NamedTuple

from recall_vault.errors import VaultError
from recall_vault.importers.sources import Source
from recall_vault.notes import limits
from recall_vault.notes.redaction import masked
from recall_vault.store import scanning
from recall_vault.store.layout import check_project_name

FORMAT, VERSION = "recall-vault-export", 1
_LARGEST_MB = 1024
_LATEST_NS = 2**63 - 1


class NoteFile(NamedTuple):
    path: str
    text: str
    modified_ns: int  # the date of a note that states none


class Project(NamedTuple):
    name: str
    settings: str | None  # project.toml
    deleted: list[str]  # marks of imported notes that the user deleted
    notes: list[Any]  # each goes through `note_file`, so that one bad note does not stop the rest


def starts_an_export(start: bytes) -> bool:
    return bool(re.search(rb'"format"\s*:\s*"%s"' % FORMAT.encode(), start[:1000]))


def read_projects(source: Source) -> list[Project]:
    try:
        whole = json.loads(source.text(_LARGEST_MB))
        if whole["version"] != VERSION:
            raise VaultError(f"This export is not of version {VERSION}. Upgrade recall-vault.")
        return [_project(each) for each in _typed(whole, "projects", list)]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise VaultError(f"The export is damaged ({str(error)[:200]}). Export it again.") from None


def note_file(record: Any) -> NoteFile:
    try:
        path, text = _typed(record, "path", str), _typed(record, "text", str)
        modified_ns = _typed(record, "modified_ns", int)
        limits.check_note_size(len(text.encode()), with_frontmatter=True)
        path.encode()
    except (ValueError, LookupError, TypeError) as error:
        raise VaultError(f"A damaged note ({str(error)[:200]}).") from None
    is_plain = PurePath(path).parts == tuple(path.split("/")) and not re.search("[\0-\x1f]", path)
    if not is_plain or not scanning.is_note(path) or len(path) > 1000:
        raise VaultError("Its path is not that of a Markdown file inside its project.")
    if masked(path) != path:
        raise VaultError("Its path looks like a secret.")
    return NoteFile(path, text, min(max(modified_ns, 0), _LATEST_NS))


def _project(record: Any) -> Project:
    name, notes = check_project_name(_typed(record, "name", str)), _typed(record, "notes", list)
    settings, deleted = record.get("settings"), record.get("deleted", [])
    if settings is not None:
        limits.check_frontmatter_size(len(_typed(record, "settings", str).encode()))
        tomllib.loads(settings)
    if not all(re.fullmatch("[0-9a-f]{16}", mark) for mark in deleted):
        raise ValueError("`deleted` holds something other than hashes")
    return Project(name, settings, deleted, notes)


def _typed(record: Any, key: str, kind: type) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(key), kind):
        raise TypeError(f"`{key}` is missing or of the wrong type")
    return record[key]
