"""The clients, as `installers/` and `hooks/` describe them."""

import shutil
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from recall_vault.clients.install.entries import Hooks, Server
from recall_vault.clients.install.launch import Shell
from recall_vault.clients.install.machine import Machine
from recall_vault.clients.install.parts import File, Part, Plugin, Rules, SlashCommand, read_template
from recall_vault.errors import VaultError


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    folders: list[Path]
    """The client's own folders."""
    is_present: bool
    parts: list[Part]
    steps: list[str]
    """What only the user can do."""


def client_names() -> list[str]:
    files = resources.files("recall_vault.installers").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_clients(machine: Machine, names: Sequence[str] = ()) -> list[Client]:
    """The clients so named, or all of them."""
    known = client_names()
    wanted = dict.fromkeys(name.lower() for name in names)
    if unknown := [name for name in wanted if name not in known]:
        raise VaultError(f"Unknown client: {', '.join(unknown)}. Choose from {', '.join(known)}.")
    return [_load(name, machine) for name in wanted or known]


def present_clients(machine: Machine) -> list[Client]:
    if present := [client for client in load_clients(machine) if client.is_present]:
        return present
    raise VaultError(f"No client was found. Name the ones to set up: {', '.join(client_names())}.")


def hook_events(client: str) -> tuple[str, ...]:
    return tuple(_read("hooks", client)["events"])


def _load(name: str, machine: Machine) -> Client:
    data = _read("installers", name)
    folders = machine.paths(data["folders"])
    search_path = machine.environment.get("PATH", "")
    is_present = any(folder.is_dir() for folder in folders) or any(
        shutil.which(program, path=search_path) for program in data.get("programs", [])
    )
    parts = list(_parts(name, data, machine))
    return Client(name, data["title"], folders, is_present, parts, data.get("steps", []))


def _parts(name: str, data: dict[str, Any], machine: Machine) -> Iterator[Part]:
    shell: Shell = data.get("windows_shell", "powershell") if machine.is_windows else "bash"

    def rows(table: str) -> Iterator[dict[str, Any]]:
        for row in data.get(table, []):
            yield {"paths": machine.paths(row.pop("path")), **row}

    for row in rows("servers"):
        if not row.pop("command_takes_spaces", True):
            row["wrapper"] = ("cmd", "/c", "call") if machine.is_windows else ("/usr/bin/env",)
        yield Server(**row)
    for row in rows("hooks"):
        client = row.setdefault("client", name)
        yield Hooks(**row, events=hook_events(client), shell=shell)
    yield from (Plugin(**row, client=name) for row in rows("plugins"))
    yield from (Rules(**row) for row in rows("rules"))
    yield from (File(**row) for row in rows("files"))
    for row in data.get("commands", []):
        for command, meaning in tomllib.loads(read_template("commands.toml")).items():
            path = f"{row['folder']}/{row.get('prefix', '')}{command}{Path(row['template']).suffix}"
            yield SlashCommand(paths=machine.paths(path), template=row["template"], shell=shell, **meaning)


def _read(package: str, name: str) -> dict[str, Any]:
    file = resources.files(f"recall_vault.{package}") / f"{name}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))
