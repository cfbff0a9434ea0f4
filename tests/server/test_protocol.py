"""The real process, through the SDK's client."""

import inspect
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters, types

from recall_vault import Vault
from recall_vault.server.tools import TOOLS
from recall_vault.vault.filters import Filters
from tests.support import COMMAND, StdioServer, ToolError, ids

pytestmark = pytest.mark.anyio
both_eras = pytest.mark.parametrize("era", [{}, {"mode": "legacy"}], ids=["2026-07-28", "handshake"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(folder, **options):
    process = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ), cwd=folder)
    async with Client(process, **options) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        yield client, call


@both_eras
async def test_every_tool(repo, era):
    (repo / "docs").mkdir()
    (repo / "docs/guide.md").write_text("# Guide\n\nInvoices go out monthly.")
    async with connect(repo, **era) as (client, call):
        assert "not orders" in client.instructions
        assert await call("recall", query="port") == {"results": [], "est_tokens": 0}
        old = (await call("remember", content="The API listens on 3000", tags=["api"]))["id"]
        new = (await call("remember", content="The API listens on 8787", replaces=old))["id"]
        assert ids(await call("recall", query="API")) == [new]
        await call("update_memory", id=new, title="Port")
        await call("set_memory_priority", id=new, priority=3)
        await call("reinforce", id=new)
        await call("link", from_id=new, to_id=old, relation="caused-by")
        note = await call("read_memory", id=new)
        assert (note["title"], note["priority"], note["links"][0]["id"]) == ("Port", 3, old)
        await call("archive_memory", id=new)
        assert (await call("list_memories"))["total"] == 0
        await call("delete_memory", id=new)
        assert ids(await call("list_memories")) == [old]
        assert (await call("timeline", this_session=True))["events"][-1]["event"] == "forgotten"
        await call("memory_import")
        assert "monthly" in (await call("recall", query="invoices"))["results"][0]["text"]
        assert (await call("memory_setup"))["rules_file"].endswith("AGENTS.md")
        assert (await call("health_check"))["status"] == "ok"


@both_eras
async def test_the_clients_roots_name_the_project(repo, home, era):
    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.as_uri())])

    async with connect(home, list_roots_callback=roots, **era) as (_, call):
        assert (await call("remember", content="From the roots"))["project"] == "shop"


@both_eras
async def test_the_backlog_is_mentioned_once_and_distilled(repo, era):
    async with connect(repo, **era) as (client, call):
        await call("remember", content="Something")
        replies = [await call("recall", query=f"question {number}") for number in range(55)]
        assert [at for at, reply in enumerate(replies) if "reminder" in reply] == [49]
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["distill"]
        assert "'question 54' -> no strong hit" in (await client.get_prompt("distill")).messages[0].content.text
        assert (await call("health_check"))["journal_backlog"] == 0


def test_the_environment_and_codex_name_the_project(repo, home):
    with StdioServer(cwd=home, env=os.environ | {"CLAUDE_PROJECT_DIR": str(repo)}) as server:
        assert server.call("remember", content="One")["project"] == "shop"
    with StdioServer(cwd=home, env=os.environ | {"WORKSPACE_FOLDER_PATHS": "${workspaceFolder}"}) as server:
        with pytest.raises(ToolError, match="Pass `project`"):
            server.call("remember", content="Two")
        meta = {"x-codex-turn-metadata": {"workspaces": {str(repo): {}}}}
        reply = server.request("tools/call", {"name": "remember", "arguments": {"content": "Two"}, "_meta": meta})
        assert reply["structuredContent"]["project"] == "shop"


def test_bad_calls_are_errors_that_name_the_cause_and_are_journalled(vault):
    bad = [
        ("recall", {}, "needs query"),
        ("recall", {"query": "x", "limit": "many"}, "limit"),
        ("recall", {"query": "x", "limit": 101}, "1 to 100"),
        ("recall", {"query": "x" * 10_001}, "10,000"),
        ("recall", {"query": "x", "as_of": "soon"}, "not a date"),
        ("read_memory", {"id": "nothing"}, "No memory"),
        ("teleport", {}, "no tool"),
    ]
    with StdioServer() as server:
        for tool, arguments, cause in bad:
            with pytest.raises(ToolError, match=cause):
                server.call(tool, **arguments)
        reply = server.call("recall", query=8787, tags="a", tagz=["b"], wait_for_previous=True)
        assert reply["ignored_arguments"] == ["tagz"]
    (day,) = vault.layout.journal.iterdir()
    assert [json.loads(line)["status"] for line in day.read_text().splitlines()] == ["error"] * len(bad) + ["ok"]


def test_the_tool_list_is_small_annotated_and_true_to_the_api(repo):
    with StdioServer() as server:
        listed = server.request("tools/list", {})
    assert len(json.dumps(listed)) < 12_000
    assert [tool["name"] for tool in listed["tools"]] == list(TOOLS)
    for tool in listed["tools"]:
        accepted = {*inspect.signature(getattr(Vault, tool["name"])).parameters, *Filters.__annotations__}
        assert accepted >= tool["inputSchema"]["properties"].keys()
        assert tool["annotations"]["openWorldHint"] is False


def test_the_server_exits_when_stdin_closes(repo, with_model):
    server = StdioServer()
    server.call("remember", content="Something")
    assert server.close() == 0


def test_calls_sent_just_before_stdin_closes_are_carried_out_in_order(vault):
    facts = [f"Fact number {number}" for number in range(20)]
    with StdioServer() as server:
        for number, fact in enumerate(facts, 100):
            call = {"name": "remember", "arguments": {"content": fact}}
            server.send({"id": number, "method": "tools/call", "params": call})
    assert [event["text"] for event in vault.timeline()["events"]] == facts


def test_listing_loads_no_heavy_library(vault):
    vault.remember("Something")
    vault.index()
    script = "import sys\nfrom recall_vault.cli.app import run\ntry: run(['list'])\nfinally: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "Something" in loaded
    assert not {"mcp", "numpy", "yaml", "pydantic", "onnxruntime", "sklearn", "starlette"} & set(loaded)
