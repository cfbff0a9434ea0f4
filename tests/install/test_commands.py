"""install-skills, doctor and uninstall, run as a user runs them."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

EXE = ".exe" * (os.name == "nt")
PROGRAM = Path(sysconfig.get_path("scripts")) / f"recall-vault{EXE}"


@pytest.fixture
def home(home, machine):
    """One with a space and a quote in its path."""
    return machine.home


@pytest.fixture
def run(home):
    def run(*arguments, code=0, stdin="", raw=False, **environment):
        clean = dict.fromkeys(("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(home))
        clean |= {"PATH": str(home / "bin"), "RECALL_VAULT_EMBEDDINGS": "none", **environment}
        if os.name == "nt":
            clean |= {"SYSTEMROOT": os.environ["SYSTEMROOT"], "PATHEXT": ".EXE", "TEMP": str(home.parent)}
            clean["PATH"] += rf";{clean['SYSTEMROOT']}\System32\WindowsPowerShell\v1.0"
        done = subprocess.run(
            [PROGRAM, *arguments], env=clean, cwd=home, input=stdin, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout if raw else (done.stdout + done.stderr).replace(os.sep, "/")

    return run


@pytest.fixture
def findings(run):
    """What doctor finds, by status. Everything that is not well must come with a fix."""

    def findings(*options, code=0, **environment):
        printed = run(*options, "doctor", "--json", code=code, raw=True, **environment)
        checks = json.loads(printed)["checks"]
        assert all(check["fix"] for check in checks if check["status"] != "ok")
        lines = [(c["status"], f"{c['subject']}: {c['detail']} {c['fix']}".replace(os.sep, "/")) for c in checks]
        return {
            status: "\n".join(line for its_status, line in lines if its_status == status)
            for status in ("ok", "warning", "problem")
        }

    return findings


def test_it_takes_the_clients_it_finds(home, run, files_in):
    assert "No client was found" in run("install-skills", code=1)
    assert "Choose from claude-code" in run("install-skills", "cursor", "emacs", code=1)
    (home / ".cursor").mkdir()
    (home / "bin").mkdir()
    (home / f"bin/codex{EXE}").touch(0o755)
    before = files_in(home)

    assert f'+command = "{PROGRAM.as_posix()}"' in run("install-skills", "--dry-run")
    assert files_in(home) == before

    output = run("install-skills")
    assert "created ~/.cursor/mcp.json" in output
    assert "Run /hooks in Codex" in output.partition("Left to you")[2]
    assert not (home / ".claude.json").exists()
    assert run("install-skills").count("up to date") == 2


def test_one_broken_file_fails_the_run_but_not_the_other_clients(home, run):
    (home / ".claude.json").write_text("{oops", encoding="utf-8")
    assert "left ~/.claude.json untouched: it cannot be parsed" in run(
        "install-skills", "claude-code", "cursor", code=1
    )
    assert (home / ".claude.json").read_text(encoding="utf-8") == "{oops"
    assert (home / ".cursor/mcp.json").exists()


def test_no_model_is_no_reason_to_fail(run):
    output = run("install-skills", "workbuddy", RECALL_VAULT_EMBEDDINGS="example/model", HF_HUB_OFFLINE="1")
    assert "Search is lexical" in output


def test_uninstall_leaves_the_vault_and_other_clients(home, run, files_in):
    run("install-skills", "cursor", "gemini")
    run("remember", "Tabs, not spaces.", "--project", "shared")
    vault = files_in(home / ".recall-vault")
    assert "would remove ~/.cursor/mcp.json" in run("uninstall", "--dry-run")
    run("uninstall", "cursor")
    assert not files_in(home / ".cursor")
    assert files_in(home / ".gemini")
    run("uninstall")
    assert not files_in(home / ".gemini")
    assert "Nothing to remove" in run("uninstall")
    assert files_in(home / ".recall-vault") == vault


def test_another_vault_reaches_server_and_hooks_and_is_kept(home, run, findings):
    run("--vault", "my notes", "install-skills", "cursor")
    assert "up to date" in run("install-skills", "cursor")
    well = findings("--vault", "my notes")["ok"]
    assert "cursor: the server answers" in well
    assert "cursor: the hook answers" in well
    assert findings()["warning"].count(f"uses the vault {home.resolve().as_posix()}/my notes") == 2


def test_doctor_shows_when_hooks_fired_and_how_they_failed(home, run, findings):
    run("install-skills", "codex")
    assert "never fired Restart Codex" in findings()["warning"]

    start = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(home)}
    run("hook", "--client", "codex", stdin=json.dumps(start))
    run("hook", "--client", "no-such-client", stdin=json.dumps(start))
    found = findings()
    assert "SessionStart 0min ago, UserPromptSubmit never" in found["ok"]
    assert "no-such-client" in found["warning"]


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_doctor_starts_the_command_that_is_really_configured(home, run, findings):
    run("install-skills", "cursor", "opencode", "workbuddy")
    dying = home / "recall-vault"
    dying.write_text("#!/bin/sh\necho 'No module named mcp' >&2\n", encoding="utf-8")
    dying.chmod(0o755)
    for name, program in [
        (".cursor/mcp.json", dying),
        (".cursor/hooks.json", "/gone/recall-vault"),
        (".config/opencode/plugins/recall-vault.js", dying),
        (".workbuddy/mcp.json", "/gone/recall-vault"),
    ]:
        text = (home / name).read_text(encoding="utf-8")
        (home / name).write_text(text.replace(str(PROGRAM), str(program)), encoding="utf-8")

    problems = findings(code=1)["problem"]
    assert problems.count("fails: No module named mcp") == 2
    assert problems.count("`/gone/recall-vault") == 2
    run("install-skills")
    assert not findings()["problem"]


def test_doctor_names_what_is_missing_broken_or_switched_off(home, run, findings):
    run("install-skills", "claude-code", "cursor")
    (home / ".gemini").mkdir()
    (home / ".cursor/mcp.json").write_text("{oops", encoding="utf-8")
    (home / ".claude/skills/recall-vault/SKILL.md").unlink()
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_bytes()) | {"disableAllHooks": True}), "utf-8")
    note = home / ".recall-vault/shared/semantic/bad.md"
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text("---\ntags: [a]\npriority: loud\n---\nText\n", encoding="utf-8")

    found = findings(code=1, RECALL_VAULT_EMBEDDINGS=str(home))
    assert "~/.cursor/mcp.json: it cannot be parsed" in found["problem"]
    assert "bad.md:3" in found["problem"]
    assert "model: " in found["problem"]
    assert "gemini: found, but not set up" in found["warning"]
    assert "out of date in ~/.claude/skills/recall-vault/SKILL.md" in found["warning"]
    assert "claude-code: the hook is switched off" in found["warning"]
