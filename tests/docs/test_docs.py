import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from recall_vault import __version__
from recall_vault.notes.reading import read_note
from tests.docs.reference import ROOT, pages

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"))


def test_the_references_are_current():
    for page, text in pages():
        assert page.read_text(encoding="utf-8") == text, "run: python -m tests.docs.reference"


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(("page", "block", "printed"), [("README.md", 1, "8787"), ("docs/cli.md", 0, "Restored")])
def test_the_shell_examples_run(page, block, printed):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", blocks(page, "sh")[block]],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert printed in done.stdout.splitlines()[-1] + done.stdout.splitlines()[-2]


def test_the_python_example_runs():
    names = {}
    exec(blocks("docs/tools.md", "python")[0], names)
    assert names["hit"]["project"] == "shop"


def test_the_example_note_reads_cleanly():
    note = read_note(blocks("docs/vault.md", "markdown")[0], project="shop", path="mem_a.md", modified=0)
    assert (note.problems, note.keywords, len(note.all_links), len(note.files)) == ((), "", 2, 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_manifests_state_this_version():
    server, bundle = (json.loads((ROOT / "packaging" / name).read_bytes()) for name in ("server.json", "manifest.json"))
    assert {server["version"], server["packages"][0]["version"], bundle["version"]} == {__version__}
    assert f"recall-vault=={__version__}" in (ROOT / "smithery.yaml").read_text(encoding="utf-8")
    assert f"mcp-name: {server['name']}" in (ROOT / "README.md").read_text(encoding="utf-8")
