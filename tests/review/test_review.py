import sys

import pytest

from recall_vault import VaultError
from tests.support import StdioServer, cli, cli_json, file_of, git, ids, write

OLD = "---\ncreated: 2020-01-05\nreviewed: true\n---\n"


def reasons(vault, **options):
    return {row["id"]: row["reasons"] for row in vault.review(**options)["results"]}


def test_conflicts_come_first_then_stale_then_unreviewed(vault):
    new = vault.remember("Deploys run at noon.")["id"]
    write(vault, "semantic/old.md", f"{OLD}The build takes an hour.")
    write(vault, "semantic/clash.md", "---\nconflict: two ports\n---\nThe port is 3000.")
    queue = cli_json("review")
    assert ids(queue) == ["clash", "old", new]
    assert queue["counts"] == {"conflict": 1, "stale": 1, "unreviewed": 2}
    assert ids(cli_json("review", "--only", "stale")) == ["old"]
    assert ids(vault.review(limit=1, offset=1)) == ["old"]
    assert "1 conflict, 1 stale, 2 unreviewed" in cli("review", "--list").stdout
    with pytest.raises(VaultError, match="conflict, stale, unreviewed"):
        vault.review(only="new")


def test_what_is_archived_replaced_or_checked_is_not_asked_about(vault):
    old = vault.remember("The port is 3000.")["id"]
    vault.mark_reviewed(vault.remember("The port is 8787.", replaces=old)["id"])
    vault.archive_memory(vault.remember("The cache is Redis.")["id"])
    write(vault, "episodic/outage.md", f"{OLD}The site was down.")
    assert cli("review").stdout == "Nothing to review.\n"


def test_a_use_ends_staleness_but_looking_at_the_queue_does_not(vault):
    write(vault, "semantic/old.md", f"{OLD}The build takes an hour.")
    for _ in range(2):
        assert reasons(vault)["old"]["stale"].startswith("unused for")
    vault.read_memory("old")
    assert reasons(vault) == {}


def test_keeping_accepts_files_that_changed_or_went(vault, repo):
    for name in ("api.py", "db.py"):
        (repo / name).write_bytes(b"one")
    note = vault.remember("The API talks to the database.", files=["api.py", "db.py"])["id"]
    vault.mark_reviewed(note)
    (repo / "api.py").write_bytes(b"two")
    (repo / "db.py").unlink()
    assert reasons(vault) == {note: {"stale": "api.py changed, db.py is gone"}}
    vault.mark_reviewed(note)
    assert reasons(vault) == {} and vault.read_memory(note)["files"] == {"api.py": "unchanged"}


def test_an_agents_rewrite_needs_a_new_review(vault):
    vault.mark_reviewed(note := vault.remember("The port is 3000.")["id"])
    vault.update_memory(note, content="The port is 8787.")
    assert list(reasons(vault)[note]) == ["unreviewed"]


def test_other_projects_show_only_their_conflicts(vault):
    other = vault.remember("Posts are drafted in Vim.", project="blog")["id"]
    write(vault, "clash.md", "---\nconflict: two themes\n---\nDark.", project="blog")
    assert list(reasons(vault)) == ["clash"]
    assert reasons(vault, project="shop") == {}
    assert list(reasons(vault, project="*")) == ["clash", other]


def test_conflict_markers_cannot_be_kept(vault):
    write(vault, "port.md", "Port\n<<<<<<< HEAD\n3000\n=======\n8787\n>>>>>>> main\n")
    done = cli("review", stdin="k\nq\n")
    assert "markers at line 2" in done.stderr and "1 left to review" in done.stdout


def test_it_shows_who_wrote_each_note_and_from_where(vault):
    write(vault, "pulled.md", "From a colleague.")
    git(vault.layout.root, "init")
    git(vault.layout.root, "add", "-A")
    git(vault.layout.root, "commit", "-m", "Sync 1 file from kiwi")
    write(vault, "typed.md", "Typed \x1b[2J by hand.")
    with StdioServer() as server:
        server.call("remember", content="The port is 3000.", source="README.md")
    vault.remember("the port is 3000")
    shown = cli("review", stdin="s\ns\ns\n").stdout
    assert "written here by an agent on" in shown and "source: README.md" in shown
    assert "committed by test from kiwi on" in shown
    assert shown.count("probably saved by hand") == 1 and "\x1b" not in shown


def test_the_walk_keeps_edits_archives_deletes_and_skips(vault, monkeypatch, tmp_path):
    for day, name in enumerate(["unseen", "deleted", "archived", "skipped", "edited", "kept"], 1):
        write(vault, f"semantic/{name}.md", f"---\ncreated: 2020-01-0{day}\nconflict: why\n---\nOld text.\n")
    (editor := tmp_path / "editor.py").write_bytes(b"import sys; open(sys.argv[1], 'ab').write(b'New.')")
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{editor}"')
    done = cli("review", stdin="what?\nk\nedit\n\nA\nd\n")
    assert done.stdout.endswith("1 kept, 1 updated, 1 archived, 1 deleted, 2 left to review.\n")
    assert list(reasons(vault)) == ["skipped", "unseen"]
    assert vault.read_memory("edited")["text"] == "Old text.\nNew."
    assert vault.read_memory("archived")["archived"]
    assert b"conflict" not in file_of(vault, "kept").read_bytes()
    assert vault.restore("deleted")["status"] == "restored"
