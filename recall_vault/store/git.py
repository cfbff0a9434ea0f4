"""Running the system's git."""

import os
import subprocess
from pathlib import Path

# Set inside git's own hooks; they would point every command at that repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}


def ask(folder: Path, *arguments: str) -> str:
    """What git prints, or "" if it fails or is not installed."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment(),
            timeout=20,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else ""
