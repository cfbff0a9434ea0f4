"""An install made through `uvx` outlives uv's cache. This one needs the package index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SOURCES = ("recall_vault", "hooks", "installers", "pyproject.toml", "README.md", "LICENSE")
# How this machine reaches its package index.
NETWORK = ("UV_INDEX", "UV_DEFAULT_INDEX", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@pytest.mark.skipif(
    os.environ.get("RECALL_VAULT_REQUIRE_ALL") != "1",
    reason="downloads every dependency; set RECALL_VAULT_REQUIRE_ALL=1 to run it",
)
def test_the_configured_command_works_after_the_cache_is_cleaned(tmp_path):
    home, source = tmp_path / "Ada Lovelace", tmp_path / "the source"
    home.mkdir()
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, source / name)
    clean = {name: value for name, value in os.environ.items() if name.upper().startswith(NETWORK)}
    clean |= {"HOME": home, "PATH": os.environ["PATH"], "RECALL_VAULT_EMBEDDINGS": "none"}

    def run(*command):
        done = subprocess.run(command, env=clean, cwd=home, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    uvx = ["uv", "tool", "run", "--python", sys.executable, "--from", source, "recall-vault"]
    run(*uvx, "install-skills", "cursor")
    assert "up to date" in run(*uvx, "install-skills", "cursor")
    run("uv", "cache", "clean")
    shutil.rmtree(source)

    program = Path(json.loads((home / ".cursor/mcp.json").read_bytes())["mcpServers"]["recall-vault"]["command"])
    assert list(program.parent.parent.glob("lib/*/site-packages/rich/__pycache__/_emoji_codes.*.pyc"))
    report = run(program, "doctor")
    assert "the server answers" in report
    assert "the hook answers" in report
