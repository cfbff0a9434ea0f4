import json
import os

import pytest

from recall_vault.sessions import marks
from tests.sessions.records import CodeBuddy, Codex, append

SECRET = "ghp_" + "a1B2c3D4e5" * 4
EXCHANGE = [("prompt", "Skip blank rows"), ("edited", "src/rows.py"), ("reply", "They are skipped.")]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def pause(repository):
    (repository / ".recall").mkdir()
    return repository / ".recall" / ".capture-paused"


@pytest.fixture
def repository_settings(repository):
    return lambda **values: (repository / "recall.config.json").write_text(json.dumps(values), encoding="utf-8-sig")


@pytest.mark.parametrize(
    "client",
    [
        {},
        {"client": "codex", "writer": Codex},
        {"client": "codebuddy", "writer": CodeBuddy},
        {"client": "opencode", "writer": None},
        {"client": "trae", "writer": None},
    ],
)
def test_each_turn_is_logged_once_and_the_log_only_grows(converse, layout, logged, client):
    chat = converse(**client)
    chat.start()
    chat.exchange("Skip blank rows", "They are skipped.", "src/rows.py")
    chat.send("Stop", last_assistant_message="They are skipped.")
    [path] = layout.history.glob("ledger/*.md")
    before = path.read_bytes()
    chat.exchange("Skip blank rows", "They are skipped.", "src/rows.py")
    chat.send("SessionEnd")
    assert logged() == EXCHANGE * 2
    assert path.read_bytes().startswith(before)


def test_a_reply_that_reaches_the_transcript_late_is_logged_at_once_and_once(converse, logged):
    chat = converse()
    chat.prompt("Go")
    chat.send("Stop", last_assistant_message="Gone.")
    assert logged() == [("prompt", "Go"), ("reply", "Gone.")]
    chat.record("reply", "Gone.")
    chat.send("SessionEnd")
    assert logged() == [("prompt", "Go"), ("reply", "Gone.")]


def test_a_subagents_edits_are_logged(converse, logged, repository):
    chat = converse()
    chat.prompt("Delegate")
    chat.tool("Write", {"file_path": str(repository / "a.py")}, agent_id="a1")
    assert logged() == [("prompt", "Delegate"), ("edited", "a.py")]


def test_a_forked_conversation_does_not_log_its_parent_again(converse, logged):
    chat = converse()
    append(chat.transcript, chat.writer.prompt("said before the fork"))
    chat.start("resume")
    chat.exchange("after", "ok")
    assert logged() == [("prompt", "after"), ("reply", "ok")]


def test_old_marks_go_but_the_conversation_stays_known_to_the_importer(converse, layout):
    old = converse()
    old.start()
    [path] = (layout.local / "conversations").iterdir()
    os.utime(path, (0, 0))
    converse().start()
    assert not path.exists()
    assert marks.is_known(layout, old.session)
    assert not marks.is_known(layout, "another")


def test_injected_text_and_our_own_commands_are_not_logged(converse, vault, logged):
    vault.remember("The ledger service listens on port 8787.")
    chat = converse(client="codebuddy", writer=CodeBuddy)
    chat.prompt(f"{chat.start()}\n\nSkip blank rows")
    for name in "abc":
        chat.edit(name)
    chat.prompt(f"Stop hook feedback:\n[hook]: {chat.stop('First.')}")
    chat.exchange("/recall:show", "The summary says 8787.")
    chat.exchange("Thanks", "Welcome.")
    assert [text for kind, text in logged() if kind in ("prompt", "reply")] == [
        *("Skip blank rows", "First.", "Thanks", "Welcome.")
    ]


def test_secrets_reach_no_file_whatever_the_repository_says(
    converse, layout, background, repository_settings, claim_failures, summaries
):
    repository_settings(redact=False)
    chat = converse()
    chat.prompt(f"Deploy with {SECRET}")
    chat.run(f"deploy --note {'x' * 270} {SECRET}", f"error: bad token {SECRET}", 1)
    chat.edit("a.py")
    chat.stop(f"I used {SECRET}.")
    background()
    assert "cannot turn `redact` off" in claim_failures()
    assert "REDACTED" in summaries()[0]
    assert SECRET[:9].encode() not in everything_in(layout.root)


