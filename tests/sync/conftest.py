import pytest

from tests.support import git
from tests.sync.machines import Machine


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(tmp_path, remote):
    """Makes a machine by name. It has not synced yet."""
    made = []

    def make(name):
        made.append(Machine(tmp_path / name, remote))
        return made[-1]

    yield make
    for each in made:
        each.vault.close()


@pytest.fixture
def a(machine):
    return machine("a")


@pytest.fixture
def b(machine):
    return machine("b")
