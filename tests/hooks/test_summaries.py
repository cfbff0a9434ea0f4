import json
from functools import partial

import pytest

from tests.hooks.ide import Conversation, run_process
from tests.sessions.records import Codex
from tests.support import cli, eventually

GOAL = "Move the ledger to integer cents"
REPLY = "Totals are integer cents now, because floats drifted. Next step: migrate the refund code."


@pytest.fixture
def command(repository, layout):
    return partial(cli, cwd=repository, check=False)


def test_one_summary_per_conversation_kept_up_to_date(converse, background, summaries, repository, git):
    (repository / "cart.py").write_text("a\n", encoding="utf-8")
    git("add", ".")
    git("commit", "-qm", "Start the cart")
    (repository / "cart.py").write_text("b\n", encoding="utf-8")
    chat = converse()
    chat.exchange(GOAL, REPLY, "cart.py")
    background()
    chat.exchange("And the receipts?", "Receipts print cents too.", "receipt.py")
    background()
    [summary] = summaries()
    wanted = [
        "source: session-summary",
        GOAL,
        "migrate the refund",
        "`receipt.py`",
        "cart.py | 2",
        "Start the cart",
    ]
    assert [words for words in wanted if words not in summary] == []


def test_a_passing_question_gets_no_summary(converse, background, summaries):
    chat = converse()
    chat.exchange("What time is it in Lisbon?", "Noon.")
    chat.send("SessionEnd")
    background()
    assert summaries() == []


@pytest.mark.parametrize("summary_is_ready", [True, False])
def test_the_next_conversation_in_another_client_hears_where_it_left_off(converse, background, summary_is_ready):
    converse().exchange("An older task", "Finished.", "old.py")
    background()
    chat = converse()
    assert chat.exchange(GOAL, REPLY, "a.py", "b.py", "c.py")
    chat.stop("I saved that to memory.")
    if summary_is_ready:
        background()
    briefing = converse(client="codex", writer=Codex).start()
    assert f"- Goal: {GOAL}\n- Where it stopped: {REPLY}" in briefing
    assert "older task" not in briefing


def test_a_killed_conversation_is_summarised_when_the_next_starts(converse, background, summaries):
    killed = converse()
    killed.prompt(GOAL)
    killed.edit("cart.py")
    assert GOAL in converse().start()
    background()
    assert "`cart.py`" in summaries()[0]


def test_a_conversation_is_never_shown_its_own_summary(converse, background):
    chat = converse()
    chat.exchange(GOAL, REPLY, "cart.py")
    background()
    assert chat.prompt("Why integer cents in the ledger?") == ""
    assert "floats drifted" in converse().prompt("Why integer cents in the ledger?")


@pytest.mark.parametrize("change", ["deleted", "edited"])
def test_a_summary_that_the_user_changed_is_left_alone(converse, background, vault, summaries, change):
    chat = converse()
    chat.exchange(GOAL, REPLY, "cart.py")
    background()
    summary = vault.context()["id"]
    vault.delete_memory(summary) if change == "deleted" else vault.update_memory(summary, content="My own words.")
    before = summaries()
    chat.exchange("More", "More done.", "more.py")
    background()
    assert summaries() == before
    assert GOAL not in converse().start()


def test_a_conversation_follows_its_project_through_a_rename(converse, background, vault, layout):
    chat = converse()
    chat.exchange(GOAL, REPLY, "cart.py")
    background()
    vault.rename_project("ledger", "books")
    chat.exchange("More", "More done.", "more.py")
    background()
    assert [path.name for path in (*layout.history.iterdir(), *layout.projects.iterdir())] == ["books"] * 2
    assert "more.py" in vault.context()["text"]


def test_with_auto_save_off_only_the_commands_summarise(converse, background, configure, summaries, command, git):
    git("commit", "-qm", "Start", "--allow-empty")
    configure('auto_save_context = "off"\nsummary_sentences = 1\ninclude_git = false')
    assert "doctor" in command("save").stderr
    converse().exchange(GOAL, f"{REPLY} The cart shows integer cents. Receipts are unchanged.", "cart.py")
    background()
    assert summaries() == []
    assert GOAL not in converse().start()
    assert "has a summary yet" in command("context").stdout

    saved = json.loads(command("save", "--json").stdout)
    assert saved["status"] == "created"
    assert saved["text"].split("## Summary")[1].split("##")[0].count("\n- ") == 1
    assert "## Git" not in saved["text"]
    assert saved["text"] in command("context").stdout
    tail = command("log", "-n", "3").stdout
    assert "floats drifted" in tail
    assert GOAL not in tail


def test_stop_leaves_the_summary_to_another_process(layout, repository, summaries):
    chat = Conversation(layout, repository)
    chat.prompt(GOAL)
    chat.record("edit", "cart.py")
    stopped = run_process(chat.payload("Stop", last_assistant_message=REPLY), "--client", "claude-code")
    assert (stopped.returncode, stopped.stdout, stopped.stderr) == (0, b"", b"")
    assert "migrate the refund code" in eventually(summaries)[0]
