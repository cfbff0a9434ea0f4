"""Running the system's git."""

import os
import subprocess
from pathlib import Path

# Set inside git's own hooks; they would point every command at that repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def program() -> str:
    """Given a bare name, Windows would first try a `git.exe` in the working folder, which is someone's repository."""
    if os.name != "nt":
        return "git"
    found = (os.path.join(folder.strip('"'), "git.exe") for folder in os.get_exec_path())
    if path := next((path for path in found if os.path.isabs(path) and os.path.isfile(path)), None):
        return path
    raise FileNotFoundError("git.exe")


def environment() -> dict[str, str]:
    """Also without GIT_LITERAL_PATHSPECS and its kin, which change what a path means."""
    inherited = os.environ.items()
    return {name: value for name, value in inherited if name not in _REDIRECTIONS and not name.endswith("_PATHSPECS")}


def ask(folder: Path, *arguments: str) -> str:
    """What git prints, or "" if it fails or is not installed."""
    try:
        done = subprocess.run(
            [program(), "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment(),
            timeout=20,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else ""
