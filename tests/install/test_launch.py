"""The command that clients are given."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault.clients.install import launch, program
from recall_vault.errors import VaultError

awkward_words = st.lists(st.text("ab /\\'\"$&`;%记‘’", min_size=1), min_size=1, max_size=4)


@given(awkward_words, st.sampled_from(["bash", "powershell"]))
def test_a_command_line_gives_back_its_words(words, shell):
    assert launch.split(launch.join(words, shell), shell) == words


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_shell_takes_paths_as_text():
    words = ["a b", "it's", "$HOME", "`id`", "x;y", "记忆"]
    line = launch.join(["printf", "%s\\n", *words], "bash")
    assert subprocess.check_output(line, shell=True, encoding="utf-8").splitlines() == words


def test_powershells_curly_quotes_stay_text():
    assert launch.join(["C:/O’Neil/x"], "powershell") == "& 'C:/O’’Neil/x'"


def test_a_windows_path_in_another_script_needs_no_quotes_in_either_shell():
    words = ["C:/Users/张三/recall-vault.exe", "hook"]
    assert launch.join(words, "bash") == launch.join(words, "powershell") == " ".join(words)


GIT = {"vcs": "git", "commit_id": "abc"}


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (None, "recall-vault==1.2"),
        ({"url": "file:///src/a%20b", "dir_info": {}}, "recall-vault @ file:///src/a%20b"),
        ({"url": "https://example.com/r", "vcs_info": GIT}, "recall-vault @ git+https://example.com/r"),
        (
            {
                "url": "ssh://example.com/r",
                "vcs_info": {**GIT, "requested_revision": "v1"},
                "subdirectory": "py",
            },
            "recall-vault @ git+ssh://example.com/r@v1#subdirectory=py",
        ),
    ],
)
def test_the_lasting_install_comes_from_the_same_source(origin, expected):
    assert program.requirement("1.2", origin and json.dumps(origin)) == expected


def test_a_program_in_a_cache_is_never_written_into_a_client(tmp_path, monkeypatch):
    environment = tmp_path / "cache/archive/abc"
    environment.mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(environment))
    (environment / "CACHEDIR.TAG").touch()
    assert not program.is_temporary()

    (tmp_path / "cache/CACHEDIR.TAG").touch()
    monkeypatch.delenv("UV", raising=False)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(VaultError, match="uv tool install"):
        program.lasting_program()
