"""`output_dir`: copies of the log and the latest summary, kept inside the repository and out of its git.

The setting and the folder's contents may come from a stranger's repository. So nothing is written outside
the repository, through a link, over someone else's file, or where git would commit it.
"""

import os
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.store import files, git

_HISTORY, _CONTEXT = "history.md", "context.md"
HEADER = b"<!-- Written by recall-vault, and ignored by git. -->\n"
_IGNORED = (_HISTORY, _CONTEXT, ".capture-paused")


def append_history(root: Path, output_dir: str, entries: str) -> None:
    path = _safe_path(root, output_dir, _HISTORY)
    files.append(path, (b"" if path.exists() else HEADER) + entries.encode(errors="replace"))


def write_context(root: Path, output_dir: str, summary: str) -> None:
    path = _safe_path(root, output_dir, _CONTEXT)
    files.write_atomic(path, HEADER + f"\n{summary}\n".encode(errors="replace"), durable=False)


def _safe_path(root: Path, output_dir: str, name: str) -> Path:
    root = Path(os.path.realpath(root))
    folder = Path(os.path.realpath(root / output_dir))
    if not folder.is_relative_to(root) or any(_is_git_folder(part) for part in folder.relative_to(root).parts):
        raise VaultError(f"output_dir {output_dir!r} is not a folder inside {root}. Use one such as .recall.")
    path, ignore = folder / name, folder / ".gitignore"
    if path.is_symlink() or ignore.is_symlink() or (path.exists() and not _is_ours(path)):
        raise VaultError(f"{path} is in the way of output_dir, or a link is. Move it or choose another folder.")
    if git.ask(root, "ls-files", "--", f":(literal){path.relative_to(root).as_posix()}"):
        raise VaultError(f"{path} is tracked by git, so conversations would be committed. Untrack it.")
    files.make_folder(folder, durable=False)
    # Last in the innermost ignore file, where no other rule can undo them.
    rules = "".join(f"/{each}\n" for each in _IGNORED).encode()
    if not ignore.exists():
        files.append(ignore, b"/.gitignore\n" + rules)
    elif not ignore.read_bytes().replace(b"\r\n", b"\n").endswith(b"\n" + rules):
        files.append(ignore, b"\n" + rules)
    return path


def _is_git_folder(name: str) -> bool:
    return name.lower().rstrip(". ") in (".git", "git~1")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(len(HEADER) - 1)
    return HEADER.startswith(start)  # also when the user has emptied it
