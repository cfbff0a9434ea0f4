import json
import os

import pytest

from recall_vault import Vault
from recall_vault.errors import VaultError
from tests.importing.helpers import counts, everything_in, notes, reasons, tree
from tests.sessions.records import Codex, append
from tests.support import StdioServer, ToolError

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")


@pytest.fixture
def outside(tmp_path):
    return tree(tmp_path / "shop-private", {"diary.md": "Dear diary"})


def test_the_tool_refuses_paths_outside_the_project(vault, repo, outside):
    tree(repo, {"docs/a.md": "A"})
    for path in (str(outside), "../shop-private/diary.md", "docs/../..", "~", "../no-such-folder"):
        with pytest.raises(VaultError, match="outside the project"):
            vault.memory_import(["docs", path])
    assert not notes(vault)
    assert counts(vault.import_paths(str(outside))) == {"created": 1}


@needs_links
@pytest.mark.parametrize("method", ["memory_import", "import_paths"])
def test_no_walk_follows_a_link_out(vault, repo, outside, method):
    tree(repo, {"docs/a.md": "A", ".env": "Dear diary"})
    (repo / "docs/file.md").symlink_to(outside / "diary.md")
    (repo / "docs/folder").symlink_to(outside)
    (repo / "docs/env.md").symlink_to(repo / ".env")
    (repo / "docs/loop").symlink_to(repo / "docs")
    (repo / "docs/same.md").symlink_to("a.md")
    (repo / ".trae").mkdir()
    (repo / ".trae/documents").symlink_to(outside)
    os.mkfifo(repo / "docs/pipe.md")
    result = getattr(vault, method)()
    assert counts(result) == {"created": 1}
    assert reasons(result).keys() == {"file.md", "folder", "documents", ".env", "pipe.md"}
    assert "Dear diary" not in everything_in(vault)
    with pytest.raises(VaultError, match="outside the project"):
        vault.memory_import("docs/file.md")


def test_the_tool_writes_only_to_its_own_project(vault, repo, outside):
    note = {"path": "semantic/a.md", "text": "Planted", "modified_ns": 0}
    export = {
        "format": "recall-vault-export",
        "version": 1,
        "projects": [{"name": "shared", "notes": [note]}],
    }
    tree(repo, {"docs/vault.json": json.dumps(export)})
    writer = Codex(outside)
    append(repo / "docs/t.jsonl", writer.header(), writer.prompt("Fix the cart total"), writer.reply("Done."))
    assert [row["project"] for row in vault.memory_import()["memories"]] == ["shop"]
    for result in (vault.memory_import("docs/vault.json"), vault.import_paths("docs")):
        assert "only by name" in reasons(result)["vault.json"]
    assert not notes(vault, "shared")


def test_without_a_project_the_tool_reads_nothing(home):
    tree(home, {"docs/a.md": "A"})
    with Vault() as vault, pytest.raises(VaultError, match="no project"):
        vault.memory_import("docs")


def test_over_mcp_the_reply_is_bounded_and_pages_are_found_at_once(repo, outside):
    tree(repo / "docs", {f"{number}.{kind}": f"word{number}" for number in range(60) for kind in ("md", "png")})
    tree(repo / "docs", {"z.md": b"\xff"})
    with StdioServer() as server:
        text = server.text("memory_import")
        assert server.call("recall", query="word59")["results"][0]["text"] == "word59"
        with pytest.raises(ToolError, match="outside the project"):
            server.call("memory_import", paths=[str(outside)])
    reply = json.loads(text)
    assert len(text) < 3000
    assert (reply["created"], reply["more_skipped"], reply["skipped"][0]["file"]) == (60, 51, "docs/z.md")
