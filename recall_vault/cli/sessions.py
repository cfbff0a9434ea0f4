"""Commands about conversations: their summaries and logs."""

from typing import Annotated

import typer

from recall_vault.cli.common import WORDS_ONLY, Json, Result, open_vault, say, show, warn

commands = typer.Typer()

OneProject = Annotated[str | None, typer.Option("--project", "-p", help="A project's name.")]


@commands.command()
def save(as_json: Json = False) -> None:
    """Summarise this project's latest conversation now, and print the summary."""
    with open_vault(WORDS_ONLY) as vault:
        show(vault.save_context(), as_json, _print_saved)


@commands.command()
def context(project: OneProject = None, as_json: Json = False) -> None:
    """Print the summary of the latest conversation."""
    with open_vault(WORDS_ONLY) as vault:
        show(vault.context(project), as_json, _print_summary)


@commands.command()
def log(
    lines: Annotated[int, typer.Option("--lines", "-n", help="How many lines.")] = 40,
    project: OneProject = None,
    as_json: Json = False,
) -> None:
    """Print the end of the latest conversation's log."""
    with open_vault(WORDS_ONLY) as vault:
        show(vault.session_log(lines, project), as_json, _print_log)


def _print_saved(result: Result) -> None:
    if result["status"] in ("edited", "deleted"):
        warn(f"You {result['status']} this conversation's summary, so it was not written again.")
    if "text" in result:
        _print_summary(result)


def _print_summary(result: Result) -> None:
    if result["text"]:
        say(result["title"] or result["id"], bold=True)
        say(f"{result['id']}, {result['age']} ago\n", dim=True)
        say(result["text"])
    elif "notice" not in result:
        say(f"No conversation in {result['project']} has a summary yet. `recall-vault save` writes one.")


def _print_log(result: Result) -> None:
    if result["text"]:
        say(f"{result['path']}\n", dim=True)
        say(result["text"])
    elif "notice" not in result:
        say("No conversation has been logged here. `recall-vault doctor` shows whether hooks fire.")
