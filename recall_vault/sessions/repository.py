"""The state that a conversation left its repository in."""

from pathlib import Path

from recall_vault.store import git

_FILES_LISTED = 15


def git_section(root: Path) -> str:
    """`git diff --stat` and recent commits as a section of the summary; empty outside git."""
    stat = ["--stat=100", f"--stat-count={_FILES_LISTED}", "--no-color", "--no-ext-diff", "--no-textconv"]
    # Refreshing the index would take its lock from under the user's own git commands.
    quietly = ["-c", "diff.autoRefreshIndex=false", "-c", "core.quotePath=false"]
    log = ["log", "-5", "--no-show-signature", "--format=%h %<(100,trunc)%s"]
    parts = {
        "Uncommitted changes": git.ask(root, *quietly, "diff", *stat, "HEAD", "--"),
        "Recent commits": git.ask(root, *log),
    }
    blocks = [f"{title}:\n\n{_indented(output)}" for title, output in parts.items() if output]
    return "\n\n".join(["## Git", *blocks]) if blocks else ""


def _indented(output: str) -> str:
    return "\n".join(f"    {line.strip()}" for line in output.splitlines())
