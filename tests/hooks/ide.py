"""An IDE as hooks see it: payloads on stdin, and a transcript that grows."""

import json
import subprocess
from uuid import uuid4

from recall_vault.clients.hooks import runner
from tests.sessions.records import ClaudeCode, append, fresh_id
from tests.support import COMMAND


def run_process(stdin, *arguments, python_options=()):
    command = [COMMAND[0], *python_options, *COMMAND[1:], "hook", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60)


class Conversation:
    """Each step gives the text that the hook had for the agent, or ""."""

    def __init__(self, layout, folder, client="claude-code", writer=ClaudeCode):
        self.layout, self.folder, self.client = layout, folder, client
        self.session = str(uuid4())
        self.writer = writer and writer(folder)
        self.transcript = folder.parent / f"{self.session}.jsonl"

    def payload(self, event, **fields):
        common = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.folder)}
        transcript = {"transcript_path": str(self.transcript)} if self.writer else {}
        return json.dumps(common | transcript | fields).encode()

    def send(self, event, **fields):
        return json.loads(runner.respond(self.layout, self.client, self.payload(event, **fields)) or "{}")

    def context(self, event, **fields):
        return self.send(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def record(self, step, *arguments):
        if self.writer:
            append(self.transcript, getattr(self.writer, step)(*arguments))

    def start(self, source="startup"):
        return self.context("SessionStart", source=source)

    def prompt(self, text):
        answer = self.context("UserPromptSubmit", prompt=text)
        self.record("prompt", text)
        return answer

    def tool(self, name, arguments, event="PostToolUse", **fields):
        return self.context(event, tool_name=name, tool_input=arguments, tool_use_id=fresh_id(), **fields)

    def edit(self, path):
        self.record("edit", path)
        return self.tool("Edit", {"file_path": str(self.folder / path)}, tool_response={})

    def run(self, command, output="", code=0):
        self.record("run", command, code)
        if code:
            return self.tool("Bash", {"command": command}, "PostToolUseFailure", error=f"Exit code {code}\n{output}")
        return self.tool("Bash", {"command": command}, tool_response={"stdout": output})

    def stop(self, reply="Done.", **fields):
        self.record("reply", reply)
        return self.send("Stop", last_assistant_message=reply, **fields).get("reason", "")

    def exchange(self, prompt, reply, *files):
        self.prompt(prompt)
        for path in files:
            self.edit(path)
        return self.stop(reply)
