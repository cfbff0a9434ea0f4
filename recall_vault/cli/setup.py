"""Commands that connect the IDEs, disconnect them, and check the result."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recall_vault.cli.common import Json, Result, open_vault, say, show, warn
from recall_vault.errors import VaultError

if TYPE_CHECKING:
    from recall_vault.clients.install.catalog import Client
    from recall_vault.clients.install.machine import Machine
    from recall_vault.clients.install.wiring import Outcome

commands = typer.Typer()


def _complete_client(incomplete: str) -> list[str]:
    from recall_vault.clients.install.catalog import client_names

    return [name for name in client_names() if name.startswith(incomplete)]


Clients = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CLIENT]...",
        help="Such as claude-code, cursor or codex. By default, all that are found.",
        autocompletion=_complete_client,
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff and write nothing.")]

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_STATUS_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@commands.command("install-skills")
def install_skills(names: Clients = None, dry_run: DryRun = False) -> None:
    """Add the MCP server, hooks and skill to your IDEs."""
    from recall_vault.clients.install import catalog, program, wiring
    from recall_vault.clients.install.launch import Launch
    from recall_vault.clients.install.machine import Machine

    machine = Machine()
    clients = catalog.load_clients(machine, names) if names else catalog.present_clients(machine)
    executable = program.lasting_program()
    if program.is_temporary():
        say(f"{'Would install' if dry_run else 'Installing'} a lasting copy: {machine.shorten(executable)}")
        if not dry_run:
            program.install_lastingly()

    chosen = os.environ.get("RECALL_VAULT_DIR")
    outcomes = []
    for client in clients:
        vault = Path(chosen).expanduser().absolute() if chosen else wiring.configured_vault(client)
        outcomes.append(outcome := wiring.install(client, Launch(executable, vault), dry_run=dry_run))
        say(client.title + (f" (vault: {machine.shorten(vault)})" if vault else ""), bold=True)
        _print_outcome(outcome, machine, dry_run)
    if not dry_run:
        _print_backups(outcomes, machine)
        _fetch_model()
        _print_steps(clients)
    _fail_on_refusals(outcomes)


@commands.command()
def uninstall(names: Clients = None, dry_run: DryRun = False) -> None:
    """Remove our entries from your IDEs. The vault stays."""
    from recall_vault.clients.install import catalog, wiring
    from recall_vault.clients.install.machine import Machine

    machine = Machine()
    outcomes = []
    for client in filter(wiring.is_installed, catalog.load_clients(machine, names or ())):
        outcomes.append(outcome := wiring.uninstall(client, dry_run=dry_run))
        say(client.title, bold=True)
        _print_outcome(outcome, machine, dry_run)
    if not outcomes:
        say("Nothing to remove.")
    elif not dry_run:
        _print_backups(outcomes, machine)
        say("Your memories are untouched.")
    _fail_on_refusals(outcomes)


@commands.command()
def doctor(as_json: Json = False) -> None:
    """Check the vault, the model and each IDE's server and hooks, and say how to fix what is wrong."""
    from recall_vault.clients.doctor import examine
    from recall_vault.clients.install.machine import Machine

    checks = [asdict(check) for check in examine(open_vault, Machine())]
    is_well = all(check["status"] != "problem" for check in checks)
    show({"ok": is_well, "checks": checks}, as_json, _print_checks)
    raise typer.Exit(0 if is_well else 1)


def _print_outcome(outcome: "Outcome", machine: "Machine", dry_run: bool) -> None:
    for change in outcome.changes:
        say(f"  {f'would {change.kind}' if dry_run else f'{change.kind}d'} {machine.shorten(change.path)}")
        for line in change.diff().splitlines() if dry_run else ():
            say(line, fg=_DIFF_COLOURS.get(line[:1]))
    for path, reason in outcome.refusals.items():
        say(f"  left {machine.shorten(path)} untouched: {reason}", fg="red", err=True)
    if not outcome.changes and not outcome.refusals:
        say("  up to date", dim=True)


def _print_backups(outcomes: "list[Outcome]", machine: "Machine") -> None:
    from recall_vault.clients.install.changes import backup_folder

    if any(change.before is not None for outcome in outcomes for change in outcome.changes):
        say(f"\nBackups are in {machine.shorten(backup_folder())}.")


def _fetch_model() -> None:
    say("\nPreparing the search model...", dim=True)
    try:
        with open_vault() as vault:
            vault.fetch_model()
    except VaultError as error:
        warn(f"Search is lexical until the model is there. {error}")


def _print_steps(clients: "list[Client]") -> None:
    say("\nLeft to you:", bold=True)
    for client in clients:
        for step in client.steps:
            say(f"- {client.title}: {step}")
    say("- Restart any client that is running, then check with `recall-vault doctor`.")


def _fail_on_refusals(outcomes: "list[Outcome]") -> None:
    if refused := [str(path) for outcome in outcomes for path in outcome.refusals]:
        raise VaultError(f"Could not change {', '.join(refused)}. Fix what is named above and run this again.")


def _print_checks(result: Result) -> None:
    width = max(len(check["subject"]) for check in result["checks"])
    for check in result["checks"]:
        say(f"{check['status']:<8} ", fg=_STATUS_COLOURS[check["status"]], nl=False)
        say(f"{check['subject']:<{width}}  {check['detail']}")
        if check["fix"]:
            say(f"{'':<{width + 11}}Fix: {check['fix']}", dim=True)
