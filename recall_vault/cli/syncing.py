"""The `sync` command."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated

import typer

from recall_vault.cli.common import Json, Result, open_vault, say, show, warn
from recall_vault.errors import VaultError

commands = typer.Typer()

_MOST_LISTED = 20


@commands.command()
def sync(
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="The git repository to sync with. Needed once.")
    ] = None,
    status: Annotated[bool, typer.Option("--status", help="Show what is waiting, and change nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Merge other machines' changes and send this one's, through git."""
    if status and remote is not None:
        raise VaultError("--status changes nothing and --remote sets the vault up. Choose one.")
    with open_vault() as vault:
        if status:
            show(vault.sync_status(), as_json, _print_status)
        else:
            show(vault.sync(remote), as_json, _print_synced)


def _print_synced(result: Result) -> None:
    say(f"{result['status'].capitalize()} with {result['remote']}.", fg="green")
    for label in ("received", "sent"):
        if result[label]:
            kinds = Counter(each["change"] for each in result[label])
            say(f"{label.capitalize()}: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}.")
    for old, new in result.get("renamed", {}).items():
        say(f"The project {old} is now called {new}.")
    _list([f"Kept {path}: one machine deleted it, another edited it." for path in result.get("undeleted", ())])
    if "conflicts" in result:
        warn("Two machines disagreed, and both versions are kept. Settle it with `recall-vault review`:")
        _list([f"  {path}" for path in result["conflicts"]], warn)
    _print_left_out(result)


def _print_status(result: Result) -> None:
    if result["status"] == "up to date":
        say(f"Up to date with {result['remote']}.", fg="green")
    for key, label in (("to_send", "To send to"), ("to_receive", "To receive from")):
        if result[key]:
            say(f"{label} {result['remote']}:", bold=True)
            _list([f"  {each['change']:<8} {each['file']}" for each in result[key]])
    blocked = result.get("blocked", ())
    _list([f"Stops the sync: {each['file']}:{each['line']}: {each['problem']}" for each in blocked], warn)
    _print_left_out(result)


def _print_left_out(result: Result) -> None:
    _list([f"Skipped {each['file']}: {each['problem']}." for each in result.get("skipped", ())], warn)
    if "not_synced" in result:
        say(f"Kept on this machine by project.toml: {', '.join(result['not_synced'])}.", dim=True)


def _list(lines: list[str], tell: Callable[[str], None] = say) -> None:
    for line in lines[:_MOST_LISTED]:
        tell(line)
    if len(lines) > _MOST_LISTED:
        tell(f"  and {len(lines) - _MOST_LISTED:,} more; --json lists all")
