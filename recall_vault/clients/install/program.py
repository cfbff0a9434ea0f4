"""Finding a `recall-vault` executable that will still be there tomorrow."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from recall_vault.clients.install.launch import NAME
from recall_vault.errors import VaultError

_SCRIPT = f"{NAME}.exe" if os.name == "nt" else NAME


def is_temporary() -> bool:
    """Whether this environment lives in a cache, as those of `uvx` and `pipx run` do."""
    return any(
        # A virtual environment carries the tag too, so the environment's own folder does not count.
        (folder / "CACHEDIR.TAG").exists()
        for folder in Path(sys.prefix).resolve().parents
    )


def lasting_program() -> Path:
    """This environment's executable or, from a cache, the one that `install_lastingly` makes."""
    scripts = Path(sysconfig.get_path("scripts"))
    if is_temporary():
        return Path(_uv("tool", "dir").strip()) / NAME / scripts.name / _SCRIPT
    for folder in (scripts, Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))):
        if (folder / _SCRIPT).exists():
            return folder / _SCRIPT
    raise VaultError(f"There is no {_SCRIPT} in {scripts}. Install the package with `uv tool install` or pip.")


def install_lastingly() -> None:
    """Install this package, from the source that it came from, outside uv's cache."""
    _uv(
        "tool",
        "install",
        f"--python={sys.version_info.major}.{sys.version_info.minor}",
        f"--upgrade-package={NAME}",
        "--compile-bytecode",  # Hooks start a new process for every event.
        "--link-mode=hardlink",  # Symbolic links, if the user prefers them, would lead into the cache.
        source(),
    )


def source() -> str:
    package = metadata.distribution(NAME)
    return requirement(package.version, package.read_text("direct_url.json"))


def requirement(version: str, direct_url: str | None) -> str:
    """The requirement that an installer recorded in `direct_url.json` (PEP 610)."""
    if direct_url is None:
        return f"{NAME}=={version}"
    origin = json.loads(direct_url)
    url = origin["url"]
    if repository := origin.get("vcs_info"):
        revision = repository.get("requested_revision")
        url = f"{repository['vcs']}+{url}" + (f"@{revision}" if revision else "")
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"{NAME} @ {url}"


def _uv(*arguments: str) -> str:
    uv = os.environ.get("UV") or shutil.which("uv")
    advice = f"Install it for good, for example with `uv tool install '{source()}'`, and run this again."
    if not uv:
        raise VaultError(f"{NAME} is running from a cache that may be cleaned. {advice}")
    done = subprocess.run([uv, "--color=never", *arguments], capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise VaultError(f"`uv {' '.join(arguments[:2])}` failed:\n{done.stderr.strip()}\n{advice}")
    return done.stdout
