"""With the model cached, nothing but `sync` opens a network connection."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import COMMAND, StdioServer


def test_no_command_hook_or_tool_touches_the_network(repo, model_folder, tmp_path, monkeypatch):
    if not shutil.which("strace"):
        (pytest.fail if os.environ.get("RECALL_VAULT_REQUIRE_ALL") else pytest.skip)("needs strace")
    # By its hub name and with the hub allowed, as users have it.
    monkeypatch.delenv("RECALL_VAULT_EMBEDDINGS")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_HUB_CACHE", str(model_folder.parents[2]))
    log = tmp_path / "calls"
    traced = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%network,execve", "-A", "-o", log, *COMMAND]
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo), "prompt": "the API port?"}
    for arguments in (
        "install-skills codex",
        "remember The API port is 8787",
        "index",
        "recall port",
        "import",
        "doctor",
        "hook --client codex",
    ):
        subprocess.run(
            [*traced, *arguments.split()], input=json.dumps(prompt).encode(), capture_output=True, check=True
        )
    with StdioServer([*traced, "serve"]) as server:
        assert server.call("recall", query="port")["results"]
        assert server.call("health_check")["model"]["status"] == "working"
    calls = log.read_text().splitlines()
    assert sum("execve(" in call for call in calls) >= 8
    assert [call for call in calls if "AF_INET" in call] == []
