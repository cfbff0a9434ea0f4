"""Commands that read memories."""

import textwrap
from datetime import datetime
from typing import Annotated

import typer

from recall_vault.cli.common import Id, Json, Project, Result, open_vault, say, show, table

commands = typer.Typer()

Limit = Annotated[int, typer.Option("--limit", "-n", help="How many to show, up to 100.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", "--tags", "-t", help="Only with this tag. Repeatable.")]
Type = Annotated[str | None, typer.Option("--type", help="semantic or episodic.")]
MinPriority = Annotated[str | None, typer.Option(help="1, 2 or 3.")]
Superseded = Annotated[bool, typer.Option("--include-superseded", help="Also replaced, expired and future facts.")]
Archived = Annotated[bool, typer.Option("--include-archived", help="Also archived memories.")]
AsOf = Annotated[str | None, typer.Option(help="What was true at this time.")]
KnownAt = Annotated[str | None, typer.Option(help="What had been recorded by this time.")]

_SHOWN_FIELDS = (
    "id", "project", "type", "priority", "tags", "source", "created", "updated", "confirmed", "valid_from", "valid_to",
    "superseded_by", "archived", "reviewed", "stale", "conflict", "problems", "versions", "path",
)  # fmt: skip


@commands.command()
def recall(
    query: Annotated[list[str], typer.Argument(help="A question, keywords or an error message.")],
    limit: Limit = 5,
    project: Project = None,
    tags: Tags = None,
    kind: Type = None,
    min_priority: MinPriority = None,
    include_superseded: Superseded = False,
    include_archived: Archived = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    max_tokens: Annotated[int | None, typer.Option(help="Trim the hits to fit; 2000 by default.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each hit's ranks and factors.")] = False,
    as_json: Json = False,
) -> None:
    """Search memories."""
    with open_vault() as vault:
        result = vault.recall(
            " ".join(query), limit, max_tokens=max_tokens, explain=explain, project=project, tags=tags, type=kind,
            min_priority=min_priority, include_superseded=include_superseded, include_archived=include_archived,
            as_of=as_of, known_at=known_at,
        )  # fmt: skip
        show(result, as_json, _print_hits)


@commands.command("list")
def list_memories(
    limit: Limit = 20,
    offset: Annotated[int, typer.Option(help="How many to skip.")] = 0,
    project: Project = None,
    tags: Tags = None,
    kind: Type = None,
    min_priority: MinPriority = None,
    include_superseded: Superseded = False,
    include_archived: Archived = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    as_json: Json = False,
) -> None:
    """List memories, newest first."""
    with open_vault() as vault:
        result = vault.list_memories(
            limit, offset, project=project, tags=tags, type=kind, min_priority=min_priority,
            include_superseded=include_superseded, include_archived=include_archived, as_of=as_of, known_at=known_at,
        )  # fmt: skip
        is_filtered = any([tags, kind, min_priority, as_of, known_at])
        show(result, as_json, _print_no_match if is_filtered and not result["total"] else print_listing)


@commands.command("show")
def show_memory(memory: Id, as_json: Json = False) -> None:
    """Show one memory, with its links and replacements."""
    with open_vault() as vault:
        show(vault.read_memory(memory), as_json, _print_memory)


@commands.command()
def timeline(
    since: Annotated[str | None, typer.Option(help="A date, or like 7d.")] = None,
    until: Annotated[str | None, typer.Option(help="A date, or like 7d.")] = None,
    tag: Annotated[str | None, typer.Option("--tag", "-t", help="Only memories with this tag.")] = None,
    project: Project = None,
    limit: Limit = 30,
    as_json: Json = False,
) -> None:
    """Show what was stored, recalled, linked and forgotten."""
    with open_vault() as vault:
        result = vault.timeline(since=since, until=until, tag=tag, project=project, limit=limit)
        show(result, as_json, _print_events)


def print_listing(result: Result) -> None:
    if not result["results"]:
        say('No memories here. Store one with: recall-vault remember "..."' if not result["total"] else "No more.")
        return
    rows = ((row["id"], row["age"], row["project"], _flagged_headline(row)) for row in result["results"])
    table(("id", "age", "project", "memory"), rows)
    if "next_offset" in result:
        say(f"{result['total']:,} in all. For the next page: --offset {result['next_offset']}", dim=True)


def _print_no_match(_: Result) -> None:
    say("No memory passes these filters.")


def _print_memory(memory: Result) -> None:
    say(memory.get("title") or memory["id"], bold=True)
    say(f"\n{memory['text']}\n")
    lines = {
        key.replace("_", " "): ", ".join(value) if isinstance(value, list) else value
        for key in _SHOWN_FIELDS
        if (value := memory.get(key))
    }
    for label, value in (
        *lines.items(),
        *((link["relation"], link["id"]) for link in memory.get("links", ())),
        *(("linked from", f"{link['id']} ({link['relation']})") for link in memory.get("backlinks", ())),
        *(("file", f"{path} ({state})") for path, state in memory.get("files", {}).items()),
        *(("chain", f"{each['valid_from'][:10]}  {each['id']}  {each['text']}") for each in memory.get("chain", ())),
    ):
        say(f"{label:>13}  ", dim=True, nl=False)
        say(str(value))


def _doubts(row: Result) -> list[str]:
    return [*row.get("stale", ()), *(flag for flag in ("archived", "conflict", "edited_since") if flag in row)]


def _flagged_headline(row: Result) -> str:
    return "".join(f"[{why}] " for why in _doubts(row)) + str(row.get("title", row["text"][:100]))


def _print_hits(result: Result) -> None:
    if not result["results"]:
        say("Nothing found.")
    for hit in result["results"]:
        say(hit["id"], fg="cyan", nl=False)
        facts = [hit["match"], f"{hit['score']:.2f}", hit["project"], hit["age"]]
        say("  " + " · ".join([*facts, *(f"#{tag}" for tag in hit.get("tags", ()))]), dim=True)
        if "title" in hit:
            say(f"  {hit['title']}", bold=True)
        if hit["match"] == "weak":
            line = " ".join(hit["text"].split())
            say(f"  {line[:240]}{'…' * (len(line) > 240)}", dim=True)
        else:
            say(textwrap.indent(hit["text"], "  "))
        for link in hit.get("links", ()):
            say(f"  {link['relation']} {link['id']}", dim=True)
        if doubts := _doubts(hit):
            say(f"  ! {'; '.join(doubts)}", fg="yellow")
        for group, numbers in hit.get("explain", {}).items():
            say(f"  {group + ':':9}" + ", ".join(f"{name} {number}" for name, number in numbers.items()), dim=True)
        say()


def _print_events(result: Result) -> None:
    rows = [
        (
            f"{datetime.fromisoformat(event['ts']).astimezone():%Y-%m-%d %H:%M}",
            event["event"],
            event.get("ids", [""])[0],
            event.get("text", ""),
        )
        for event in result["events"]
    ]
    if rows:
        table(("when", "event", "id", "text"), rows)
    else:
        say("Nothing happened in that time.")
