"""The generated halves of docs/tools.md and docs/cli.md. Run `python -m tests.docs.reference` to renew them."""

from pathlib import Path

from typer.main import get_command

from recall_vault.cli.app import app
from recall_vault.server.tools import TOOLS

ROOT = Path(__file__).parents[2]
MARK = "<!-- Generated from here on by `python -m tests.docs.reference`. -->\n"


def table(heading, rows):
    return [f"| {heading} | |", "|---|---|", *(f"| {name} | {meaning} |" for name, meaning in rows), ""] if rows else []


def tools():
    for name, tool in TOOLS.items():
        rows = []
        for key, schema in (tool.required | tool.optional).items():
            kind = " or ".join(schema.get("enum", [schema["type"]])) + ", required" * (key in tool.required)
            rows.append((f"`{key}` ({kind})", schema.get("description", "")))
        yield from (f"### `{name}`", "", tool.description.replace("<", "&lt;"), "", *table("Argument", rows))


def commands(group=None, prefix=""):
    for name, command in (group or get_command(app)).commands.items():
        rows = [
            (
                f"`{', '.join(each.opts)}`" if each.param_type_name == "option" else f"`{each.name.upper()}`",
                each.help or "",
            )
            for each in command.params
            if not each.hidden
        ]
        yield from (f"### `{prefix}{name}`", "", " ".join(command.help.split()), "", *table("Takes", rows))
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")


def pages():
    for name, lines in (("tools.md", tools()), ("cli.md", commands())):
        path = ROOT / "docs" / name
        yield path, path.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n" + "\n".join(lines)


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, encoding="utf-8")
