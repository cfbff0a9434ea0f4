"""Deleting memories, and bringing back deleted ones and earlier versions."""

import re

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.editing import edit, link_fields
from recall_vault.notes.note import Note
from recall_vault.notes.reading import read_note
from recall_vault.search.index import link_name
from recall_vault.store import changes, journal, versions
from recall_vault.store.layout import SHARED
from recall_vault.store.versions import Version
from recall_vault.vault.changing import Changing
from recall_vault.vault.core import Result, operation
from recall_vault.vault.ids import UnknownMemory, starts_as
from recall_vault.vault.linking import SUPERSEDES, Linking


class Forgetting(Linking, Changing):
    def delete_memory(self, id: str, permanent: bool = False) -> Result:
        """Restorable unless `permanent`, which also works on a note that is already deleted."""
        arguments: Result = {"id": id, "permanent": permanent}
        with self.journalled("delete_memory", arguments), self.writing():
            note = self._current_or_deleted(id) if permanent else self.find(id)
            self.call.project = note.project
            if self.index_of(note.project).by_id(note.id):
                self._remove(note, keep_version=not permanent)
            if not permanent:
                self.touch(note)
                return {"id": note.id, "status": "deleted", "undo": f"recall-vault restore {note.id}"}
            del arguments["id"]  # it is made of the note's first words
            self._erase(note)
        copies = "git history and other clones if the vault is synced; session logs under history/; your backups"
        return {"id": note.id, "status": "deleted", "permanent": True, "copies_may_remain": copies}

    @operation
    def restore(self, id: str, version: int | None = None) -> Result:
        """Bring back a deleted or archived note, or an earlier version: the latest unless `version` is given."""
        with self.writing():
            note = self._current_or_deleted(id)
            current = self.index_of(note.project).by_id(note.id)
            if current and note.archived and version is None:
                return self.archive_memory(f"{note.project}/{note.id}", undo=True)
            kept = versions.of(self.layout, note.project, note.id)
            number = len(kept) if version is None else version
            if not 1 <= number <= len(kept):
                raise VaultError(f"{note.id} has {len(kept)} earlier versions. List them with `restore --list`.")
            chosen = kept[number - 1]
            # A copy of a deleted file inherits its id, and is not to be written over.
            is_copy = chosen.reason == "deleted" and chosen.path != note.path and version is None
            if current and not is_copy:
                self._roll_back(note, chosen)
            else:
                self._undelete(_note_in(chosen), chosen)
        self.touch(note)
        return {"id": note.id, "status": "restored", "project": note.project, "version": number}

    def versions(self, id: str | None = None) -> Result:
        """A note's earlier versions, oldest first. Without an id, the deleted notes that can be restored."""
        with self.reading():
            if id is None:
                deleted = sorted(self._deleted(), key=lambda each: each.saved)
                return {"results": list(map(_described, deleted))}
            note = self._current_or_deleted(id)
            numbered = enumerate(versions.of(self.layout, note.project, note.id), 1)
            return {"results": [{"version": number} | _described(each) for number, each in numbered]}

    def _remove(self, note: Note, *, keep_version: bool) -> None:
        lineage = self.lineage(note.project)
        earlier, later = lineage.predecessors(note), lineage.successors(note)
        self.writer.remove(note, keep_version=keep_version)
        for successor in later:  # join the chain around the gap
            joined = [each for each in (*successor.supersedes, *note.supersedes) if each != note.id]
            self.writer.edit(successor, {SUPERSEDES: list(dict.fromkeys(joined))})
        for old in earlier:
            self.mirror_replacement(old, later[0] if later else note, note.closed_at or times.now())

    def _erase(self, note: Note) -> None:
        indexes = self.indexes(self.all_projects())
        if not self.lineage_of(indexes).by_id(note.id):  # else links now mean another note of that name
            for source in [each for index in indexes for each in index.having("target", link_name(note.id))]:
                self._unlink(source, note.id)
        kept = versions.of(self.layout, note.project, note.id)
        journal.scrub(self.layout, note.id, {note.body, *(_note_in(each).body for each in kept)})
        versions.remove(self.layout, note.project, note.id)
        versions.erase_mentions(self.layout, note.id)
        changes.start_over(self.layout)  # it names the file
        self.indexes(self.all_projects())  # so that they have read the edits above
        self.engine.erase_traces(note)
        self.writer.drop_leftovers()

    def _unlink(self, source: Note, target: str) -> None:
        text = self.writer.text_of(source)
        self.writer.replace(source, re.sub(rf"\[\[{re.escape(target)}(?:[|#][^\]]*)?\]\]", "", text), was=text)
        if (links := [link for link in source.links if link[1] != target]) != list(source.links):
            self.writer.edit(source, {"links": link_fields(links)})

    def _roll_back(self, note: Note, version: Version) -> None:
        # What replaces what has moved on since, and is not part of the text being restored.
        old = _note_in(version)
        chain = [SUPERSEDES]
        if note.superseded_by or old.superseded_by:
            chain += ["superseded_by", "valid_to", "closed_at"]
        moved_on = {key: getattr(note, key) for key in chain if getattr(note, key) != getattr(old, key)}
        self.writer.replace(note, edit(version.text, moved_on), was=self.writer.text_of(note), reason="restored")

    def _undelete(self, note: Note, version: Version) -> None:
        self.writer.create(note.project, note.path, version.text)
        if note.origin:
            self.writer.undelete(note.project, note.origin)
        note, lineage = self.reread(note), self.lineage(note.project)
        if successor := lineage.by_id(note.superseded_by or ""):  # take its place in the chain again
            others = [each for each in successor.supersedes if each not in (note.id, *note.supersedes)]
            self.writer.edit(successor, {SUPERSEDES: [*others, note.id]})
        for old in lineage.predecessors(note):
            self.mirror_replacement(old, note, note.created)

    def _current_or_deleted(self, name: str) -> Note:
        try:
            return self.find(name)
        except UnknownMemory:
            found = [each for each in self._deleted() if starts_as(each.id, name.removeprefix(f"{each.project}/"))]
            exact = [each for each in found if each.id == name and each.project in (self.project, SHARED)]
            found = exact or found
            if len(found) > 1:
                listed = ", ".join(f"{each.project}/{each.id}" for each in found[:8])
                raise VaultError(f"{name!r} fits {len(found)} deleted memories. Use one whole id: {listed}") from None
            if not found:
                raise
            return _note_in(found[0])

    def _deleted(self) -> list[Version]:
        latest = versions.latest_of_each(self.layout)
        return [each for each in latest if not self.index_of(each.project).by_id(each.id)]


def _note_in(version: Version) -> Note:
    note = read_note(version.text, project=version.project, path=version.path, modified=version.saved)
    return note._replace(id=version.id)


def _described(version: Version) -> Result:
    facts = {"id": version.id, "project": version.project, "saved": times.iso(version.saved)}
    return facts | {"reason": version.reason, "text": _note_in(version).headline}
