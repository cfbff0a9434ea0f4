import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recall_vault import hooks
from recall_vault.clients.hooks import events, runner, status
from tests.hooks.ide import run_process

CLIENTS = sorted(path.stem for path in Path(hooks.__file__).parent.glob("*.toml"))


@pytest.mark.parametrize(
    ("stdin", "arguments", "complaint"),
    [
        (b"", ["--client", "codex"], "not a JSON object"),
        (b"\xff\xfe{\x00", ["--client=codex"], "not a JSON object"),
        pytest.param(b'{"a":' * 50_000, ["--client", "codex"], "not a JSON object", id="deep"),
        (b'{"a": 1}', ["--client", "../common/texts"], "no hooks for client"),
        (b'{"a": 1}', ["--bogus"], "no hooks for client"),
    ],
)
def test_bad_input_exits_zero_in_silence_and_is_logged(layout, stdin, arguments, complaint):
    done = run_process(stdin, *arguments)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert complaint in status.failures(layout)[-1].message


def test_a_vault_that_cannot_be_written_exits_zero(converse, layout):
    layout.root.write_text("a file in the way", encoding="utf-8")
    done = run_process(converse().payload("Stop"), "--client", "claude-code")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_byte_order_marks_are_skipped_and_the_firing_is_recorded(converse, layout):
    done = run_process(b"\xef\xbb\xbf" * 2 + converse().payload("SessionStart"), "--client", "codex")
    [(key, output)] = json.loads(done.stdout).items()
    assert (key, list(output)) == ("hookSpecificOutput", ["hookEventName", "additionalContext"])
    assert list(status.last_fired(layout, "codex")) == ["SessionStart"]


def test_doctors_probe_names_the_vault_and_leaves_no_trace(layout):
    assert json.loads(runner.respond(layout, "codex", b'{"recall_vault_probe": true}')) == {"vault": str(layout.root)}
    assert not layout.root.exists()


def test_hooks_load_only_what_they_need(converse, vault):
    def imported(event, **fields):
        payload = converse().payload(event, **fields)
        done = run_process(payload, "--client", "claude-code", python_options=["-X", "importtime"])
        return set(re.findall(r"\| +(\w+)\s*$", done.stderr.decode(), re.MULTILINE))

    vault.remember("The API listens on port 8787.")
    searching = imported("UserPromptSubmit", prompt="Which port does the API listen on?")
    assert "numpy" in searching
    assert not searching & {"mcp", "typer", "click", "rich", "sklearn", "onnxruntime", "pydantic"}
    for idle in (
        imported("UserPromptSubmit", prompt="ok, go ahead"),
        imported("Stop", last_assistant_message="Hi."),
    ):
        assert not idle & {"numpy", "yaml", "filelock"}


def test_cursor_running_claude_codes_hooks_too_is_answered_once_in_its_own_shape(layout, repository, converse):
    fields = {"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [str(repository)]}
    payload = json.dumps(fields | {"hook_event_name": "sessionStart", "transcript_path": None}).encode()
    assert "ledger" in json.loads(runner.respond(layout, "claude-code", payload))["additional_context"]
    assert runner.respond(layout, "cursor", payload) == ""


def test_cursors_folder_is_known_though_powershell_garbled_the_payload(layout, repository, converse, monkeypatch):
    monkeypatch.setenv("CURSOR_PROJECT_DIR", str(repository))
    answer = converse(client="cursor", writer=None).send("sessionStart", workspace_roots=[f"{repository.parent}/??"])
    assert "ledger" in answer["additional_context"]


def test_vs_code_running_claude_codes_hooks_is_logged_and_answered_in_its_own_shape(converse, configure, logged):
    configure("stop_reminder_files = 1")
    chat = converse()
    chat.transcript = chat.folder.parent / "GitHub.copilot-chat/transcripts/1.jsonl"
    chat.send("PostToolUse", tool_name="create_file", tool_input={"filePath": "a.py"})
    assert chat.send("Stop")["hookSpecificOutput"]["decision"] == "block"
    assert ("edited", "a.py") in logged()


def test_hooks_fired_at_once_block_once_and_log_once(converse, configure, logged):
    configure('auto_save_context = "off"')
    chat = converse()
    chat.prompt("Go")
    for name in "abc":
        chat.record("edit", name)
    payload = chat.payload("Stop", last_assistant_message="Done.")
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda _: run_process(payload, "--client", "claude-code").stdout, range(4)))
    assert sum(b'"block"' in output for output in outputs) == 1
    assert [kind for kind, _ in logged()] == ["prompt", "edited", "edited", "edited", "reply", "reminded"]


@pytest.mark.parametrize(
    ("client", "event", "path"),
    [("cursor", "stop", ["followup_message"]), ("vscode", "Stop", ["hookSpecificOutput", "reason"])],
)
def test_a_block_takes_each_clients_shape(converse, configure, client, event, path):
    configure("stop_reminder_files = 1")
    chat = converse(client=client, writer=None)
    chat.send("PostToolUse", tool_name="create_file", tool_input={"filePath": "a.py"})
    answer = chat.send(event)
    for key in path:
        answer = answer[key]
    assert "`remember`" in answer


def test_an_agent_that_the_user_stopped_is_not_started_again(converse, configure):
    configure("stop_reminder_files = 1")
    chat = converse(client="cursor", writer=None)
    chat.send("postToolUse", tool_name="Write", tool_input={"file_path": "a.py"})
    assert chat.send("stop", status="aborted") == {}
    assert chat.send("stop", status="completed")


def test_windsurf_is_logged_and_never_answered(layout, repository, logged, converse, monkeypatch):
    monkeypatch.chdir(repository)
    steps = {
        "pre_user_prompt": {"user_prompt": "Go"},
        "post_write_code": {"file_path": str(repository / "a.py")},
        "post_run_command": {"command_line": "make", "cwd": str(repository)},
        "post_cascade_response": {"response": "Done."},
    }
    for event, details in steps.items():
        payload = {"agent_action_name": event, "trajectory_id": "t1", "tool_info": details}
        assert runner.respond(layout, "windsurf", json.dumps(payload).encode()) == ""
    assert logged() == [("prompt", "Go"), ("edited", "a.py"), ("ran", "make"), ("reply", "Done.")]


def test_damaged_marks_cost_one_event(converse, layout, claim_failures):
    chat = converse()
    chat.start()
    [marks] = (layout.local / "conversations").iterdir()
    marks.write_bytes(b"not a database" * 100)
    chat.prompt("Go")
    assert claim_failures()
    assert "ledger" in chat.start("compact")


WORDS = st.sampled_from(["Bash", "Edit", "pytest", "resume", "error: port in use", "\ud800 x", "a\x00b", "../.."])
KEYS = st.sampled_from(["command", "file_path", "exitCode", "stdout", "text"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=20) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)
FIELDS = "session_id transcript_path source prompt last_assistant_message tool_name tool_input tool_response"


@settings(derandomize=True, max_examples=250, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    client=st.sampled_from(CLIENTS),
    fields=st.fixed_dictionaries({}, optional=dict.fromkeys(FIELDS.split(), WORDS | VALUES)),
    data=st.data(),
)
def test_odd_payloads_cause_no_failure(converse, layout, vault, repository, monkeypatch, client, fields, data):
    monkeypatch.chdir(repository)
    if not layout.projects.exists():
        vault.remember("The error 'port in use' means that the old server is still running.")
    event = data.draw(st.sampled_from(list(events.load_client(client).events)))
    assert isinstance(converse(client=client).send(event, agent_action_name=event, **fields), dict)
    assert status.failures(layout) == []
