"""`project.toml` as a sync meets it: in git's objects, and in two versions."""

import tomllib

from recall_vault.store import projects
from recall_vault.store.projects import Identity
from recall_vault.store.sync.notes import merge_sets


def identity_of(data: bytes) -> Identity:
    try:
        return projects.identity_in(tomllib.loads(data.decode("utf-8-sig")))
    except ValueError:
        return Identity((), (), sync=False)


def merge_settings(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """Keys add up, and no remote can undo `sync = false`. If one cannot be read, ours stays."""
    import tomlkit

    try:
        old, own, other = (tomlkit.parse(data.decode("utf-8-sig")) for data in (base or b"", ours, theirs))
    except ValueError:
        return ours
    before, mine, yours = (identity_of(data) for data in (base or b"", ours, theirs))
    for key, value in other.unwrap().items():
        if key in ("remotes", "root_commits"):
            own[key] = sorted(merge_sets(getattr(before, key), getattr(mine, key), getattr(yours, key)))
        elif old.get(key) == own.get(key) and (mine.sync or key.lower() != "sync"):
            own[key] = value
    return theirs if own.unwrap() == other.unwrap() else tomlkit.dumps(own).encode()
