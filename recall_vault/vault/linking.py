"""Typed links, and replacement."""

from contextlib import suppress

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.editing import link_fields
from recall_vault.notes.note import LINK_KINDS, Note
from recall_vault.vault.core import Result, VaultCore, operation

SUPERSEDES = "supersedes"


class Linking(VaultCore):
    @operation
    def link(self, from_id: str, to_id: str, relation: str = "related") -> Result:
        """Read it as a sentence: `from_id` fixes, depends on or supersedes `to_id`."""
        relation = check_relation(relation)
        with self.writing():
            source, target = self.find(from_id), self.find(to_id)
            if source == target:
                raise VaultError("A memory cannot link to itself. Give two different ids.")
            if relation != SUPERSEDES:
                self.writer.edit(source, {"links": link_fields([*source.links, (relation, target.id)])})
            elif self.lineage(source.project).descends_from(target, source):
                raise VaultError(
                    f"{target.id} already replaces {source.id}, so this would be a cycle. "
                    "If the old fact is true again, remember it anew with `replaces`."
                )
            else:
                self.writer.edit(source, {SUPERSEDES: list(dict.fromkeys([*source.supersedes, target.id]))})
                self.mirror_replacement(target, self.reread(source), times.now())
        self.touch(source)
        self.touch(target)
        return {"id": source.id, "status": "linked", "relation": relation, "to_id": target.id}

    def mirror_replacement(self, old: Note, near: Note, recorded: float) -> None:
        """Show in the old note's file what its successors, near `near`, already decide."""
        if old.valid_to is not None and not old.superseded_by and old.project == near.project:
            return  # an end of its own, which has to outlive the successor
        indexes = self.indexes(list(dict.fromkeys([old.project, near.project])))
        successor = next(iter(self.lineage_of(indexes).successors(old)), None)
        if not successor:
            fields: Result = {"valid_to": None, "superseded_by": None, "closed_at": None}
        elif successor.id == old.superseded_by:
            return
        else:
            end = successor.valid_from if old.superseded_by else min(successor.valid_from, old.valid_to or 1e12)
            fields = {"valid_to": end, "superseded_by": successor.id, "closed_at": recorded}
        with suppress(OSError, VaultError):  # the successor is on disk, and that is what counts
            self.writer.edit(old, fields)


def check_relation(relation: str) -> str:
    spelled = relation.strip().lower().replace("_", "-").replace(" ", "-")
    if spelled not in (SUPERSEDES, *LINK_KINDS):
        raise VaultError(f"relation: {relation[:40]!r} is unknown. Use {SUPERSEDES}, {', '.join(LINK_KINDS)}.")
    return spelled
