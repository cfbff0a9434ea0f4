"""One function per client, each reading one transcript record. Unknown records are passed over."""

from collections.abc import Callable

from recall_vault.sessions.collector import Collector
from recall_vault.sessions.loose import Record, as_integer, as_record, as_records, as_string, as_text
from recall_vault.sessions.tools import Outcome, outcome_of
from recall_vault.sessions.turns import Turn


def claude_code(record: Record, collector: Collector) -> None:
    # Bookkeeping records repeat the conversation, roles and all, so only `type` can be trusted.
    kind = record.get("type")
    if kind not in ("user", "assistant", "attachment"):
        return
    collector.set_time(record.get("timestamp"))
    collector.set_origin(record.get("sessionId"), record.get("cwd"))
    if any(record.get(flag) for flag in ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")):
        return
    content = as_record(record.get("message")).get("content")
    if kind == "attachment":
        attachment = as_record(record.get("attachment"))
        if attachment.get("type") == "queued_command":
            collector.prompt(as_text(attachment.get("prompt")))
    elif kind == "assistant":
        _assistant_blocks(content, collector)
    elif results := [block for block in as_records(content) if block.get("type") == "tool_result"]:
        for block in results:
            if record.get("toolDenialKind"):
                collector.refused(block.get("tool_use_id"))
            else:
                outcome = Outcome(bool(block.get("is_error")), as_text(block.get("content")))
                collector.result(block.get("tool_use_id"), outcome)
    else:
        collector.prompt(as_text(content))


def cursor(record: Record, collector: Collector) -> None:
    content = as_record(record.get("message")).get("content")
    if record.get("role") == "user":
        collector.prompt(as_text(content))
    elif record.get("role") == "assistant":
        _assistant_blocks(content, collector)


def _assistant_blocks(content: object, collector: Collector) -> None:
    collector.reply(as_text(content))
    for block in as_records(content):
        if block.get("type") == "tool_use":
            collector.call(block.get("id"), block.get("name"), block.get("input"))


def codex(record: Record, collector: Collector) -> None:
    payload = as_record(record.get("payload"))
    collector.set_time(record.get("timestamp"))
    match record.get("type"), payload.get("type"):
        case "session_meta" | "turn_context", _:
            collector.set_origin(payload.get("id"), payload.get("cwd"))
        case "event_msg", "item_completed":
            _codex_item(as_record(payload.get("item")), collector)
        # Rollouts from before Codex had items.
        case "event_msg", "user_message":
            collector.prompt(as_text(payload.get("message")))
        case "event_msg", "agent_message":
            collector.reply(as_text(payload.get("message")))
        case "response_item", "function_call":
            collector.call(payload.get("call_id"), payload.get("name"), payload.get("arguments"))
        case "response_item", "custom_tool_call" if payload.get("name") == "apply_patch":
            collector.call(payload.get("call_id"), "apply_patch", payload.get("input"))
        case "response_item", "function_call_output" | "custom_tool_call_output":
            if collector.awaits(payload.get("call_id")):
                collector.result(payload.get("call_id"), outcome_of(payload.get("output")))


def _codex_item(item: Record, collector: Collector) -> None:
    call_id = item.get("id")
    match item.get("type"):
        case "UserMessage":
            return collector.prompt(as_text(item.get("content")))
        case "AgentMessage":
            return collector.reply(as_text(item.get("content")))
        case "CommandExecution":
            collector.call(call_id, "shell", item)
        case "FileChange":
            collector.did(call_id, [Turn("edited", path) for path in as_record(item.get("changes"))])
        case "McpToolCall":
            collector.call(call_id, f"{as_string(item.get('server'))}/{as_string(item.get('tool'))}", {})
        case _:
            return None
    if item.get("status") == "declined":
        return collector.refused(call_id)
    failed = item.get("status") == "failed" or bool(as_integer(item.get("exit_code")))
    return collector.result(call_id, Outcome(failed, as_string(item.get("aggregated_output"))))


def codebuddy(record: Record, collector: Collector) -> None:
    collector.set_time(record.get("timestamp"))
    collector.set_origin(record.get("sessionId"), record.get("cwd"))
    provider = as_record(record.get("providerData"))
    if provider.get("isMeta") or provider.get("isCompactInternal"):
        return
    match record.get("type"), record.get("role"):
        case "message", "user":
            collector.prompt(as_text(record.get("content")))
        case "message", "assistant":
            collector.reply(as_text(record.get("content")))
        case "function_call", _:
            collector.call(record.get("callId"), record.get("name"), record.get("arguments"))
        case "function_call_result", _:
            response = as_record(provider.get("toolResult")).get("rawResponse") or record.get("output")
            collector.result(record.get("callId"), outcome_of(response))


def gemini(record: Record, collector: Collector) -> None:
    collector.set_time(record.get("timestamp"))
    collector.set_origin(record.get("sessionId"), None)
    if record.get("type") not in ("user", "gemini"):
        return
    # A message is written again each time it gains token counts or tool calls.
    text = as_text(record.get("displayContent") or record.get("content"))
    if text and collector.is_new(as_string(record.get("id"))):
        (collector.prompt if record["type"] == "user" else collector.reply)(text)
    for call in as_records(record.get("toolCalls")):
        collector.call(call.get("id"), call.get("name"), call.get("args"))
        if call.get("status") == "cancelled":
            collector.refused(call.get("id"))
        elif call.get("status") == "error":
            collector.result(call.get("id"), Outcome(True))
        for part in as_records(call.get("result")):
            collector.result(call.get("id"), outcome_of(as_record(part.get("functionResponse")).get("response")))


FORMATS: dict[str, Callable[[Record, Collector], None]] = {
    "claude-code": claude_code,
    "codebuddy": codebuddy,
    "codex": codex,
    "cursor": cursor,
    "gemini": gemini,
}
