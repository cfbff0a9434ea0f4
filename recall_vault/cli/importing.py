"""Commands that bring memories in and take them out."""

import os
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recall_vault.cli.common import Json, Result, counted, json_text, open_vault, progress_bar, say, show, table, warn
from recall_vault.errors import VaultError

if TYPE_CHECKING:
    from recall_vault.vault.api import Vault

commands = typer.Typer()

_STATUSES = {
    "created": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "ended": "ended (gone from their file)",
    "edited": "kept as you edited them",
    "deleted": "left deleted",
}


@commands.command("import")
def import_(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Default: docs/ and .trae/documents/."),
    ] = None,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help='Put everything in this project, or in "shared".')
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen; write nothing.")] = False,
    discover: Annotated[
        bool, typer.Option("--discover", help="List what this machine holds, and offer to import it.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --discover, take what it suggests.")] = False,
    as_json: Json = False,
) -> None:
    """Import Markdown, rules files, transcripts, other tools' memories, or an export."""
    if discover and paths:
        raise VaultError("--discover finds the paths itself. Leave out one or the other.")
    with open_vault() as vault:
        if discover:
            _discover(vault, project, dry_run=dry_run, yes=yes, as_json=as_json)
            return
        result = _import(vault, paths, project, dry_run)
    show(result, as_json, _print_report)
    if not result["memories"] and (result["skipped"] or result["warnings"]):
        raise typer.Exit(1)


@commands.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="Where to write. Default: standard output.")] = None,
    _always_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Write the whole vault as JSON, which `import` reads back."""
    with open_vault() as vault:
        result = vault.export()
    if file is None or str(file) == "-":
        print(json_text(result))
    else:
        _write_export(file, json_text(result))
        say(f"Exported {counted(sum(len(project['notes']) for project in result['projects']))} to {file}.")
    show(result, False, _print_skipped)


def _write_export(file: Path, text: str) -> None:
    """It replaces only an earlier export."""
    from recall_vault.importers.export_file import starts_an_export
    from recall_vault.store import files

    os.umask(0o077)  # as private as the vault
    try:
        if file.is_file():
            with file.open("rb") as opened:
                if (start := opened.read(1000)) and not starts_an_export(start):
                    raise VaultError(f"{file} exists and is not an export. Choose another file.")
        elif file.exists():
            raise VaultError(f"{file} is not a file. Name one, such as vault.json.")
        files.write_atomic(Path(os.path.realpath(file)), f"{text}\n".encode())
    except OSError as error:
        raise VaultError(f"{file}: {error.strerror}. Choose another file.") from None


def _import(vault: "Vault", paths: list[str] | None, project: str | None, dry_run: bool) -> Result:
    with progress_bar("Importing") as progress:
        return vault.import_paths(paths, project=project, dry_run=dry_run, progress=progress)


def _discover(vault: "Vault", project: str | None, *, dry_run: bool, yes: bool, as_json: bool) -> None:
    found = vault.discover()
    may_ask = sys.stdin.isatty() and not (as_json or yes or dry_run)
    if not as_json:
        _print_findings(found["results"])
    for each in found["results"]:
        if may_ask:
            is_wanted = typer.confirm(f"\nImport: {each['name']}?", default=each["suggested"])
        else:
            is_wanted = (yes or dry_run) and each["suggested"]
        if is_wanted:
            each["imported"] = _import(vault, each["paths"], project or each["project"], dry_run)
            if not as_json:
                say("" if may_ask else f"\n{each['name']}\n", bold=True, nl=False)
                show(each["imported"], False, _print_report)
    if as_json:
        print(json_text(found))
    elif found["results"] and not (may_ask or yes or dry_run):
        say("\nAdd --yes to import what is suggested.")


def _print_findings(findings: list[Result]) -> None:
    from recall_vault.importers.sources import from_home

    if not findings:
        say("Found nothing to import. Name a folder: recall-vault import PATH")
        return
    rows = (
        (
            each["name"],
            f"{each['files']:,}",
            each["project"] or "their own",
            "yes" if each["suggested"] else "no",
            from_home(Path(each["paths"][0])) + " and more" * (len(each["paths"]) > 1),
        )
        for each in findings
    )
    table(("found", "files", "project", "suggested", "where"), rows)


def _print_report(result: Result) -> None:
    is_dry = result.get("dry_run", False)
    for row in result["memories"]:
        if row["status"] in ("edited", "ended") or (is_dry and row["status"] != "unchanged"):
            say(f"{row['status']:<8} {row['file']}  {row.get('id', '')}", dim=True)
    _print_skipped(result)
    for row in result["warnings"]:
        warn(f"{row['file']}: {row['problem']}")
    counts = [f"{result[status]:,} {words}" for status, words in _STATUSES.items() if result.get(status)]
    counts += [f"{len(result['skipped']):,} skipped"] * bool(result["skipped"])
    homes = Counter(row["project"] for row in result["memories"])
    into = f"into {', '.join(name for name, _ in homes.most_common())}" if homes else "nothing"
    say(f"{'Would import' if is_dry else 'Imported'} {into}{': ' * bool(counts)}{', '.join(counts)}.")


def _print_skipped(result: Result) -> None:
    by_reason: dict[str, list[str]] = {}
    for row in result.get("skipped", ()):
        by_reason.setdefault(row["reason"], []).append(row["file"])
    for reason, names in by_reason.items():
        warn("\n  ".join([f"Skipped: {reason}", *names]))
