"""Every test gets its own home, vault and cache, and no model unless it asks for one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from recall_vault import Vault
from recall_vault.search import models
from tests.support import LONG_RUN, git

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("long", deadline=None, database=None, max_examples=1000)
settings.load_profile("long" if LONG_RUN else "quick")

_REAL_ENVIRONMENT = dict(os.environ)
_LEAKS = (
    "RECALL_VAULT_PROJECT",
    "CLAUDE_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
    "WORKSPACE_FOLDER_PATHS",
    "VISUAL",
    "EDITOR",
    "HF_HOME",
    "RECALL_VAULT_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CODEBUDDY_CONFIG_DIR",
    "GEMINI_CLI_HOME",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in [*_LEAKS, *(name for name in os.environ if name.startswith(("XDG_", "GIT_")))]:
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData/Roaming"))
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", "none")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository named `shop`, as the working folder."""
    folder = tmp_path / "shop"
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", str(folder))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def vault(repo):
    """The default vault of the test's home, in the project `shop`."""
    with Vault() as opened:
        yield opened


@pytest.fixture(scope="session")
def model_folder():
    """The default model, downloaded once into the real hub cache."""
    script = (
        "import sys, huggingface_hub as hub; print(hub.snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:]))"
    )
    command = [sys.executable, "-c", script, models.DEFAULT, "tokenizer.json", "onnx/model_quantized.onnx"]
    done = subprocess.run(command, env=_REAL_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        stop = pytest.fail if os.environ.get("RECALL_VAULT_REQUIRE_ALL") else pytest.skip
        stop(f"the model could not be downloaded: {done.stderr[-200:]}")
    return Path(done.stdout.strip())


@pytest.fixture
def with_model(model_folder, monkeypatch):
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", str(model_folder))
