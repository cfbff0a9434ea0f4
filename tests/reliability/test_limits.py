"""Hostile sizes and shapes, in a process with capped memory and CPU: anything super-linear is killed."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")

PRELUDE = """
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pathlib import Path
from recall_vault import Vault, VaultError
from recall_vault.notes.editing import edit
from recall_vault.notes.reading import read_note
vault = Vault(channels=["bm25"])
def save(text):
    file = vault.layout.folder_of("shop") / "a.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file
"""
LAUGHS = "---\na0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)) + "---\n"
REPEATED = [
    *"a-`#\n \"[中", "[[", "[[a", "a.", "a=", "``` \n", "---\n", "://a:", "://a:@",
    "sk-", "a_sk-", "eyJ", "-eyJaaaaaa.", "a_ghp_", "password:", "password='", "TOKEN=", "bearer ", "curl ",
    "-----BEGIN PRIVATE" + " KEY-----", "-----BEGIN PRIVATE" + " KEY-----a-", "<<<<<<< \n",
]  # fmt: skip


def capped(script):
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", PRELUDE + script], capture_output=True, text=True)
    assert done.returncode == 0, (done.returncode, done.stdout[-300:], done.stderr[-1000:])
    return done.stdout


def test_reading_and_redacting_repetitive_text_stays_linear(repo):
    script = f"""
for piece in {REPEATED!r}:
    print(repr(piece), flush=True)
    read_note(piece * (300_000 // len(piece)), project="p", path="a.md", modified=0)
    try:
        text = "---\\ntags: " + piece * (20_000 // len(piece)) + "\\n---\\n"
        read_note(text, project="p", path="a.md", modified=0)
        edit(text, {{"tags": ["a"]}})
    except VaultError:
        pass
"""
    assert len(capped(script).splitlines()) == len(REPEATED)


@pytest.mark.parametrize(
    ("setup", "limit"),
    [
        ("os.truncate(save(''), 1 << 40)", "2 MB"),
        ("save('---\\na: ' + 'x' * 70_000 + '\\n---\\n')", "64 KB"),
        ("save('---\\na: ' + '[' * 500 + ']' * 500 + '\\n---\\n')", "nesting"),
        (f"save({LAUGHS!r})", "aliases"),
    ],
    ids=["note", "frontmatter", "nesting", "aliases"],
)
def test_a_file_past_a_limit_is_skipped_and_reported(repo, setup, limit):
    assert limit in capped(f"{setup}\nprint(vault.health_check()['problems'])")


def test_everything_just_within_the_limits_works(repo):
    script = """
words = " ".join(f"w{n}" for n in range(270_000))[: 2 * 1024 * 1024]
note = vault.remember(words)["id"]
assert vault.recall(words[-10_000:], limit=100)["results"][0]["id"] == note
vault.update_memory(note, content="Short again")
print(vault.recall("short")["results"][0]["text"])
"""
    assert capped(script) == "Short again\n"
