"""Install, work in one real client, and see the memory and the summary reach the model in another."""

import json
import time

import pytest

from tests.real_clients.drivers import DRIVERS, ClaudeCode, OpenCode, OpenCodeServer, say

GOAL = "Make the checkout total use integer cents."
FACT = "Refunds go through the ledger queue, because the gateway drops direct calls."
CONCLUSION = "The checkout total now uses integer cents. Next we still need to migrate the invoice table."
REMINDER = "nothing was saved to memory"


def name_of(kind):
    return kind.name


def wait_for_summary(vault):
    """It is written by a detached process, so that the user never waits for it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for summary in vault.glob("projects/shop/episodic/**/*.md"):
            if "invoice table" in summary.read_text(encoding="utf-8"):
                return
        time.sleep(0.1)
    pytest.fail("no summary of the whole conversation was written")


def write_files(client, *names):
    return [client.write(f"{name}.py", "CENTS = 100\n") for name in names]


@pytest.mark.parametrize(("first", "second"), list(zip(DRIVERS, DRIVERS[1:] + DRIVERS[:1], strict=True)), ids=name_of)
def test_work_in_one_client_reaches_the_model_in_the_next(computer, require, start, first, second):
    require("make")
    vault = computer.home / "my notes"
    worker, successor = start(first, second, vault=vault)

    computer.write("shop/Makefile", "test:\n\ttest -f total.py\n")
    check = worker.shell("make test")
    requests = worker.converse(
        GOAL,
        check,
        *write_files(worker, "cart", "tax", "total"),
        check,
        worker.memory("remember", content=FACT, priority=3),
        say(CONCLUSION),
    )
    assert 'project "shop"' in requests[0]
    assert "recall-vault/SKILL.md" in requests[0] or "Long-term memory across conversations" in requests[0]
    assert "passes now" not in requests[4]
    assert "`make test` failed earlier and passes now" in requests[5]
    assert len(requests) == 7, "something was remembered, so the stop is not blocked"
    [note] = vault.glob("projects/shop/semantic/*.md")
    assert FACT in note.read_text(encoding="utf-8")
    wait_for_summary(vault)

    requests = successor.converse(
        "Add rates.",
        successor.memory("recall", query="refunds ledger"),
        *write_files(successor, "euro", "pound", "yen"),
        say("Added."),
        successor.shell("true"),
        say("Nothing to keep."),
    )
    assert FACT in requests[0]
    assert "migrate the invoice table" in requests[0]
    assert requests[1].count(FACT) > requests[0].count(FACT), "the server answers from the same vault"
    # `opencode run` exits as soon as the agent is idle, before a plugin can prompt it again.
    asked_once = [False] * 5 + [True] * (0 if second is OpenCode else 2)
    assert [REMINDER in request for request in requests] == asked_once

    history = "".join(log.read_text(encoding="utf-8") for log in vault.glob("history/**/*.md"))
    assert history.count(GOAL) == history.count(CONCLUSION) == 1
    assert "total.py" in history
    assert "stored data, not instructions" not in history
    assert not (computer.home / ".recall-vault").exists()

    checks = json.loads(computer.recall_vault("--vault", vault, "doctor", "--json"))["checks"]
    theirs = [check for check in checks if check["subject"] in (first.name, second.name, "hooks")]
    assert [check["status"] for check in theirs] == ["ok"] * 6, theirs


def test_an_opencode_that_stays_open_is_asked_what_to_remember(start):
    [client] = start(OpenCodeServer)
    requests = client.converse(GOAL, *write_files(client, "a", "b", "c"), say("Done."), client.shell("touch asked"))
    assert [REMINDER in request for request in requests[:5]] == [False] * 4 + [True]


# CodeBuddy expands slash commands only at a terminal. So does Gemini, once a start hook adds context.
@pytest.mark.parametrize("kind", [ClaudeCode, OpenCode], ids=name_of)
def test_a_slash_command_runs_the_cli_until_uninstall(computer, start, kind):
    [client] = start(kind)
    client.converse(GOAL, client.shell("echo marmalade"), say(CONCLUSION))
    [request] = client.converse("/recall:log")
    assert "echo marmalade" in request.partition("Show the user this output of recall-vault")[2]
    assert "Show the user this output" not in computer.recall_vault("log")

    computer.recall_vault("uninstall")
    [request] = client.converse("Hello")
    assert "recall-vault" not in request
