"""Commands that change memories."""

import sys
from typing import Annotated

import typer

from recall_vault.cli.common import WORDS_ONLY, Id, Json, Result, open_vault, say, show, table
from recall_vault.errors import VaultError

commands = typer.Typer()


@commands.command()
def remember(
    content: Annotated[
        list[str] | None, typer.Argument(help="The fact. Without it, or with -, read from stdin.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="A short name for it.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", "--tags", "-t", help="Repeatable, or a, b.")] = None,
    priority: Annotated[str | None, typer.Option(help="1 low, 2 normal, 3 hard-won.")] = None,
    kind: Annotated[str | None, typer.Option("--type", help="semantic (default) or episodic.")] = None,
    project: Annotated[str | None, typer.Option("--project", "-p", help='A project\'s name, or "shared".')] = None,
    source: Annotated[str | None, typer.Option(help="Where it came from.")] = None,
    replaces: Annotated[list[str] | None, typer.Option(help="The id of a memory that it makes outdated.")] = None,
    valid_from: Annotated[str | None, typer.Option(help="When it became or becomes true.")] = None,
    files: Annotated[list[str] | None, typer.Option("--file", "--files", help="A path that it is about.")] = None,
    link_to: Annotated[list[str] | None, typer.Option(help="The id of a memory to link to.")] = None,
    relation: Annotated[str | None, typer.Option(help="related (default), fixes, caused-by or depends-on.")] = None,
    as_json: Json = False,
) -> None:
    """Store a memory."""
    text = _from_stdin() if not content or content == ["-"] else " ".join(content)
    with open_vault(WORDS_ONLY) as vault:
        result = vault.remember(
            text, title=title, tags=tags, priority=priority, type=kind, project=project, source=source,
            replaces=replaces, valid_from=valid_from, files=files, link_to=link_to, relation=relation,
        )  # fmt: skip
        show(result, as_json, _print_remembered)


@commands.command()
def edit(memory: Id, as_json: Json = False) -> None:
    """Open a memory in $VISUAL or $EDITOR."""
    from recall_vault.cli.editor import edit_memory

    with open_vault() as vault:
        show(edit_memory(vault, memory), as_json, _print_status)


@commands.command()
def forget(
    memory: Id,
    permanent: Annotated[bool, typer.Option("--permanent", help="Also erase its versions and traces.")] = False,
    archive: Annotated[bool, typer.Option("--archive", help="Keep it, but leave it out of searches.")] = False,
    as_json: Json = False,
) -> None:
    """Delete a memory. `restore` brings it back."""
    if permanent and archive:
        raise VaultError("--permanent erases a memory and --archive keeps it. Choose one.")
    with open_vault() as vault:
        result = vault.archive_memory(memory) if archive else vault.delete_memory(memory, permanent)
        show(result, as_json, _print_status)


@commands.command()
def restore(
    memory: Annotated[str | None, typer.Argument(metavar="[ID]", help="Without it, list the deleted memories.")] = None,
    version: Annotated[int | None, typer.Option(help="Which earlier version; the latest by default.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List its earlier versions.")] = False,
    as_json: Json = False,
) -> None:
    """Bring back a deleted or archived memory, or an earlier version."""
    if memory is None and version is not None:
        raise VaultError("--version needs the memory's ID. `recall-vault restore ID --list` shows its versions.")
    with open_vault() as vault:
        if listing or memory is None:
            show(vault.versions(memory), as_json, _print_versions)
        else:
            show(vault.restore(memory, version), as_json, _print_status)


def _from_stdin() -> str:
    from recall_vault.notes import limits

    if sys.stdin.isatty():
        say("Type the memory, then press Ctrl-D (Ctrl-Z and Enter on Windows).", err=True)
    data = sys.stdin.buffer.read(limits.NOTE_BYTES + 1)
    if len(data) > limits.NOTE_BYTES:
        raise VaultError("The input is over the limit of 2 MB. Split it into smaller notes.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise VaultError("The input is not UTF-8. Convert it first.") from None


def _print_remembered(result: Result) -> None:
    say(f"{result['status'].capitalize()} {result['id']} in {result['project']}.", fg="green")
    for old in result.get("replaced", ()):
        say(f"It replaces {old}.")
    for similar in result["similar"]:
        say(f"Similar to {similar['id']}: {similar['text']}", dim=True)


def _print_status(result: Result) -> None:
    say(f"{result['status'].capitalize()} {result['id']}.", fg="green")
    if "undo" in result:
        say(f"To undo: {result['undo']}", dim=True)
    if "copies_may_remain" in result:
        say(f"Copies may remain in: {result['copies_may_remain']}.")


def _print_versions(result: Result) -> None:
    rows = [(row.get("version", row["id"]), row["saved"][:16], row["reason"], row["text"]) for row in result["results"]]
    if rows:
        table(("restore", "kept (UTC)", "before it was", "text"), rows)
    else:
        say("There is nothing to restore.")
