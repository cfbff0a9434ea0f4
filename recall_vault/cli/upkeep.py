"""Commands about the vault as a whole."""

from typing import Annotated

import typer

from recall_vault.cli.common import Json, Project, Result, counted, open_vault, progress_bar, say, show, table, warn

commands = typer.Typer()
projects = typer.Typer(help="List, rename or merge projects.")
commands.add_typer(projects, name="projects")


@commands.command()
def stats(project: Project = "*", as_json: Json = False) -> None:
    """Count memories by state, project, type and tag."""
    with open_vault() as vault:
        show(vault.stats(project), as_json, _print_stats)


@commands.command()
def index(as_json: Json = False) -> None:
    """Bring the search cache up to date, downloading the model if needed."""
    with open_vault() as vault:
        with progress_bar("Indexing") as progress:
            result = vault.index(progress)
        show(result, as_json, _print_indexed)


@projects.callback(invoke_without_command=True)
def _projects(context: typer.Context, as_json: Json = False) -> None:
    if not context.invoked_subcommand:
        list_projects(as_json)


@projects.command("list")
def list_projects(as_json: Json = False) -> None:
    """List projects."""
    with open_vault() as vault:
        show(vault.projects(), as_json, _print_projects)


@projects.command()
def rename(
    old: Annotated[str, typer.Argument(help="Its name now.")],
    new: Annotated[str, typer.Argument(help="Its new name.")],
    as_json: Json = False,
) -> None:
    """Rename a project. Its repository still finds it."""
    with open_vault() as vault:
        result = vault.rename_project(old, new)
        show(result, as_json, lambda done: say(f"Renamed {done['was']} to {done['project']}."))


@projects.command()
def merge(
    source: Annotated[str, typer.Argument(help="The project that ends.")],
    target: Annotated[str, typer.Argument(help="The project that gets its memories.")],
    as_json: Json = False,
) -> None:
    """Move all memories of one project into another."""
    with open_vault() as vault:
        result = vault.merge_projects(source, target)
        show(result, as_json, lambda done: say(f"Moved {counted(done['moved'])} into {done['project']}."))


def _print_stats(result: Result) -> None:
    say(result["vault"], bold=True)
    for group in ("counts", "projects", "types", "tags"):
        counts = (f"{name.replace('_', ' ')} {count:,}" for name, count in result[group].items())
        say(f"{group:>8}  {', '.join(counts) or 'none'}")


def _print_indexed(result: Result) -> None:
    embedded = counted(result["embedded"], "passage", "passages")
    say(f"{counted(result['memories'])} indexed; {embedded} embedded (model: {result['model']}).")
    for skipped in result.get("skipped", ()):
        warn(f"Skipped {skipped['file']}: {skipped['problem']}")


def _print_projects(result: Result) -> None:
    rows = (
        (
            row["name"] + " (here)" * row.get("current", False),
            f"{row['memories']:,}",
            row.get("updated", "")[:10],
            ", ".join(row.get("remotes", ())) + " (not synced)" * (not row["sync"]),
        )
        for row in result["results"]
    )
    table(("project", "memories", "updated", "repository"), rows)
