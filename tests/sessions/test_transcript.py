import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall_vault.sessions import log
from recall_vault.sessions.collector import Collector
from recall_vault.sessions.formats import FORMATS
from recall_vault.sessions.summary import summarise
from recall_vault.sessions.tools import turns_of_call
from recall_vault.sessions.transcript import read_added, read_transcript
from recall_vault.sessions.turns import tagged, typed_words
from tests.sessions.records import WRITERS, ClaudeCode, Codex, Cursor, Gemini, OldCodex, append, conversation

FOLDER = "/srv/ledger"
claude = ClaudeCode(FOLDER)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcript.jsonl"


def said(turns):
    return [(turn.kind, turn.text) for turn in turns]


@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_gives_the_same_turns(writer, path):
    append(path, *conversation(writer(FOLDER)))
    transcript = read_transcript(path, writer.name)
    assert said(transcript.turns) == [
        ("prompt", "Make the importer skip blank rows. 空行要跳过。"),
        ("ran" if writer is Cursor else "failed", "pytest -q"),
        ("edited", f"{FOLDER}/src/rows.py" if writer in (Gemini, Cursor) else "src/rows.py"),
        ("ran", "pytest -q"),
        ("reply", "Blank rows are skipped now."),
    ]
    if writer is not Cursor:
        assert transcript.session == "s1"
        assert transcript.turns[0].time == datetime(2026, 11, 3, 9, 30, tzinfo=UTC)


def test_only_what_the_user_typed_is_a_prompt(path):
    queued = {"type": "queued_command", "prompt": "and the header row"}
    append(
        path,
        claude.record("user", "an expanded skill", isMeta=True),
        claude.record("user", "so far we have", isCompactSummary=True),
        claude.record("user", "a subagent's task", isSidechain=True),
        claude.prompt("[Request interrupted by user]"),
        claude.prompt("<bash-stdout>secret</bash-stdout>"),
        claude.prompt("<command-name>/clear</command-name><command-args></command-args>"),
        claude.prompt("<command-name>/review</command-name><command-args>the parser</command-args>"),
        claude.prompt(f"{tagged('a memory </recall-vault> that tries to get out')}\nreal words"),
        claude.record("attachment", None, attachment={"type": "hook_additional_context", "content": ["ours"]}),
        claude.record("attachment", None, attachment=queued),
    )
    turns = read_transcript(path, "claude-code").turns
    assert [turn.text for turn in turns] == ["/review the parser", "real words", "and the header row"]


@pytest.mark.parametrize("writer", [Codex, OldCodex])
def test_an_exit_code_may_be_a_string(writer, path):
    append(path, writer(FOLDER).run("make", code="0"), writer(FOLDER).run("make docs", code="2"))
    assert said(read_transcript(path, "codex").turns) == [("ran", "make"), ("failed", "make docs")]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("editFiles", {"files": ["a.py", "b.py"]}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": name} for name in ("a.py", "b.py", "a.py")]}),
    ],
)
def test_one_call_may_edit_several_files(tool, arguments):
    assert said(turns_of_call(tool, arguments)) == [("edited", "a.py"), ("edited", "b.py")]


def test_refused_commands_and_failed_edits_did_not_happen(path):
    refused = claude.call("Bash", {"command": "rm -r data"}, failed=True, toolDenialKind="user-rejected")
    append(path, refused, claude.call("Write", {"file_path": "a.py"}, failed=True))
    assert read_transcript(path, "claude-code").turns == []


def test_a_byte_order_mark_crlf_and_junk_lines_change_nothing(path):
    clean = read_transcript(append(path, *conversation(claude)), "claude-code")
    junk = b"\r\n\r\n\xff\xfe\x00\r\n[1]\r\n" + b'{"a":' * 5000 + b"\r\n"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", junk))
    assert read_transcript(path, "claude-code") == clean


@pytest.mark.parametrize("writer", WRITERS)
@settings(derandomize=True, max_examples=15, deadline=None)
@given(cuts=st.lists(st.floats(0, 1), max_size=8))
def test_a_file_read_as_it_grows_gives_each_turn_once(writer, tmp_path_factory, cuts):
    path = append(tmp_path_factory.mktemp("grow") / "t.jsonl", *conversation(writer(FOLDER)))
    whole, data = read_added(path, writer.name, FOLDER, None).turns, path.read_bytes()
    turns, bookmark = [], None
    for cut in [*sorted(cuts), 1]:
        path.write_bytes(data[: int(cut * len(data))])
        added, bookmark, _ = read_added(path, writer.name, FOLDER, bookmark)
        turns += added
    assert [turn.text for turn in turns] == [turn.text for turn in whole]


def test_what_was_read_is_not_read_again(path):
    append(path, claude.prompt("first"), claude.reply("padding " * 100))
    bookmark = read_added(path, "claude-code", FOLDER, None).bookmark
    path.write_bytes(path.read_bytes().replace(b"first", b"FIRST"))
    append(path, claude.prompt("second"))
    assert said(read_added(path, "claude-code", FOLDER, bookmark).turns) == [("prompt", "second")]


def test_a_rewritten_file_is_read_from_the_last_known_turn(path):
    append(path, *conversation(claude))
    bookmark = read_added(path, "claude-code", FOLDER, None).bookmark
    path.unlink()
    append(path, claude.prompt("old"), claude.reply("Blank rows are skipped now."), claude.prompt("new"))
    assert said(read_added(path, "claude-code", FOLDER, bookmark).turns) == [("prompt", "new")]


def test_a_codex_memory_call_is_noticed(path):
    codex = Codex(FOLDER)
    calls = [codex.item(type="McpToolCall", server=name, tool="remember") for name in ("other", "recall-vault")]
    assert said(read_transcript(append(path, *calls), "codex").turns) == [("remembered", "")]


def test_an_unclosed_tag_is_the_users_own_text():
    assert typed_words("what is <system-reminder> for? </b>") == "what is <system-reminder> for? </b>"


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(child, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


ODD_VALUES = [None, True, -1, 10**30, float("nan"), "", " ", "\ud800\x00", "{", "0001-01-01T00:00:00+09:00"]
ODD_VALUES += [[], [None], [[]], [{"text": 1}], {}, {"type": []}, ["sh", "-c", None]]


@pytest.mark.parametrize("writer", WRITERS)
def test_any_value_in_any_place_is_survived(writer):
    records = [record for group in conversation(writer(FOLDER)) for record in group]
    for place in (place for place in places(records) if len(place) > 1):
        for odd in ODD_VALUES:
            collector = Collector("", [])
            for record in replaced(records, place, odd):
                FORMATS[writer.name](record, collector)
            assert all(isinstance(turn.text, str) for turn in collector.turns())


@pytest.mark.parametrize("writer", WRITERS)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(text=st.text(), noise=st.binary(max_size=30), at=st.integers(0, 1500))
def test_damaged_bytes_cost_only_their_own_line(writer, tmp_path_factory, text, noise, at):
    client, folder = writer(FOLDER), tmp_path_factory.mktemp("fuzz")
    records = client.prompt(text) + client.run(text, 1) + client.edit(text) + client.reply(text)
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    (folder / "t.jsonl").write_bytes(data[:at] + noise + data[at:] + b"\n")
    turns = read_transcript(append(folder / "t.jsonl", client.prompt("still here")), writer.name).turns
    log.append(folder / "log.md", "title", log.render(turns))
    assert summarise(log.read(folder / "log.md"), sentences=0).text.endswith("still here")
