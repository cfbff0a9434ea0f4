"""One function per client, each reading one transcript record. Unknown records are passed over."""

from collections.abc import Callable

from recall_vault.sessions.loose import Record, as_record, as_records, as_string, as_text
from recall_vault.sessions.reading import Reading
from recall_vault.sessions.tools import Outcome, outcome_of
from recall_vault.sessions.turns import Turn


def claude_code(record: Record, reading: Reading) -> None:
    # Bookkeeping records repeat the conversation, roles and all, so only `type` can be trusted.
    kind = record.get("type")
    if kind not in ("user", "assistant", "attachment"):
        return
    reading.set_time(record.get("timestamp"))
    reading.set_origin(record.get("sessionId"), record.get("cwd"))
    if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")):
        return
    content = as_record(record.get("message")).get("content")
    if kind == "attachment":
        attachment = as_record(record.get("attachment"))
        if attachment.get("type") == "queued_command":
            reading.prompt(as_text(attachment.get("prompt")))
    elif kind == "assistant":
        _assistant_blocks(content, reading)
    elif results := [block for block in as_records(content) if block.get("type") == "tool_result"]:
        for block in results:
            if record.get("toolDenialKind"):
                reading.refused(block.get("tool_use_id"))
            else:
                outcome = Outcome(bool(block.get("is_error")), as_text(block.get("content")))
                reading.result(block.get("tool_use_id"), outcome)
    else:
        reading.prompt(as_text(content))


def cursor(record: Record, reading: Reading) -> None:
    content = as_record(record.get("message")).get("content")
    if record.get("role") == "user":
        reading.prompt(as_text(content))
    elif record.get("role") == "assistant":
        _assistant_blocks(content, reading)


def _assistant_blocks(content: object, reading: Reading) -> None:
    reading.reply(as_text(content))
    for block in as_records(content):
        if block.get("type") == "tool_use":
            reading.call(block.get("id"), block.get("name"), block.get("input"))


def codex(record: Record, reading: Reading) -> None:
    payload = as_record(record.get("payload"))
    reading.set_time(record.get("timestamp"))
    match record.get("type"), payload.get("type"):
        case "session_meta" | "turn_context", _:
            reading.set_origin(payload.get("id"), payload.get("cwd"))
        case "event_msg", "item_completed":
            _codex_item(as_record(payload.get("item")), reading)
        # Rollouts from before Codex had items.
        case "event_msg", "user_message":
            reading.prompt(as_text(payload.get("message")))
        case "event_msg", "agent_message":
            reading.reply(as_text(payload.get("message")))
        case "response_item", "function_call":
            reading.call(payload.get("call_id"), payload.get("name"), payload.get("arguments"))
        case "response_item", "custom_tool_call" if payload.get("name") == "apply_patch":
            reading.call(payload.get("call_id"), "apply_patch", payload.get("input"))
        case "response_item", "function_call_output" | "custom_tool_call_output":
            if reading.awaits(payload.get("call_id")):
                reading.result(payload.get("call_id"), outcome_of(payload.get("output")))


def _codex_item(item: Record, reading: Reading) -> None:
    call_id = item.get("id")
    match item.get("type"):
        case "UserMessage":
            return reading.prompt(as_text(item.get("content")))
        case "AgentMessage":
            return reading.reply(as_text(item.get("content")))
        case "CommandExecution":
            reading.call(call_id, "shell", item)
        case "FileChange":
            reading.did(call_id, [Turn("edited", path) for path in as_record(item.get("changes"))])
        case "McpToolCall":
            reading.call(call_id, f"{as_string(item.get('server'))}/{as_string(item.get('tool'))}", {})
        case _:
            return None
    if item.get("status") == "declined":
        return reading.refused(call_id)
    failed = item.get("status") == "failed" or bool(item.get("exit_code"))
    return reading.result(call_id, Outcome(failed, as_string(item.get("aggregated_output"))))


def codebuddy(record: Record, reading: Reading) -> None:
    reading.set_time(record.get("timestamp"))
    reading.set_origin(record.get("sessionId"), record.get("cwd"))
    provider = as_record(record.get("providerData"))
    if provider.get("isMeta") or provider.get("isCompactInternal"):
        return
    match record.get("type"), record.get("role"):
        case "message", "user":
            reading.prompt(as_text(record.get("content")))
        case "message", "assistant":
            reading.reply(as_text(record.get("content")))
        case "function_call", _:
            reading.call(record.get("callId"), record.get("name"), record.get("arguments"))
        case "function_call_result", _:
            response = as_record(provider.get("toolResult")).get("rawResponse") or record.get("output")
            reading.result(record.get("callId"), outcome_of(response))


def gemini(record: Record, reading: Reading) -> None:
    reading.set_time(record.get("timestamp"))
    reading.set_origin(record.get("sessionId"), None)
    if record.get("type") not in ("user", "gemini"):
        return
    # A message is written again each time it gains token counts or tool calls.
    text = as_text(record.get("displayContent") or record.get("content"))
    if text and reading.is_new(as_string(record.get("id"))):
        (reading.prompt if record["type"] == "user" else reading.reply)(text)
    for call in as_records(record.get("toolCalls")):
        reading.call(call.get("id"), call.get("name"), call.get("args"))
        if call.get("status") == "cancelled":
            reading.refused(call.get("id"))
        elif call.get("status") == "error":
            reading.result(call.get("id"), Outcome(True))
        for part in as_records(call.get("result")):
            reading.result(call.get("id"), outcome_of(as_record(part.get("functionResponse")).get("response")))


FORMATS: dict[str, Callable[[Record, Reading], None]] = {
    "claude-code": claude_code,
    "codebuddy": codebuddy,
    "codex": codex,
    "cursor": cursor,
    "gemini": gemini,
}
