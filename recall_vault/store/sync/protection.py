"""Keeping private files out of commits that the user makes by hand."""

import re
from pathlib import Path

from recall_vault.store import files, projects
from recall_vault.store.layout import GITIGNORE, SHARED, Layout
from recall_vault.store.sync import paths

_START, _END = b"# recall-vault: start\n", b"# recall-vault: end\n"
_HOOK_START = b"#!/bin/sh\n# Written by recall-vault."
# Ignore rules cannot do this: they pass over tracked files, and `sync = false` can be typed at any time.
_HOOK = (
    _HOOK_START
    + rb""" It takes what stays on this machine back out of the commit.
keep_out() {
    git --literal-pathspecs diff --cached --quiet -- "$1" && return
    # What a merge brings in came from the remote, and has to stay in the commit.
    from=$(git rev-parse --quiet --verify MERGE_HEAD)
    git --literal-pathspecs reset --quiet $from -- "$1" || exit 1
    echo "recall-vault: $1 stays on this machine" >&2
}
for settings in projects/*/project.toml shared/project.toml; do
    if grep -Eiqs '^[^#[:alnum:]]*sync["'\'' ]*=["'\'' ]*(false|no|off|0)' "$settings"; then
        keep_out "${settings%/project.toml}"
    fi
done
for private in .local journal history config.toml; do
    if [ -e "$private" ]; then keep_out "$private"; fi
done
"""
)


def private_projects(layout: Layout) -> set[str]:
    """One whose `project.toml` cannot be read counts, since it may have said so."""
    names = (*layout.project_names(), SHARED)
    return {name for name in names if not projects.readable_identity(layout, name).sync}


def protect(layout: Layout) -> None:
    """Starts no process, and leaves a hook of the user's own alone."""
    if not (folder := layout.root / ".git").is_dir():
        return
    private = (re.sub(r"([*?\[\\])", r"\\\1", paths.join(name, "")) for name in sorted(private_projects(layout)))
    rules = GITIGNORE + "".join(f"/{path}\n" for path in private)
    exclude = folder / "info" / "exclude"
    others = re.sub(b"(?s)%b.*?%b" % (_START, _END), b"", _read(exclude))
    _write(exclude, _START + rules.encode(errors="surrogateescape") + _END + others)
    hook = folder / "hooks" / "pre-commit"
    if not hook.is_symlink() and (not hook.exists() or _read(hook).startswith(_HOOK_START)):
        _write(hook, _HOOK)
        hook.chmod(0o755)


def complete_gitignore(layout: Layout) -> None:
    """A vault or a remote may bring its own. With these lines in it, a clone made by hand is safe too."""
    if (file := layout.root / ".gitignore").is_symlink():
        return
    text = _read(file)
    present = {line.strip() for line in text.splitlines()}
    missing = [line for line in GITIGNORE.encode().splitlines() if line not in present]
    if any(not line.startswith(b"#") for line in missing):
        _write(file, b"\n".join([*text.splitlines(), *missing, b""]))


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def _write(file: Path, data: bytes) -> None:
    if _read(file) != data:
        files.write_atomic(file, data)
