"""Install and uninstall, one client at a time."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from recall_vault.clients.install import changes
from recall_vault.clients.install.catalog import Client
from recall_vault.clients.install.changes import Change, Edit
from recall_vault.clients.install.documents import ConfigError
from recall_vault.clients.install.launch import NAME, Launch
from recall_vault.clients.install.parts import Command, Part


@dataclass
class Outcome:
    changes: list[Change] = field(default_factory=list)
    refusals: dict[Path, str] = field(default_factory=dict)
    """Files left untouched, each with the reason."""


def install(client: Client, launch: Launch, *, dry_run: bool = False) -> Outcome:
    files = _by_file((part.path, part) for part in client.parts)
    return _edit({path: partial(_add, parts, launch) for path, parts in files.items()}, dry_run)


def uninstall(client: Client, *, dry_run: bool = False) -> Outcome:
    # Reading bytes first means that a broken file with nothing of ours in it is no error.
    files = _by_file((path, part) for part in client.parts for path in part.paths if _mentions_us(path))
    outcome = _edit({path: partial(_undo, parts, path) for path, parts in files.items()}, dry_run)
    for change in outcome.changes:
        if change.after is None and not dry_run:
            _remove_empty_folders(change.path, client)
    return outcome


def configured_commands(client: Client) -> list[Command]:
    """What the client will run for us. A file that cannot be read gives nothing."""
    commands = []
    for part in client.parts:
        with suppress(ConfigError):
            commands += part.commands(changes.read_text(part.path))
    return commands


def is_installed(client: Client) -> bool:
    """Whether there is anything of ours in the client's files, working or not."""
    outcome = uninstall(client, dry_run=True)
    return bool(outcome.changes or outcome.refusals)


def configured_vault(client: Client) -> Path | None:
    """The vault that an earlier install, or the user, chose for this client."""
    for command in configured_commands(client):
        launch = Launch.within(command.words)
        if vault := (launch and launch.vault) or command.environment.get("RECALL_VAULT_DIR"):
            return Path(vault)
    return None


def _by_file(places: Iterable[tuple[Path, Part]]) -> dict[Path, list[Part]]:
    files = defaultdict(list)
    for path, part in places:
        files[path].append(part)
    return files


def _edit(edits: dict[Path, Edit], dry_run: bool) -> Outcome:
    outcome = Outcome()
    for path, edit in edits.items():
        try:
            if change := changes.plan(path, edit):
                if not dry_run:
                    changes.apply(change)
                outcome.changes.append(change)
        except ConfigError as error:
            outcome.refusals[path] = str(error)
    return outcome


def _add(parts: list[Part], launch: Launch, text: str) -> str:
    for part in parts:
        text = part.add(text, launch)
    return text


def _remove(parts: list[Part], text: str) -> str:
    for part in reversed(parts):
        text = part.remove(text)
    return text


def _undo(parts: list[Part], path: Path, text: str) -> str:
    """Remove our entries.

    The text alone cannot tell an empty `"hooks": {}` that we made from one that was there. So if the file as
    we found it differs in nothing else, that is the answer.
    """
    remainder = _remove(parts, text)
    if remainder == text:
        return text
    with suppress(ConfigError):
        original = next((old for old in changes.earlier_texts(path) if _remove(parts, old) == old), None)
        if original is not None and _remove(parts, _add(parts, Launch(Path(NAME)), original)) == remainder:
            remainder = original
    # A linked file stays, so it must stay valid.
    return remainder or ("{}\n" if path.is_symlink() and path.suffix.startswith(".json") else "")


def _mentions_us(path: Path) -> bool:
    try:
        return NAME.encode() in path.read_bytes()
    except OSError:
        return False


def _remove_empty_folders(removed: Path, client: Client) -> None:
    with suppress(OSError):
        for folder in removed.parents:
            if not any(own in folder.parents for own in client.folders) and folder.name != NAME:
                break
            folder.rmdir()
