"""Transcript records in each client's format."""

import json
from itertools import count

_ids = count()
TIME = "2026-11-03T09:30:00.000Z"
MILLISECONDS = 1793698200000


def append(path, *groups):
    lines = [json.dumps(record, ensure_ascii=False) + "\n" for group in groups for record in group]
    with path.open("a", encoding="utf-8") as file:
        file.writelines(lines)
    return path


def fresh_id():
    return f"id{next(_ids)}"


class ClaudeCode:
    name = "claude-code"

    def __init__(self, folder):
        self.folder = str(folder)

    def record(self, kind, content, **more):
        common = {"type": kind, "timestamp": TIME, "sessionId": "s1", "cwd": self.folder}
        return [common | {"message": {"role": kind, "content": content}} | more]

    def header(self):
        return [{"type": "mode", "mode": "normal"}]

    def prompt(self, text):
        echo = {"type": "api-request-blob", "message": {"role": "user", "content": text}}
        return [*self.record("user", text), echo]

    def reply(self, text):
        return self.record("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}])

    def call(self, tool, arguments, failed=False, **more):
        call = fresh_id()
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call, "content": "output", "is_error": failed}
        return self.record("assistant", [use]) + self.record("user", [result], **more)

    def edit(self, path):
        return self.call("Edit", {"file_path": f"{self.folder}/{path}"})

    def run(self, command, code=0):
        return self.call("Bash", {"command": command}, failed=bool(code))


class Codex(ClaudeCode):
    name = "codex"

    def line(self, kind, **payload):
        return [{"timestamp": TIME, "type": kind, "payload": payload}]

    def item(self, **item):
        return self.line("event_msg", type="item_completed", item=item)

    def header(self):
        rules = [{"type": "input_text", "text": "# AGENTS.md instructions"}]
        meta = self.line("session_meta", id="s1", cwd=self.folder)
        return meta + self.line("response_item", type="message", role="user", content=rules)

    def prompt(self, text):
        return self.item(type="UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        return self.item(type="AgentMessage", content=[{"type": "Text", "text": text}])

    def edit(self, path):
        return self.item(type="FileChange", id=fresh_id(), changes={f"{self.folder}/{path}": {}})

    def request(self, call, command):
        arguments = json.dumps({"cmd": command})
        return self.line("response_item", type="function_call", name="exec_command", arguments=arguments, call_id=call)

    def run(self, command, code=0, call=None):
        call = call or fresh_id()
        done = self.item(type="CommandExecution", id=call, command=["/bin/sh", "-lc", command], exit_code=code)
        return self.request(call, command) + done


class OldCodex(Codex):
    def prompt(self, text):
        return self.line("event_msg", type="user_message", message=text)

    def reply(self, text):
        return self.line("event_msg", type="agent_message", message=text)

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n+1\n*** End Patch"
        return self.line("response_item", type="custom_tool_call", name="apply_patch", input=patch, call_id=fresh_id())

    def run(self, command, code=0):
        call, output = fresh_id(), json.dumps({"output": "", "metadata": {"exit_code": code}})
        result = self.line("response_item", type="function_call_output", call_id=call, output=output)
        return self.request(call, command) + result


class CodeBuddy(ClaudeCode):
    name = "codebuddy"

    def line(self, kind, **fields):
        return [{"type": kind, "timestamp": MILLISECONDS, "sessionId": "s1", "cwd": self.folder, **fields}]

    def header(self):
        return self.line("message", role="user", content=[{"text": "a caveat"}], providerData={"isMeta": True})

    def prompt(self, text):
        hook = '<system-reminder data-role="hook">from a hook</system-reminder>'
        return self.line("message", role="user", content=[{"text": hook}, {"text": text}])

    def reply(self, text):
        return self.line("message", role="assistant", content=[{"type": "output_text", "text": text}])

    def call(self, tool, arguments, failed=False):
        call, output = fresh_id(), {"type": "text", "text": f"Stdout: (empty)\nExit Code: {int(failed)}"}
        request = self.line("function_call", callId=call, name=tool, arguments=json.dumps(arguments))
        return request + self.line("function_call_result", callId=call, output=output)


class Gemini(ClaudeCode):
    name = "gemini"

    def header(self):
        context = [{"text": "<session_context>today is Tuesday</session_context>"}]
        return [{"sessionId": "s1"}, {"id": fresh_id(), "type": "user", "content": context}]

    def prompt(self, text):
        content = [{"text": f"<hook_context>from a hook</hook_context>\n\n{text}"}]
        return [{"id": fresh_id(), "timestamp": TIME, "type": "user", "content": content}, {"$set": {}}]

    def reply(self, text):
        message = {"id": fresh_id(), "timestamp": TIME, "type": "gemini", "content": text}
        return [message, message | {"tokens": {"total": 3}}]

    def call(self, tool, arguments, failed=False):
        response = {"output": "Output: (empty)" + ("\nExit Code: 1" if failed else "")}
        name = {"Bash": "run_shell_command", "Edit": "replace"}[tool]
        call = {"id": fresh_id(), "name": name, "args": arguments, "status": "success"}
        call["result"] = [{"functionResponse": {"response": response}}]
        return [{"id": fresh_id(), "timestamp": TIME, "type": "gemini", "content": "", "toolCalls": [call]}] * 2


class Cursor(ClaudeCode):
    name = "cursor"

    def record(self, kind, content):
        return [{"role": kind, "message": {"content": content}}]

    def prompt(self, text):
        wrapped = f"<attached_files>a.py</attached_files>\n<user_query>\n{text}\n</user_query>"
        return self.record("user", [{"type": "text", "text": wrapped}])

    def call(self, tool, arguments, failed=False):
        name = {"Bash": "Shell", "Edit": "StrReplace"}[tool]
        return self.record("assistant", [{"type": "tool_use", "name": name, "input": arguments}])


WRITERS = [ClaudeCode, Codex, OldCodex, CodeBuddy, Gemini, Cursor]


def conversation(writer):
    return [
        writer.header(),
        writer.prompt("Make the importer skip blank rows. 空行要跳过。"),
        writer.run("pytest -q", 1),
        writer.edit("src/rows.py"),
        writer.run("pytest -q"),
        writer.reply("Blank rows are skipped now."),
    ]
