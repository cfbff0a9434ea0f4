"""What the commands share: options, opening the vault, and printing a result as JSON or for a person."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from recall_vault.vault.api import Vault

Result = dict[str, Any]


def _complete_id(incomplete: str) -> list[str]:
    with open_vault() as vault:
        return vault.ids_starting(incomplete)[:200]


Json = Annotated[bool, typer.Option("--json", help="Print JSON, in the tool's shape.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or the start of one.", autocompletion=_complete_id)]
Project = Annotated[
    str | None, typer.Option("--project", "-p", help='A project\'s name, "shared", or "*" to read all.')
]

WORDS_ONLY = ("bm25",)  # for `open_vault`: loading the model would double a command's time
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def open_vault(channels: Collection[str] | None = None) -> "Vault":
    from recall_vault.search.channels import ALL_CHANNELS
    from recall_vault.vault.api import Vault

    return Vault(channels=channels or ALL_CHANNELS, session=f"cli-{os.urandom(4).hex()}")


def show(result: Result, as_json: bool, for_people: Callable[[Result], None]) -> None:
    if as_json:
        print(json_text(result))
        return
    for_people(result)
    if result.get("redacted"):
        warn(f"Secrets removed: {', '.join(result['redacted'])}.")
    if result.get("notice"):
        warn(result["notice"])


def json_text(result: Result) -> str:
    return json.dumps(result, ensure_ascii=False, indent=2)


def say(text: str = "", **style: Any) -> None:
    """Notes are text: escape sequences in them must not reach the terminal."""
    typer.secho(printable(text), **style)


def warn(text: str) -> None:
    say(text, fg="yellow", err=True)


def printable(text: object) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", str(text))


def counted(number: int, one: str = "memory", many: str = "memories") -> str:
    return f"{number:,} {one if number == 1 else many}"


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """One line a row. In a terminal too narrow for that, the last column goes beneath the others."""
    from rich.cells import cell_len, set_cell_size  # a Chinese character takes two columns

    lines = [list(headings), *([" ".join(printable(cell).split()) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)]
    room = shutil.get_terminal_size().columns - sum(widths[:-1]) if sys.stdout.isatty() else widths[-1]
    is_stacked = room < min(widths[-1], 50)
    for at, (*cells, last) in enumerate(lines):
        first = "".join(map(set_cell_size, cells, widths))
        if not is_stacked:
            say(
                (first + (last if cell_len(last) <= room else set_cell_size(last, room - 1) + "…")).rstrip(),
                dim=at == 0,
            )
        elif at:
            say(first.rstrip(), dim=True)
            say(f"  {last}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). Shown on stderr, and only at a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
