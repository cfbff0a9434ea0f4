"""The `review` command."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from recall_vault.cli.common import WORDS_ONLY, Json, Project, Result, open_vault, say, show, table, warn
from recall_vault.errors import VaultError

if TYPE_CHECKING:
    from recall_vault.vault.api import Vault

commands = typer.Typer()

_CHOICES = ("keep", "edit", "archive", "delete", "skip", "quit")
_PROMPT = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in _CHOICES) + "? "
_SHOWN_CHARS = 4000


@commands.command()
def review(
    project: Project = None,
    only: Annotated[str | None, typer.Option(help="conflict, stale or unreviewed.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List them, and ask nothing.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many to list.")] = 50,
    offset: Annotated[int, typer.Option(min=0, help="How many to pass over.")] = 0,
    as_json: Json = False,
) -> None:
    """Go through memories that are in conflict, stale or unreviewed."""
    with open_vault(WORDS_ONLY) as vault:
        if listing or as_json:
            show(vault.review(project=project, only=only, limit=limit, offset=offset), as_json, _print_queue)
        else:
            _walk(vault, project, only, offset)


def _walk(vault: "Vault", project: str | None, only: str | None, offset: int) -> None:
    """Asks anew at each step: settling one note can change the next, and agents go on writing."""
    done: Counter[str] = Counter()
    passed = offset
    while (queue := vault.review(project=project, only=only, limit=1, offset=passed))["results"]:
        memory = queue["results"][0]
        _print_memory(memory, left=queue["total"] - passed)
        if (choice := _ask()) == "quit":
            break
        if choice == "skip":
            passed += 1
            continue
        try:
            result = _settle(vault, f"{memory['project']}/{memory['id']}", choice)
        except VaultError as error:
            warn(str(error))
            continue
        show(result, False, _print_outcome)
        done[result["status"]] += 1
    outcomes = [f"{count} {status}" for status, count in done.items() if status != "unchanged"]
    left = f"{queue['total']:,} left to review" if queue["total"] else "nothing to review"
    say("\n" * bool(done or queue["total"]) + f"{', '.join([*outcomes, left]).capitalize()}.")
    if "notice" in queue:
        warn(queue["notice"])


def _settle(vault: "Vault", memory: str, choice: str) -> Result:
    if choice == "keep":
        return vault.mark_reviewed(memory)
    if choice == "archive":
        return vault.archive_memory(memory)
    if choice == "delete":
        return vault.delete_memory(memory)
    from recall_vault.cli.editor import edit_memory

    if (result := edit_memory(vault, memory))["status"] != "unchanged":
        vault.mark_reviewed(memory)
    return result


def _ask() -> str:
    while True:
        say(_PROMPT, bold=True, nl=False)
        line = sys.stdin.readline()
        if not line or not sys.stdin.isatty():
            say()
        answer = line.strip().lower() or ("skip" if line else "quit")
        if choice := next((each for each in _CHOICES if each.startswith(answer)), None):
            return choice


def _print_memory(memory: Result, left: int) -> None:
    say(f"\n{memory['id']}", fg="cyan", nl=False)
    say(f"  {memory['project']} · {memory['age']} old · {left:,} to go", dim=True)
    for kind, why in memory["reasons"].items():
        say(f"{kind}: {why}", fg="red" if kind == "conflict" else "yellow")
    say(_authorship(memory["written"]), dim=True)
    if "title" in memory:
        say(f"\n  {memory['title']}", bold=True)
    say("\n" + "".join(f"  {line}\n" for line in memory["text"][:_SHOWN_CHARS].splitlines()))
    if (unseen := len(memory["text"]) - _SHOWN_CHARS) > 0:
        warn(f"{unseen:,} more characters are not shown. `edit` opens the whole note.")
    # A clash can be in a field alone.
    for key in ("tags", "priority", "valid_from", "valid_to", "superseded_by"):
        if value := memory.get(key):
            say(f"  {key}: {', '.join(value) if isinstance(value, list) else value}", dim=True)


def _authorship(written: Result) -> str:
    facts = []
    if "by" in written:
        where = f" in conversation {written['conversation']}" if "conversation" in written else ""
        facts.append(f"written here by {written['by']}{where} on {written['at'][:10]}")
    if commit := written.get("commit"):
        where = f" from {commit['machine']}" if "machine" in commit else ""
        facts.append(f"committed by {commit['author']}{where} on {commit['at'][:10]}")
    if not facts and "origin" not in written:
        facts.append("no tool call wrote it here: probably saved by hand")
    return "; ".join([*facts, *(f"{key}: {written[key]}" for key in ("source", "origin") if key in written)])


def _print_outcome(result: Result) -> None:
    undo = f" To undo: {result['undo']}" if "undo" in result else ""
    say(f"{result['status'].capitalize()}.{undo}", fg="green")


def _print_queue(result: Result) -> None:
    if not result["total"]:
        say("Nothing to review.")
        return
    rows = (
        (row["id"], row["project"], ", ".join(row["reasons"]), row.get("title", row["text"][:100]))
        for row in result["results"]
    )
    table(("id", "project", "why", "text"), rows)
    say(", ".join(f"{count:,} {kind}" for kind, count in result["counts"].items() if count), dim=True)