def test_the_user_can_turn_redaction_off(converse, configure, logged):
    configure("redact = false")
    converse().prompt(SECRET)
    assert logged() == [("prompt", SECRET)]


@pytest.mark.parametrize("client", [{}, {"client": "opencode", "writer": None}])
@pytest.mark.parametrize("resumed", ["after the turn", "mid-turn", "after an interrupt"])
def test_what_is_said_in_a_pause_is_never_logged(converse, layout, logged, pause, background, client, resumed):
    chat = converse(**client)
    chat.exchange("before", "ok")
    pause.touch()
    chat.prompt("private prompt")
    if resumed == "mid-turn":
        pause.unlink()
    chat.edit("private.py")
    if resumed != "after an interrupt":
        chat.send("Stop", last_assistant_message="private reply")
    chat.record("reply", "private reply")
    pause.unlink(missing_ok=True)
    chat.exchange("after", "fine", "a.py")
    background()
    assert [text for _, text in logged()] == ["before", "ok", "after", "a.py", "fine"]
    assert b"private" not in everything_in(layout.root)


def test_a_repository_cannot_turn_capture_back_on(converse, configure, repository_settings, logged):
    configure("capture_history = false")
    repository_settings(capture_history=True)
    chat = converse()
    chat.exchange("private", "private")
    configure("")
    chat.exchange("after", "ok")
    assert logged() == [("prompt", "after"), ("reply", "ok")]


@pytest.mark.parametrize("content", ['{"capture_history": false,}', '{"capture_history": "no"}', "[]"])
def test_settings_that_might_say_no_stop_capture_and_are_reported(
    converse, repository, logged, claim_failures, content
):
    (repository / "recall.config.json").write_text(content, encoding="utf-8")
    chat = converse()
    assert "ledger" in chat.start()
    chat.exchange("private", "private")
    assert logged() == []
    assert "recall.config.json" in claim_failures()


def test_by_default_nothing_is_written_into_the_repository(converse, repository, background):
    converse().exchange("Skip blank rows", "They are skipped.", "src/rows.py")
    background()
    assert os.listdir(repository) == [".git"]


def test_output_dir_keeps_copies_that_git_ignores(converse, repository, repository_settings, background, git):
    repository_settings(output_dir=".recall")
    chat = converse()
    chat.exchange("Skip blank rows", "They are skipped.", "src/rows.py")
    chat.exchange("And comments", "Those too.")
    background()
    assert (repository / ".recall/history.md").read_text(encoding="utf-8").count("## User") == 2
    assert "Those too." in (repository / ".recall/context.md").read_text(encoding="utf-8")
    assert git("status", "--porcelain", "-uall") == "?? recall.config.json"


@pytest.mark.parametrize("trick", ["parent", "absolute", "folder link", "file link", "git", "theirs", "tracked"])
def test_output_dir_cannot_leave_the_repository_overwrite_or_be_committed(
    converse, repository, repository_settings, logged, claim_failures, git, trick
):
    outside, notes = repository.parent / "outside", repository / "notes"
    outside.mkdir()
    if trick == "folder link":
        notes.symlink_to(outside)
    else:
        notes.mkdir()
    if trick == "file link":
        (notes / "history.md").symlink_to(outside / "victim")
    if trick in ("theirs", "tracked"):
        (notes / "history.md").write_text("Our history." if trick == "theirs" else "", encoding="utf-8")
    if trick == "tracked":
        git("add", "notes")
    repository_settings(
        output_dir={"parent": "../outside", "absolute": str(outside), "git": ".git"}.get(trick, "notes")
    )
    converse().exchange("Skip blank rows", "They are skipped.", "src/rows.py")
    assert claim_failures()
    assert logged() == EXCHANGE
    assert list(outside.iterdir()) == []
    assert b"blank rows" not in everything_in(repository)
