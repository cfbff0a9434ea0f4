"""What a path from the vault's root means to a sync."""

import os
import re
from collections.abc import Container
from itertools import accumulate

from recall_vault.notes.note import digest
from recall_vault.store import scanning
from recall_vault.store.layout import SHARED, SUMMARIES

Tree = dict[str, str]  # path: the id of its content
Changes = dict[str, str | None]  # None deletes

LARGEST_BYTES = 50 * 1024 * 1024
SETTINGS = "project.toml"
TOO_LARGE, ODD = "it is over the limit of 50 MB", "its name is not safe on every disk"

# In any letter case, because on most disks `Journal` is `journal`.
_MACHINE_ONLY = re.compile(r"(?i)(?:\.local|journal|history|config\.toml)[. ]*(?:/|\Z)")
_LITTER = re.compile(
    r"(?i)(?:^|/)(?:\.git|git~\d|\.obsidian|\.trash|\.ds_store|thumbs\.db|\.[^/]*\.tmp|\.?#[^/]*\.md#?)(?:/|\Z)"
    r"|(?:~|\.swp)\Z"
)
_ODD = re.compile(r"(?:^|/)(?:[. ]*|\.git[. :][^/]*)(?:/|\Z)|[\\\x00-\x1f\u200c-\u200f\ufeff\ud800-\udfff]", re.I)
_ODD_ON_WINDOWS = re.compile(r'(?i)[:*?"<>|]|[. ](?:/|\Z)|^[^/]*~\d|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|\Z)')
# On most disks these would take the place of a project's settings.
_NEAR_SETTINGS = re.compile(r"(?i)(?:projects/[^/]+|shared)/project\.toml(?:/|\Z)")
_SUMMARY = re.compile(rf"(?i)(projects/[^/]+/(?:archived/)?){SUMMARIES}/")
_LONGEST_NAME_BYTES = 255


def is_machine_only(path: str) -> bool:
    return bool(_MACHINE_ONLY.match(path))


def never_travels(path: str) -> bool:
    return bool(_MACHINE_ONLY.match(path) or _LITTER.search(path))


def is_odd(path: str) -> bool:
    """Whether writing to it could fail, or reach another file than it seems to."""
    if _ODD.search(path) or (os.name == "nt" and _ODD_ON_WINDOWS.search(path)):
        return True
    if _NEAR_SETTINGS.match(path) and not is_settings(path):
        return True
    return len(path) > 60 and any(len(name.encode()) > _LONGEST_NAME_BYTES for name in path.split("/"))


def is_summary(path: str) -> bool:
    return bool(_SUMMARY.match(path))


def as_ordinary_note(path: str) -> str:
    return _SUMMARY.sub(r"\1episodic/", path)


def split(path: str) -> tuple[str, str]:
    """The project, or "" outside any, and the path inside it."""
    first, _, rest = path.partition("/")
    if first == "projects" and "/" in rest:
        project, _, rest = rest.partition("/")
        return project, rest
    return (SHARED, rest) if first == SHARED and rest else ("", path)


def project_of(path: str) -> str:
    return split(path)[0]


def join(project: str, path: str) -> str:
    return f"{SHARED}/{path}" if project == SHARED else f"projects/{project}/{path}"


def with_folders(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c`."""
    return list(accumulate(path.split("/"), "{}/{}".format))


def is_note(path: str) -> bool:
    project, inside = split(path)
    return bool(project) and scanning.is_note(inside)


def is_settings(path: str) -> bool:
    return path.endswith(f"/{SETTINGS}") and split(path)[1] == SETTINGS


def copy_mark(content_id: str) -> str:
    return f"-conflict-{digest(content_id, 6)}"


def beside(path: str, content_id: str, taken: Container[str]) -> str:
    """A free name for a second file that wants `path`."""
    folder, slash, name = path.rpartition("/")
    stem, suffix = os.path.splitext(name)
    stem = stem.encode()[:200].decode(errors="ignore")
    while (free := f"{folder}{slash}{stem}{copy_mark(content_id)}{suffix}") in taken:
        content_id += "+"
    return free


def difference(old: Tree, new: Tree) -> Changes:
    changed: Changes = {path: content for path, content in new.items() if old.get(path) != content}
    kept = len(new) - sum(path not in old for path in changed)
    return changed | dict.fromkeys(old.keys() - new.keys() if kept < len(old) else ())
