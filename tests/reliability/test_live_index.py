"""After any calls, hand edits and restarts, the live index answers as one built from nothing."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from recall_vault import Vault, VaultError
from tests.support import LONG_RUN, eventually, write

WORDS = [
    "port",
    "deploy",
    "deployment",
    "getUser",
    "8787",
    "连接池",
    "não é o banco",
    "[[b]]",
    "filler " * 120,
]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
picks = st.integers(0, 50)
paths = st.sampled_from(["semantic/a.md", "semantic/b.md", "episodic/a.md", "archived/c.md"])
headers = st.sampled_from(
    [
        "",
        "id: a",
        "supersedes: b",
        "priority: high",
        "tags: [",
        "created: 2024-01-01T10:00Z",
        "created: 2024-01-01T10:01Z",
    ]
)


def answers(vault):
    def stable(reply):  # scores drift in their last digit as time passes
        return [
            (
                hit["id"],
                hit["text"],
                hit["match"],
                pytest.approx(hit["score"], abs=0.002),
                hit.get("valid_to"),
            )
            for hit in reply["results"]
        ]

    vault.search("load every channel")
    found = [stable(vault.search(query, 20)) for query in ("deploy port", "get user 连接", "banco")]
    return found, vault.stats()["counts"]


class LiveIndex(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.vault = Vault(self.root, watch=True)

    def files(self):
        return sorted(self.root.glob("[ps]*/**/*.md"))

    def pick(self, number):
        notes = self.vault.list_memories(100, include_archived=True, include_superseded=True)["results"]
        return notes[number % len(notes)]["id"] if notes else "none"

    @rule(text=texts, project=st.sampled_from([None, "shared"]), replaced=st.none() | picks)
    def remember(self, text, project, replaced):
        with suppress(VaultError):
            self.vault.remember(text, project=project, replaces=None if replaced is None else self.pick(replaced))

    @rule(number=picks, other=picks, text=texts, kind=st.integers(0, 6))
    def change(self, number, other, text, kind):
        vault, note = self.vault, self.pick(number)
        with suppress(VaultError):
            [
                lambda: vault.update_memory(note, content=text),
                lambda: vault.archive_memory(note, undo=bool(other % 2)),
                lambda: vault.delete_memory(note, permanent=bool(other % 2)),
                lambda: vault.link(note, self.pick(other), "supersedes"),
                lambda: vault.set_memory_priority(note, other % 3 + 1),
                lambda: vault.restore(note),
                lambda: [vault.restore(each["id"]) for each in vault.versions()["results"]],
            ][kind]()

    @rule(path=paths, header=headers, text=texts)
    def save_by_hand(self, path, header, text):
        write(self.vault, path, f"---\n{header}\n---\n{text}")

    @precondition(lambda self: self.files())
    @rule(number=picks, name=st.sampled_from([None, "a.md", "z.md"]))
    def delete_or_rename_by_hand(self, number, name):
        file = self.files()[number % len(self.files())]
        file.replace(file.with_name(name)) if name else file.unlink()

    @rule()
    def restart(self):
        self.vault.close()
        self.vault = Vault(self.root, watch=True)

    @invariant()
    def answers_as_a_fresh_index(self):
        with (
            tempfile.TemporaryDirectory() as folder,
            Vault(shutil.copytree(self.root, Path(folder, "copy"))) as fresh,
        ):
            expected = answers(fresh)
        shutil.rmtree(fresh.layout.cache, ignore_errors=True)
        with suppress(AssertionError):
            eventually(lambda: answers(self.vault) == expected, seconds=3)
        assert answers(self.vault) == expected

    def teardown(self):
        self.vault.close()
        shutil.rmtree(self.root)


def test_lexical(repo):
    run_state_machine_as_test(
        LiveIndex, settings=settings(max_examples=150 if LONG_RUN else 12, stateful_step_count=25)
    )


def test_with_the_model(repo, with_model):
    run_state_machine_as_test(LiveIndex, settings=settings(max_examples=15 if LONG_RUN else 2, stateful_step_count=15))
