import re

import pytest

from recall_vault.notes import times
from recall_vault.sessions import marks
from tests.importing.helpers import KEY, counts, everything_in, jsonl, links, notes, reasons, tree
from tests.sessions.records import TIME, ClaudeCode, Codex, append
from tests.support import git

RULES = """# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

## Testing

Run `make test`.

```sh
# not a heading
```

### Fixtures

Keep them small.

## Style

Use tabs.

<!-- recall-vault:start -->
## Long-term memory
Ours.
<!-- recall-vault:end -->
"""


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", str(folder))
    return folder


def transcript(path, writer, session="s1", prompt="Fix the rounding of the cart total"):
    path.parent.mkdir(parents=True, exist_ok=True)
    reply = writer.reply("The cause was float arithmetic, so amounts are integer cents.")
    append(path, writer.header(), writer.prompt(prompt), writer.edit("cart.py"), reply)
    path.write_text(path.read_text(encoding="utf-8").replace('"s1"', f'"{session}"'), encoding="utf-8")
    return str(path)


def test_a_rules_file_is_one_memory_per_section(vault, repo):
    tree(repo, {"CLAUDE.md": RULES})
    vault.memory_import("CLAUDE.md")
    assert {title: note.body for title, note in notes(vault).items()} == {
        "Testing": "Run `make test`.\n\n```sh\n# not a heading\n```",
        "Testing › Fixtures": "Keep them small.",
        "Style": "Use tabs.",
    }


def test_a_rule_ends_when_it_leaves_its_file_and_holds_again_when_it_returns(vault, repo):
    def current():
        return {row["title"] for row in vault.list_memories()["results"]}

    def after(text):
        return counts(vault.memory_import(str(tree(repo, {"CLAUDE.md": text}))))

    after(RULES)
    assert after(RULES.replace("## Style", "## Layout")) == {"created": 1, "ended": 1, "unchanged": 2}
    assert current() == {"Testing", "Testing › Fixtures", "Layout"}
    vault.update_memory(notes(vault)["Layout"].id, content="Use spaces.")
    assert after("") == {"ended": 2}
    assert current() == {"Layout"}
    assert after(RULES) == {"updated": 3}
    assert current() == {"Testing", "Testing › Fixtures", "Style", "Layout"}


def test_cursor_rules_keep_their_scope(vault, repo):
    rule = "---\ndescription: Typing\nglobs: *.ts,*.tsx\nalwaysApply: false\n---\nNever use any."
    tree(repo, {".cursor/rules/types.mdc": rule, ".cursorrules": "Be brief."})
    assert "warnings" not in vault.memory_import(".")
    assert notes(vault)["types.mdc"].body.endswith("description: Typing\nglobs: *.ts,*.tsx\n```")
    assert notes(vault)[".cursorrules"].tags == ("rules",)


def test_rules_go_to_their_own_repository_and_the_users_to_shared(vault, tmp_path, home):
    blog = tree(repository(tmp_path / "blog"), {"AGENTS.md": "Blog rule."})
    tree(home, {".claude/CLAUDE.md": "My rule."})
    result = vault.import_paths([str(blog / "AGENTS.md"), "~/.claude/CLAUDE.md"])
    assert [row["project"] for row in result["memories"]] == ["blog", "shared"]
    assert notes(vault, "blog")["AGENTS.md"].origin == "file:AGENTS.md#top"


def test_claude_codes_auto_memory(vault, tmp_path, home):
    blog = repository(tmp_path / "my.博客 app")
    fact = "---\nname: cents\ndescription: Money is cents\nmetadata:\n  type: project\n"
    files = {
        "money.md": fact + "modified: 2026-05-06T07:08:09Z\n---\nIntegers. See [[tone]].",
        "style.md": "---\nname: tone\ntype: feedback\n---\nBe terse.",
        "MEMORY.md": "# Memory\n- [Money](money.md) — cents\n\n## Deploy\nOnly from main.",
    }
    folder = tree(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(blog)) / "memory", files)
    project = vault.import_paths(str(folder))["memories"][0]["project"]
    found = notes(vault, project)
    assert project == blog.name and found.keys() == {"Money is cents", "tone", "Memory › Deploy"}
    money = found["Money is cents"]
    assert (money.body, money.tags) == ("Integers. See [[tone]].", ("project",))
    assert (money.origin, times.iso(money.created)) == ("claude-memory:money.md", "2026-05-06T07:08:09Z")
    assert links(vault, "Money is cents", project) == {("related", "tone")}


def test_auto_memory_of_an_unknown_folder_is_not_guessed(vault, home):
    folder = str(tree(home / ".claude/projects/-gone-for-good/memory", {"a.md": "Fact."}))
    assert "--project" in reasons(vault.import_paths(folder))["a.md"]
    assert counts(vault.import_paths(folder, project="old")) == {"created": 1}


