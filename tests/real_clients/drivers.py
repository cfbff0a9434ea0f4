"""How to start each real client against the scripted model, and what it calls its tools."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

from tests.real_clients import scripted_model
from tests.real_clients.scripted_model import URL

# Only loopback exists in there, so no client can reach anything but the scripted model.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@dataclass
class Computer:
    """A fresh home with one repository in it, and nothing from the real environment but PATH."""

    home: Path
    project: Path
    program: Path

    def run(self, *command, environment=None, timeout=120):
        scratch = self.home.parent / "tmp"
        scratch.mkdir(exist_ok=True)
        clean = {
            "PATH": os.environ["PATH"],
            "HOME": self.home,
            "PWD": self.project,
            "TMPDIR": scratch,
            "XDG_RUNTIME_DIR": scratch,
            "CLAUDE_CODE_TMPDIR": scratch,
            "RECALL_VAULT_EMBEDDINGS": "none",
            **(environment or {}),
        }
        with TemporaryFile("w+", encoding="utf-8") as output:
            process = subprocess.Popen(
                [*OFFLINE, *command],
                cwd=self.project,
                env=clean,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            output.seek(0)
            text = output.read()
        assert process.wait() == 0, text
        return text

    def recall_vault(self, *arguments):
        return self.run(self.program, *arguments)

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def say(text):
    return {"text": text}


def call(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def words_in(value):
    """Every string in a request: what the model gets to read."""
    if isinstance(value, dict | list):
        return "\n".join(map(words_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


class Driver:
    def __init__(self, computer):
        self.computer = computer

    def converse(self, prompt, *steps):
        """Run one conversation, and give the text of each request that the model received."""
        folder = Path(mkdtemp(dir=self.computer.home.parent))
        script, requests = folder / "script.json", folder / "requests.jsonl"
        script.write_text(json.dumps(steps), encoding="utf-8")
        model = [sys.executable, scripted_model.__file__, script, requests]
        output = self.computer.run(*model, *self.command(prompt), environment=self.environment())
        assert requests.exists(), output
        return [words_in(json.loads(line)) for line in requests.read_text(encoding="utf-8").splitlines()]

    def prepare(self):
        """The user's own settings, from before the install."""

    def write(self, name, content):
        return call(self.write_tool, file_path=str(self.computer.project / name), content=content)

    def shell(self, command):
        return call(self.shell_tool, command=command, description="Run it")

    def memory(self, tool, **arguments):
        return call(self.memory_prefix + tool, **arguments)


class ClaudeCode(Driver):
    name, program = "claude-code", "claude"
    write_tool, shell_tool, memory_prefix = "Write", "Bash", "mcp__recall-vault__"

    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def prepare(self):
        trusted = {str(self.computer.project): {"hasTrustDialogAccepted": True}}
        self.computer.write(".claude.json", {"projects": trusted})

    def command(self, prompt):
        # A slash command must run on the permission that it carries itself.
        allowed = [] if prompt.startswith("/") else ["--allowedTools", "Bash,Write,mcp__recall-vault"]
        return ["claude", "-p", prompt, "--permission-mode", "default", *allowed]


class Codex(Driver):
    name, program = "codex", "codex"
    memory_prefix = "mcp__recall_vault."

    def environment(self):
        return {"MOCK_KEY": "dummy"}

    def prepare(self):
        settings = f"""\
model = "gpt-5.5"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
        self.computer.write(".codex/config.toml", settings)

    def command(self, prompt):
        # A script, unlike a person, calls a tool at once: `required` makes Codex wait for the server.
        wait = ["-c", "mcp_servers.recall-vault.required=true"]
        return ["codex", "exec", *wait, "-s", "workspace-write", "--dangerously-bypass-hook-trust", prompt]

    def write(self, name, content):
        added = "".join(f"+{line}\n" for line in content.splitlines())
        return self.shell(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {name}\n{added}*** End Patch\nEOF")

    def shell(self, command):
        return call("exec_command", cmd=command, login=False)


class CodeBuddy(Driver):
    name, program = "codebuddy", "codebuddy"
    write_tool, shell_tool, memory_prefix = "Write", "Bash", "mcp__recall_vault__"

    def environment(self):
        return {
            "CODEBUDDY_BASE_URL": f"{URL}/v1",
            "CODEBUDDY_API_KEY": "dummy",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def command(self, prompt):
        allowed = ["--allowedTools", "Bash", "Write", "mcp__recall-vault"]
        return ["codebuddy", "-p", prompt, "--model", "mock", *allowed]


class Gemini(Driver):
    name, program = "gemini", "gemini"
    write_tool, shell_tool, memory_prefix = "write_file", "run_shell_command", "mcp_recall-vault_"

    def environment(self):
        return {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy"}

    def prepare(self):
        self.computer.write(".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        self.computer.write(".gemini/trustedFolders.json", {str(self.computer.project): "TRUST_FOLDER"})

    def command(self, prompt):
        return ["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt]


class OpenCode(Driver):
    name, program = "opencode", "opencode"
    shell_tool, memory_prefix = "bash", "recall-vault_"

    def environment(self):
        return {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}

    def prepare(self):
        options = {"baseURL": f"{URL}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        self.computer.write(".config/opencode/opencode.json", {"model": "mock/m", "provider": {"mock": provider}})
        # Unless its plugin library is there already, OpenCode waits for the network before it loads a plugin.
        modules = Path(shutil.which("opencode")).parent.parent
        for name in ("node_modules", "package.json", "package-lock.json"):
            (self.computer.home / ".config/opencode" / name).symlink_to(modules.parent / name)

    def command(self, prompt):
        if prompt.startswith("/"):
            return ["opencode", "run", "--command", prompt[1:].replace(":", "-")]
        return ["opencode", "run", prompt]

    def write(self, name, content):
        return call("write", filePath=str(self.computer.project / name), content=content)


class OpenCodeServer(OpenCode):
    """A server that outlives the turn, as behind the terminal interface. It ends when `asked` appears."""

    def command(self, prompt):
        script = """
            opencode serve --port 4096 >"$TMPDIR/served" &
            until grep -q listening "$TMPDIR/served"; do sleep 0.1; done
            opencode run --attach http://127.0.0.1:4096 "$1"
            until [ -e asked ]; do sleep 0.1; done
            kill $!
        """
        return ["sh", "-c", script, "sh", prompt]


DRIVERS = [ClaudeCode, Codex, OpenCode, CodeBuddy, Gemini]
