from pathlib import Path

import pytest

from recall_vault.clients.install.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A Linux user with an empty home."""
    home = tmp_path / "a user's home"
    home.mkdir()
    monkeypatch.setattr("recall_vault.clients.install.changes.backup_folder", lambda: tmp_path / "backups")
    return Machine(home, {}, "linux")


@pytest.fixture
def files_in():
    def contents(folder: Path):
        found = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}

    return contents
