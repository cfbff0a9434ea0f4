import json
import os
import subprocess

import pytest
from platformdirs import user_config_path

from recall_vault.store import journal
from recall_vault.vault.transfer import run
from tests.importing.helpers import counts, jsonl, notes, tree
from tests.sessions.records import ClaudeCode, Codex, append
from tests.support import COMMAND, cli, cli_json


@pytest.fixture
def machine(home, repo, tmp_path, monkeypatch):
    """A home folder with one of everything."""
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "BASIC_MEMORY_HOME", "BASIC_MEMORY_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(home))
    server = {"env": {"MEMORY_FILE_PATH": str(home / "graph.json")}}
    files = {
        ".claude/CLAUDE.md": "Be brief.",
        ".cursor/mcp.json": json.dumps({"mcpServers": {"memory": server}}),
        "graph.json": jsonl({"type": "entity", "name": "Ada", "entityType": "person", "observations": []}),
        ".basic-memory/config.json": json.dumps({"projects": {"main": {"path": str(home / "kb")}}}),
        "kb/tea.md": "- [fact] Green tea wants 80 degrees",
        "diary/today.md": "Dear diary",
        ".claude.json": "{not json",
    }
    tree(home, files)
    vaults = json.dumps({"vaults": {"1": {"path": str(home / "diary")}}})
    tree(user_config_path("obsidian", appauthor=False, roaming=True), {"obsidian.json": vaults})
    tree(repo, {"docs/a.md": "A page.", "AGENTS.md": "A rule."})
    for writer, folder in (
        (ClaudeCode(repo), ".claude/projects/-x"),
        (Codex(tmp_path / "blog"), ".codex/sessions/1"),
    ):
        (home / folder).mkdir(parents=True)
        append(home / folder / "t.jsonl", writer.header(), writer.prompt("Fix the cart"), writer.reply("Done."))


def test_import_reports_what_it_did_and_what_it_skipped(repo):
    tree(repo, {"docs/a.md": "Port 8787", "docs/b.md": b"\xff"})
    assert "Would import into shop: 1 new, 1 skipped." in cli("import", "--dry-run").stdout
    done = cli("import")
    assert done.stdout == "Imported into shop: 1 new, 1 skipped.\n"
    assert "not UTF-8" in done.stderr and "docs/b.md" in done.stderr
    done = cli("import", "docs/b.md", check=False)
    assert (done.returncode, done.stdout) == (1, "Imported nothing: 1 skipped.\n")
    assert "no file or folder 'nope'" in cli("import", "nope", check=False).stderr


def test_an_import_is_on_the_timeline_and_a_dry_run_is_not(vault, repo):
    tree(repo, {"docs/a.md": "Port 8787"})
    cli("import", "docs", "--dry-run")
    vault.memory_import(dry_run=True)
    assert vault.timeline()["events"] == vault.conversations()["results"] == []
    cli("import", "docs")
    assert [(each["event"], each["text"]) for each in vault.timeline()["events"]] == [("imported", "docs")]
    assert not any("progress" in entry["args"] for entry in journal.newest_first(vault.layout))


def test_export_and_import_move_a_vault(vault, repo, tmp_path):
    vault.remember("金额用整数分")
    tree(repo, {"precious.md": "Mine"})
    assert "not an export" in cli("export", "precious.md", check=False).stderr
    assert (repo / "precious.md").read_text(encoding="utf-8") == "Mine"
    for _ in range(2):
        cli("export", "vault.json")
    assert os.name == "nt" or (repo / "vault.json").stat().st_mode & 0o077 == 0
    other = ("--vault", tmp_path / "other")
    assert counts(cli_json(*other, "import", "vault.json")) == {"created": 1}
    assert json.loads(cli(*other, "export").stdout)["projects"] == vault.export()["projects"]


def test_discover_lists_and_imports_only_when_told_to(vault, machine):
    listing = cli("import", "--discover").stdout
    assert "Obsidian vault diary" in listing and "--yes" in listing
    assert not vault.layout.projects.exists()
    found = cli_json("import", "--discover", "--yes")["results"]
    assert [each["files"] for each in found] == [1] * 8
    assert {project: set(notes(vault, project)) for project in vault.all_projects()} == {
        "shop": {"a", "AGENTS.md", "Session: Fix the cart"},
        "blog": {"Session: Fix the cart"},
        "shared": {"CLAUDE.md", "Ada", "tea"},
    }


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_at_a_terminal_discover_asks_about_each(vault, machine):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n" * 7 + b"y\n")
    subprocess.run([*COMMAND, "import", "--discover"], stdin=terminal, capture_output=True, check=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert vault.all_projects() == ["shared"] and set(notes(vault, "shared")) == {"today"}


def test_other_writers_get_their_turn_during_an_import(vault, repo, monkeypatch):
    monkeypatch.setattr(run, "_TURN_SECONDS", -1)
    tree(repo / "docs", {f"{number}.md": f"Page {number}" for number in range(3)})
    seen = []

    def progress(done, total):
        if total / 2 < done < total and not seen:
            seen.append(cli_json("remember", "Meanwhile", timeout=60)["status"])

    assert counts(vault.import_paths(progress=progress)) == {"created": 3}
    assert seen == ["created"]
