"""A temporary vault that holds the story in `story.toml`, as if it had happened over the last weeks."""

import json
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recall_vault.notes import editing, times
from recall_vault.store import journal
from recall_vault.store.layout import Layout
from recall_vault.vault.api import Vault

_STORY = Path(__file__).with_name("story.toml")
_SECONDS_A_STEP = 660
_LINKS = ("caused-by", "depends-on", "fixes", "related")


@contextmanager
def demo_vault() -> Iterator[Vault]:
    """Leaves neither the vault nor its cache behind."""
    with tempfile.TemporaryDirectory(prefix="recall-vault-demo-") as folder:
        write_story(Layout(Path(folder)))
        vault = Vault(folder, folder=None, watch=True)
        try:
            yield vault
        finally:
            vault.close()
            # Kept for good: indexing that is still under way must not write the cache again.
            vault.engine.library.lock.acquire()
            shutil.rmtree(vault.layout.cache, ignore_errors=True)


def write_story(layout: Layout) -> None:
    teller = _Teller(layout)
    for conversation in tomllib.loads(_STORY.read_text(encoding="utf-8"))["conversation"]:
        teller.tell(conversation)
    teller.write_notes()


class _Teller:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._notes: dict[str, tuple[Path, dict[str, Any], str]] = {}

    def tell(self, conversation: dict[str, Any]) -> None:
        at = round(times.now() - conversation["days_ago"] * times.DAY)
        for step in conversation["steps"]:
            at += _SECONDS_A_STEP
            project = step.get("project", conversation["project"])
            entry = {"ts": times.iso(at), "session": conversation["id"], "project": project, "status": "ok"}
            if "inject" in step:
                entry |= {"tool": journal.INJECT, "args": {}, "ids": _ids(step["inject"])}
            elif "recall" in step:
                found = _ids(step["found"])
                entry |= {"tool": "recall", "args": {"query": step["recall"]}, "ids": found, "used": found}
            elif "reinforce" in step:
                (note_id,) = ids = _ids([step["reinforce"]])
                self._notes[note_id][1]["confirmed"] = at
                entry |= {"tool": "reinforce", "args": {"id": note_id}, "ids": ids, "used": ids}
            else:
                ids = self._remember(step, project, at)
                entry |= {"tool": "remember", "args": {"content": step["text"][:100]}, "ids": ids}
            self._layout.journal.mkdir(parents=True, exist_ok=True)
            with open(self._layout.journal / f"{entry['ts'][:10]}.jsonl", "a", encoding="utf-8") as day:
                day.write(json.dumps(entry, ensure_ascii=False) + "\n")

    def write_notes(self) -> None:
        for file, fields, text in self._notes.values():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(editing.render(fields, text).encode())

    def _remember(self, step: dict[str, Any], project: str, at: float) -> list[str]:
        (note_id,), replaced = _ids([step["id"]]), _ids(step.get("replaces", ()))
        fields = {
            "id": note_id,
            "title": step.get("title"),
            "created": at,
            "valid_from": at,
            "valid_to": at + step["lasts_days"] * times.DAY if "lasts_days" in step else None,
            "supersedes": replaced,
            "superseded_by": None,
            "priority": step.get("priority", 2),
            "tags": step["tags"],
            "links": {relation: _ids(step[relation]) for relation in _LINKS if relation in step},
            "files": step.get("files"),
        }
        for old in replaced:
            self._notes[old][1].update(valid_to=at, superseded_by=note_id, closed_at=at)
        file = self._layout.folder_of(project) / step.get("type", "semantic") / f"{note_id}.md"
        self._notes[note_id] = file, fields, step["text"].strip()
        return [note_id, *replaced]


def _ids(names: list[str]) -> list[str]:
    return [f"mem_{name}" for name in names]
