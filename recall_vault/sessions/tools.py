"""What a tool call did. Every client has its own names for running a command and editing a file."""

import os
import re
from typing import NamedTuple

from recall_vault.sessions.checks import check_name, reports_failure
from recall_vault.sessions.loose import Record, as_integer, as_record, as_records, as_string, as_text
from recall_vault.sessions.turns import Turn

# Lower case, without underscores.
_SHELLS = {
    *("bash", "powershell", "shell", "shellcommand", "exec", "execcommand"),
    *("runshellcommand", "runcommand", "runinterminal", "runterminalcmd", "postruncommand"),
}
_EDITORS = {
    *("write", "edit", "multiedit", "notebookedit", "writefile", "editfile", "replace", "strreplace"),
    *("searchreplace", "createfile", "replacestringinfile", "inserteditintofile", "postwritecode"),
    *("applypatch", "patch", "delete", "multireplacestringinfile", "editfiles"),
}
_COMMAND_KEYS = ("command", "cmd", "command_line")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "target_file")
_PATCH_KEYS = ("command", "input", "patch", "patchText")
_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "text", "error")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_EXIT_LINE = r"(?im)^(?:exit code:?|process exited with code) (-?\d{1,10})\b"
_STORING_TOOL = r"(?:recall[-_]vault[_:/]+|^MCP:)(?:remember|update_memory)$"


class Outcome(NamedTuple):
    failed: bool | None  # None: the client did not say
    output: str = ""


def turns_of_call(tool: str, arguments: object, folder: str = "") -> list[Turn]:
    """What the call does if it succeeds. Reading and searching leave no turn."""
    given = as_record(arguments) or {"input": arguments}
    name = tool.lower().replace("_", "")
    command = _command(given) if name in _SHELLS else ""
    if command.startswith("apply_patch"):
        return turns_of_call("apply_patch", command, folder)
    if command:
        stores = "recall-vault remember " in command
        return [Turn("ran", command), *([Turn("remembered", "")] if stores else [])]
    if name in _EDITORS:
        return [Turn("edited", os.path.normpath(os.path.join(folder, path))) for path in _paths(given)]
    called = as_string(given.get("toolName")) or tool  # CodeBuddy reaches MCP tools through another tool
    return [Turn("remembered", "")] if re.search(_STORING_TOOL, called[-80:]) else []


def outcome_of(response: object) -> Outcome:
    fields = as_record(response)
    texts = [as_text(fields.get(key)) for key in _OUTPUT_KEYS] if fields else []
    output = "\n".join(filter(None, texts)) or as_text(response)
    for holder in (fields, as_record(fields.get("metadata"))):
        for key in ("exitCode", "exit_code", "exit"):
            if (code := as_integer(holder.get(key))) is not None:
                return Outcome(code != 0, output)
    if fields.get("is_error") or fields.get("isError") or fields.get("error") or fields.get("success") is False:
        return Outcome(True, output)
    # Clients put this line before or after the output, never deep inside it.
    stated = re.search(_EXIT_LINE, output[:200]) or re.search(_EXIT_LINE, output[-200:])
    return Outcome(int(stated[1]) != 0 if stated else None, output)


def with_outcome(turns: list[Turn], outcome: Outcome) -> list[Turn]:
    """A failed command is marked, and a failed edit never happened."""
    if not turns or turns[0].kind not in ("ran", "failed"):
        return [] if outcome.failed else turns
    command = turns[0]
    # `pytest | tail` and `make || true` exit 0 whatever happened.
    unreliable = outcome.failed is None or "|" in command.text or ";" in command.text
    if outcome.failed or (unreliable and check_name(command.text) and reports_failure(outcome.output)):
        return [command._replace(kind="failed")]
    return turns


def _command(arguments: Record) -> str:
    value = next((arguments[key] for key in _COMMAND_KEYS if key in arguments), "")
    if not isinstance(value, list):
        return as_string(value).strip()
    argv = [as_string(word) for word in value]
    through_shell = len(argv) >= 3 and argv[-2].lower() in ("-c", "-lc", "-command", "/c")
    return (argv[-1] if through_shell else " ".join(argv)).strip()


def _paths(arguments: Record) -> list[str]:
    for key in _PATH_KEYS:
        if path := as_string(arguments.get(key)):
            return [path]
    files = arguments.get("files")
    listed = [each.get("filePath") for each in as_records(arguments.get("replacements"))]
    if paths := list(filter(None, map(as_string, files if isinstance(files, list) else listed))):
        return list(dict.fromkeys(paths))
    patch = "\n".join(as_string(arguments.get(key)) for key in _PATCH_KEYS)
    return [path.strip() for path in re.findall(_PATCHED_FILE, patch)]
