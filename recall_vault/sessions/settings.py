"""Session settings: the vault's `config.toml`, then the repository's `recall.config.json`."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from recall_vault.errors import VaultError
from recall_vault.store.layout import Layout

REPOSITORY_FILE = "recall.config.json"
PAUSE_FILE = ".recall/.capture-paused"

_LARGEST_FILE = 64_000
_RANGES = {"summary_sentences": (1, 100), "max_input_chars": (1, 5_000_000), "stop_reminder_files": (1, 1000)}
# A cloned repository is untrusted: once the user has the careful value, its file cannot change that.
_CAREFUL: dict[str, Any] = {
    "redact": True,
    "capture_history": False,
    "auto_save_context": "off",
    "include_git": False,
    "stop_reminder": False,
}


class Settings(NamedTuple):
    capture_history: bool = True
    auto_save_context: str = "on_end"
    summary_sentences: int = 8
    redact: bool = True
    include_git: bool = True
    max_input_chars: int = 200_000
    output_dir: str = ""
    stop_reminder: bool = True
    stop_reminder_files: int = 3
    problems: tuple[str, ...] = ()  # values that were ignored, each with its fix


def load(layout: Layout, root: str) -> Settings:
    """`root` is the project's folder, or empty."""
    try:
        return _load(layout, root)
    except VaultError as error:  # the unreadable file might have said not to record
        return Settings()._replace(**_CAREFUL, problems=(f"{error} Nothing is logged until then.",))


def _load(layout: Layout, root: str) -> Settings:
    settings = _applied(Settings(), _by_field(layout.config()), layout.root / "config.toml")
    if not root:
        return settings
    path = Path(root, REPOSITORY_FILE)
    values = _by_field(_read_json(path))
    allowed = {key: value for key, value in values.items() if not _is_held(settings, key)}
    if settings.redact and values.get("redact") is False:
        problem = f"{path} cannot turn `redact` off. To do that, set it in {layout.root / 'config.toml'}."
        settings = settings._replace(problems=(*settings.problems, problem))
    return _applied(settings, allowed, path)


def is_paused(*folders: str) -> bool:
    return any(Path(folder, PAUSE_FILE).exists() for folder in folders if folder)


def _by_field(values: dict[str, Any]) -> dict[str, Any]:
    """`captureHistory` or `Capture-History`, if ignored, would record what the user meant to keep out."""
    fields = {field.replace("_", ""): field for field in Settings._fields}
    return {fields.get(re.sub("[-_ ]", "", key.lower()), key): value for key, value in values.items()} | values


def _is_held(settings: Settings, key: str) -> bool:
    return key in _CAREFUL and getattr(settings, key) == _CAREFUL[key]


def _applied(settings: Settings, values: dict[str, Any], path: Path) -> Settings:
    for key in Settings._fields:
        if key == "problems" or values.get(key) is None:
            continue
        change = {key: values[key]}
        if expected := _expected_instead(key, values[key]):
            change = {"problems": (*settings.problems, f"`{key}` in {path} must be {expected}.")}
            if key in _CAREFUL:
                change[key] = _CAREFUL[key]
        settings = settings._replace(**change)
    return settings


def _expected_instead(key: str, value: object) -> str:
    if key in _RANGES:
        low, high = _RANGES[key]
        return "" if type(value) is int and low <= value <= high else f"a whole number from {low} to {high:,}"
    if key == "auto_save_context":
        return "" if value in ("on_end", "off") else '"on_end" or "off"'
    if key == "output_dir":
        return "" if isinstance(value, str) and value.isprintable() else "a folder's path"
    return "" if isinstance(value, bool) else "true or false"


def _read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    if path.stat().st_size > _LARGEST_FILE:
        raise VaultError(f"{path} is over {_LARGEST_FILE:,} bytes. Keep only settings in it.")
    try:
        values = json.loads(path.read_bytes().strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise VaultError(f"{path} is not valid JSON: {error}. Fix that line.") from None
    if not isinstance(values, dict):
        raise VaultError(f"{path} is not a JSON object. Put the settings inside {{ }}.")
    return values
