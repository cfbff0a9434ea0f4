import os
import sys

import pytest

from recall_vault import __version__
from tests.support import cli, cli_json, ids


def test_a_memory_from_birth_to_restore(repo):
    note = cli_json("remember", "--tag", "ops", stdin="\ufeffDeploy on Tuesdays, 周二发布\r\n")["id"]
    assert "Deploy on Tuesdays, 周二发布" in cli("recall", "deploy").stdout
    assert cli_json("recall", "deploy", "--explain")["results"][0]["explain"]["ranks"]["bm25"] == 1
    assert note in cli("list", "--tag", "ops").stdout
    assert "ops" in cli("show", note[:9]).stdout
    cli("forget", note[:9])
    assert note in cli("restore").stdout
    cli("restore", note[:9])
    assert "forgotten" in cli("timeline").stdout
    cli("projects", "rename", "shop", "store")
    assert "store (here)" in cli("projects").stdout
    assert cli_json("stats")["projects"] == {"store": 1}
    assert cli_json("index")["memories"] == 1


def test_edit_opens_the_editor_and_keeps_the_earlier_version(vault, tmp_path):
    note = vault.remember("Deploy on Tuesdays")["id"]
    (editor := tmp_path / "my editor.py").write_text("import sys\nopen(sys.argv[1], 'a').write('DB_PASSWORD=hunter2')")
    done = cli("edit", note, env=os.environ | {"EDITOR": f'"{sys.executable}" "{editor}"'})
    assert "Secrets removed" in done.stderr
    assert vault.read_memory(note)["text"] == "Deploy on Tuesdays\nDB_PASSWORD=[REDACTED:password]"
    assert [each["text"] for each in vault.versions(note)["results"]] == ["Deploy on Tuesdays"]


def test_an_edit_that_was_not_saved_is_kept_until_its_note_is_deleted_for_good(vault, tmp_path):
    note = vault.remember("Deploy on Tuesdays")["id"]
    (editor := tmp_path / "editor.py").write_text("import sys\nopen(sys.argv[1], 'a').write('or Fridays')\nexit(1)")
    done = cli("edit", note, env=os.environ | {"EDITOR": f'"{sys.executable}" "{editor}"'}, check=False)
    [copy] = (vault.layout.local / "editing").iterdir()
    assert str(copy) in done.stderr and "or Fridays" in copy.read_text(encoding="utf-8")
    vault.delete_memory(note, permanent=True)
    assert not copy.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nothing"], "No memory"),
        (["remember"], "empty"),
        (["list", "--as-of", "soon"], "not a date"),
        (["restore", "--version", "2"], "needs the memory's ID"),
    ],
)
def test_an_error_is_one_line_and_status_1(repo, arguments, cause):
    done = cli(*arguments, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_an_empty_listing_tells_an_empty_vault_from_a_narrow_filter(vault):
    assert "No memories here" in cli("list").stdout
    vault.remember("Deploy on Tuesdays")
    assert cli("list", "--tag", "billing").stdout == "No memory passes these filters.\n"


@pytest.mark.parametrize("command", ["review", "context", "log"])
def test_a_mistyped_project_is_named(vault, command):
    vault.remember("Deploy on Tuesdays")
    done = cli(command, "--project", "shpo")
    assert "no project 'shpo'" in done.stderr and "recall-vault" not in done.stdout


def test_columns_line_up_after_wide_characters(vault):
    for project in ("商店", "shop"):
        vault.remember("Deploy on Tuesdays", project=project)
    rows = cli("projects").stdout.replace("商店", "wide").splitlines()[1:]
    assert len({row.index(" 1 ") for row in rows if "shared" not in row}) == 1


def test_remember_names_a_file_that_is_not_there(repo):
    (repo / "src").mkdir()
    done = cli("remember", "The cart rounds down", "--file", "src", "--file", "src/crat.py")
    assert done.stderr.startswith("Not in the project: src/crat.py.")


def test_a_notes_markup_and_escapes_stay_text(vault):
    vault.remember("[bold]x[/] \x1b]0;title\x07 :smile:")
    for printed in (cli("list").stdout, cli("recall", "bold").stdout):
        assert "[bold]x[/] \ufffd]0;title\ufffd :smile:" in printed


def test_the_vault_option_the_version_and_completion(repo, tmp_path):
    note = cli_json(f"--vault={tmp_path / 'v'}", "remember", "Elsewhere")["id"]
    assert (ids(cli_json("--vault", tmp_path / "v", "list")), ids(cli_json("list"))) == ([note], [])
    assert __version__ in cli("--version").stdout
    asking = {
        "_RECALL_VAULT_COMPLETE": "complete_bash",
        "COMP_WORDS": "recall-vault show mem_",
        "COMP_CWORD": "2",
    }
    assert cli(env=os.environ | asking | {"RECALL_VAULT_DIR": str(tmp_path / "v")}).stdout.split() == [note]