@pytest.mark.parametrize("client", [ClaudeCode, Codex])
def test_a_transcript_becomes_a_private_summary_in_its_own_project(vault, tmp_path, client):
    blog = repository(tmp_path / "blog")
    path = transcript(tmp_path / "t.jsonl", client(blog), prompt=f"{'Fix the cart. ' * 4}{KEY}")
    assert counts(vault.import_paths(path)) == {"created": 1}
    (note,) = notes(vault, "blog").values()
    assert (note.type, note.origin, note.created) == ("episodic", "session:s1", times.parse(TIME, ""))
    assert note.path.startswith("episodic/sessions/") and "integer cents" in note.body
    assert "Zx81" not in everything_in(vault)
    assert counts(vault.import_paths(path)) == {"unchanged": 1}


def test_two_repositories_of_one_name_stay_two_projects(vault, tmp_path):
    for name in "ab":
        transcript(tmp_path / f"logs/{name}.jsonl", Codex(repository(tmp_path / name / "api")), name)
    assert len({row["project"] for row in vault.import_paths(str(tmp_path / "logs"))["memories"]}) == 2


def test_conversations_that_may_be_private_or_have_no_project_are_skipped(vault, repo, tmp_path, home):
    paused = tree(repository(tmp_path / "paused"), {".recall/.capture-paused": ""})
    for name, folder in {"seen": repo, "paused": paused, "home": home}.items():
        transcript(tmp_path / f"logs/{name}.jsonl", ClaudeCode(folder), name)
    with marks.held(vault.layout, marks.key_of("seen")):
        pass
    result = vault.import_paths(str(tmp_path / "logs"))
    assert not result["memories"]
    assert "Hooks followed" in reasons(result)["seen.jsonl"]
    assert "paused" in reasons(result)["paused.jsonl"]
    assert "--project" in reasons(result)["home.jsonl"]


def test_the_reference_servers_graph(vault, repo):
    def entity(name, *observations):
        return {"type": "entity", "name": name, "entityType": "Service", "observations": observations}

    def relation(name, kind, other):
        return {"type": "relation", "from": name, "to": other, "relationType": kind}

    graph = jsonl(entity("API", "Listens on 8787", "Is\u2028stateless"), entity("C#"), entity("api", "Old"))
    graph += "\n{broken\n\n" + jsonl(relation("API", "depends_on", "C#"), relation("C#", "calls", "api"))
    tree(repo, {"memory.jsonl": "\ufeff" + graph.replace("\n", "\r\n")})
    result = vault.memory_import("memory.jsonl")
    assert counts(result) == {"created": 3} and result["warnings"][0]["problem"].startswith("Line 4")
    api = notes(vault)["API"]
    assert (api.body, api.tags) == (
        "- Listens on 8787\n- Is\u2028stateless\n- depends_on [[C#]]",
        ("service",),
    )
    assert (links(vault, "API"), links(vault, "C#")) == ({("depends-on", "C#")}, {("related", "api")})


def test_the_recall_plugins_folder(vault, repo, tmp_path):
    def session(name, goal):
        turns = f"**You:** {goal}\n  - `Edit: {repo / 'cart.py'}`\n  - `Bash: make`\n\n**Claude:** Done."
        return f"\n\n## Session {name} — 2026-06-17 08:22\n\n{turns}\n"

    files = {
        "history.md": "# Recall History\n" + session("aaaa1111", "Round the totals") + session("bbbb2222", "Both"),
        "history/cccc3333.md": session("cccc3333", "Rename the module"),
        "context.md": "# Project Context — shop (updated 2026-06-18T09:00:00)\n\n## Goal\nShip it",
    }
    tree(repo / ".recall", files)
    full = transcript(tmp_path / "t.jsonl", ClaudeCode(repo), "bbbb2222-rest")
    assert counts(vault.import_paths([".recall", full])) == {"created": 4}
    assert all(note.path.startswith("episodic/sessions/") for note in notes(vault).values())
    first = notes(vault)["Session: Round the totals"]
    assert "`cart.py`" in first.body and "`make`" in first.body
    assert first.created == times.parse("2026-06-17 08:22", "")
    assert "Session: Both" not in notes(vault)


def test_half_an_emoji_in_json_does_not_stop_the_import(vault, repo):
    line = r'{"type":"entity","name":"A\ud83d","entityType":"b\ud83d","observations":["cut \ud83d"]}'
    tree(repo, {"memory.jsonl": line})
    assert counts(vault.memory_import("memory.jsonl")) == {"created": 1}
    assert notes(vault)["A?"].body == "- cut ?"


def test_a_nul_in_json_does_not_make_a_binary_note(vault, repo):
    entity = {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Rows\0 on Sundays"]}
    vault.import_paths(str(tree(repo, {"memory.jsonl": jsonl(entity)}) / "memory.jsonl"))
    assert notes(vault)["Ada"].body == "- Rows on Sundays"
