"""Which project a checkout belongs to. `project.toml` holds the keys: remotes and root commits."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes.note import digest
from recall_vault.store import files
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import SHARED, Layout, check_project_name, read_toml


class Identity(NamedTuple):
    remotes: tuple[str, ...]
    root_commits: tuple[str, ...]
    sync: bool

    @property
    def is_claimed(self) -> bool:
        return bool(self.remotes or self.root_commits)


def settings_path(layout: Layout, project: str) -> Path:
    return layout.folder_of(project) / "project.toml"


def identity(layout: Layout, project: str) -> Identity:
    return identity_in(read_toml(settings_path(layout, project)))


def identity_in(settings: dict[str, Any]) -> Identity:
    settings = {key.lower(): value for key, value in settings.items()}
    stays_here = str(settings.get("sync")).lower() in ("false", "no", "off", "0")
    return Identity(_texts(settings.get("remotes")), _texts(settings.get("root_commits")), not stays_here)


def spelled_as_stored(layout: Layout, name: str) -> str:
    """`Shop` and `shop` are one project everywhere, because on most disks they are one folder."""
    check_project_name(name)
    if name.lower() == SHARED:
        return SHARED
    known = layout.project_names()
    same = (each for each in known if files.folded(each) == files.folded(name))
    return name if name in known else next(same, unicodedata.normalize("NFC", name))


def pinned_project(layout: Layout) -> str | None:
    name = os.environ.get("RECALL_VAULT_PROJECT", "").strip()
    return spelled_as_stored(layout, name) if name and "${" not in name else None


def current_project(layout: Layout, checkout: Checkout | None) -> str | None:
    """`RECALL_VAULT_PROJECT`, else the checkout's. None from `~` or `/`."""
    return pinned_project(layout) or (project_of(layout, checkout) if checkout else None)


def project_of(layout: Layout, checkout: Checkout) -> str:
    """Writes nothing: the project may not exist yet."""
    known = {name: readable_identity(layout, name) for name in layout.project_names()}
    for name, keys in known.items():
        if checkout.remote in keys.remotes:
            return name
    seen_as = _seen_as(layout, checkout)
    for name, keys in known.items():
        # Two remotes with one root commit are a fork or two uses of a template, unless this very checkout
        # went from one to the other: then the repository was renamed.
        could_be = keys.root_commits and (not keys.remotes or not checkout.remote or name == seen_as)
        if could_be and checkout.root_commit in keys.root_commits:
            return name
    if seen_as in known and not known[seen_as].is_claimed:
        return seen_as
    name = spelled_as_stored(layout, _legal_name(checkout.name))
    key = checkout.remote or checkout.root_commit
    if name == SHARED or (key and name in known and known[name].is_claimed):
        return f"{name}-{digest(key or SHARED, 6)}"
    return name


def is_registered(layout: Layout, project: str, checkout: Checkout) -> bool:
    if _seen_as(layout, checkout) != project or not settings_path(layout, project).exists():
        return False
    keys = identity(layout, project)
    # Without a first commit or a remote, either may come at any time.
    return not checkout.is_repository or (
        bool(keys.root_commits or keys.remotes) and checkout.remote in (None, *keys.remotes)
    )


def register(layout: Layout, project: str, checkout: Checkout) -> None:
    """Record that the checkout is this project. The caller holds the lock."""
    add_keys(layout, project, filter(None, [checkout.remote]), filter(None, [checkout.root_commit]))
    if _seen_as(layout, checkout) != project:
        files.write_atomic(layout.inside(_mark(layout, checkout)), project.encode(), durable=False)


def add_keys(layout: Layout, project: str, remotes: Iterable[str], root_commits: Iterable[str]) -> None:
    old = identity(layout, project)
    new = {"remotes": {*old.remotes, *remotes}, "root_commits": {*old.root_commits, *root_commits}}
    changes = {key: sorted(values) for key, values in new.items() if values != set(getattr(old, key))}
    if changes or not settings_path(layout, project).exists():
        change_settings(layout, project, changes)


def change_settings(layout: Layout, project: str, changes: dict[str, list[str]] | dict[str, bool]) -> None:
    import tomlkit

    path = layout.inside(settings_path(layout, project))
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else _NEW_SETTINGS)
    document.update(changes)
    files.write_atomic(path, tomlkit.dumps(document).encode())


def follow_rename(layout: Layout, old: str, new: str) -> None:
    for mark in (layout.local / "checkouts").glob("[!.]*"):
        if mark.read_text(encoding="utf-8") == old:
            files.write_atomic(layout.inside(mark), new.encode(), durable=False)


_NEW_SETTINGS = "# Which repository this is. Add `sync = false` to keep the project on this machine.\n"


def readable_identity(layout: Layout, project: str) -> Identity:
    try:
        return identity(layout, project)
    except VaultError:  # one broken file must not stop every other project; `health_check` names it
        return Identity((), (), sync=False)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else (str(value),) if value else ()


def _legal_name(name: str) -> str:
    # macOS may spell `é` as two characters.
    name = re.sub(r"[^\w .-]+", "-", unicodedata.normalize("NFC", name))[:70].strip(". ") or "project"
    try:
        return check_project_name(name)
    except VaultError:
        return f"project-{name}"


def _mark(layout: Layout, checkout: Checkout) -> Path:
    return layout.local / "checkouts" / digest(str(checkout.home))


def _seen_as(layout: Layout, checkout: Checkout) -> str | None:
    mark = _mark(layout, checkout)
    return mark.read_text(encoding="utf-8") if mark.is_file() else None
