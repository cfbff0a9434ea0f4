"""Editing a memory in the user's editor."""

import os
import shlex
import subprocess
from pathlib import Path

from recall_vault.cli.common import Result
from recall_vault.errors import VaultError
from recall_vault.notes.reading import decode
from recall_vault.store import files
from recall_vault.vault.api import Vault


def edit_memory(vault: Vault, memory: str) -> Result:
    """The editor works on a copy, which stays if an edit cannot be saved."""
    copy = vault.working_copy(memory)

    def in_editor(text: str) -> str:
        files.write_atomic(copy, text.encode(), durable=False)
        try:
            _run_editor(copy)
            return decode(copy.read_bytes())
        finally:
            if copy.exists() and copy.read_bytes() == text.encode():  # nothing was typed that could be lost
                files.remove(copy, durable=False)

    try:
        result = vault.edit_file(memory, in_editor)
    except VaultError as error:
        raise VaultError(f"{error} Your text is in {copy}." if copy.exists() else str(error)) from None
    files.remove(copy, durable=False)
    return result


def _run_editor(file: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    # Through the shell, as git does it: the variable may hold options, and on Windows names a .cmd file.
    quoted = f'"{file}"' if os.name == "nt" else shlex.quote(str(file))
    if status := subprocess.call(f"{editor} {quoted}", shell=True):
        raise VaultError(f"The editor {editor!r} ended with status {status}, so nothing was saved. Check $EDITOR.")
