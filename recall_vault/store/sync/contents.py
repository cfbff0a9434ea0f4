"""Merging two versions of one file, whatever its kind. Where they clash, both are kept."""

from recall_vault.notes.note import file_stem
from recall_vault.store.sync import paths
from recall_vault.store.sync.lines import merge_lines
from recall_vault.store.sync.notes import Clash, merge_note, merge_sets, parsed, with_fields
from recall_vault.store.sync.settings import merge_settings


def is_same(one: bytes | None, other: bytes | None) -> bool:
    """Line ends aside."""
    if one is None or other is None:
        return one == other
    return one == other or one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def merge_file(path: str, base: bytes | None, ours: bytes, theirs: bytes, spare: str) -> dict[str, bytes]:
    """The file at `path`. After a clash that is theirs, and ours is at `spare`."""
    if is_same(ours, theirs) or is_same(ours, base):
        return {path: theirs}
    if is_same(theirs, base):
        return {path: ours}
    if paths.is_settings(path):
        return {path: merge_settings(base, ours, theirs)}
    if path.rpartition("/")[2] == ".gitignore":
        rules = merge_sets((base or b"").splitlines(), ours.splitlines(), theirs.splitlines())
        return {path: b"\n".join([*rules, b""])}
    if not paths.is_note(path):
        merged = _merge_text(base, ours, theirs) if base is not None else None
        return {path: theirs, spare: ours} if merged is None else {path: merged}
    try:
        return {path: merge_note(base, ours, theirs)}
    except Clash as clash:
        return _both_versions(path, ours, theirs, spare, f"two machines changed {clash}")


def _merge_text(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    try:
        lines = merge_lines(*(data.decode().split("\n") for data in (base, ours, theirs)))
    except UnicodeDecodeError:
        return None
    return None if lines is None else "\n".join(lines).encode()


def _both_versions(path: str, ours: bytes, theirs: bytes, spare: str, why: str) -> dict[str, bytes]:
    own, other, copy_id = parsed(ours, path), parsed(theirs, path), file_stem(spare)
    as_copy: dict[str, str | None] = {
        "id": copy_id,
        "origin": None,  # a source has one note
        "conflict": f"{why}; the other version is {other.id if other else file_stem(path)}",
    }
    if own and own.superseded_by:  # its successor does not name the copy, so the copy's own word has to count
        as_copy["closed_at"] = None
    flag = {"conflict": f"{why}; the other version is {copy_id}"}
    return {path: with_fields(theirs, flag), spare: with_fields(ours, as_copy)}
