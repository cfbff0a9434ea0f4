"""The command line's entry: global options, the overview, and errors as messages."""

import io
import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from recall_vault.cli import dashboard, finding, importing, reviewing, sessions, setup, storing, syncing, upkeep
from recall_vault.cli.common import open_vault, say
from recall_vault.errors import VaultError
from recall_vault.version import __version__

app = typer.Typer(
    help="Long-term memory for coding agents. With no command, and not at a terminal, it serves MCP.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "terminal_width": max(min(shutil.get_terminal_size((120, 0)).columns, 120), 60),
    },
)
for module in (setup, storing, finding, reviewing, dashboard, sessions, syncing, importing, upkeep):
    app.add_typer(module.commands)
app.add_typer(for_ides := typer.Typer())  # last in the help, since people do not type them


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    vault: Annotated[Path | None, typer.Option(help="The vault's folder, instead of ~/.recall-vault.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if vault:
        os.environ["RECALL_VAULT_DIR"] = str(vault.expanduser().absolute())
    if version:
        say(f"recall-vault {__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        (_overview if sys.stdin.isatty() else serve)()


@for_ides.command()
def serve() -> None:
    """Serve MCP on stdin and stdout."""
    from recall_vault.server import app as server

    server.serve()


@for_ides.command()
def hook(client: Annotated[str, typer.Option(help="The IDE that fires it.")]) -> None:
    """Handle an IDE's hook event, given on stdin."""
    from recall_vault.clients.hooks import runner

    runner.main(["--client", client])


def _overview() -> None:
    with open_vault() as vault:
        say(f"recall-vault {__version__}", bold=True, nl=False)
        say(f"  {vault.layout.root}  project: {vault.project or 'none here'}\n", dim=True)
        finding.print_listing(vault.list_memories(5))
    say("\nrecall-vault install-skills   connect your IDEs")
    say("recall-vault recall QUESTION  search")
    say("recall-vault ui --open        see what your agents know")
    say("recall-vault --help           all commands")


def run(arguments: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would otherwise be cp1252
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(arguments, prog_name="recall-vault")
    except VaultError as error:
        say(f"Error: {error}", fg="red", err=True)
        sys.exit(1)
