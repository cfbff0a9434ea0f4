import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.real_clients.drivers import OFFLINE, Computer

PROGRAM = Path(sysconfig.get_path("scripts")) / "recall-vault"


@pytest.fixture
def require():
    """Skip without a program, unless this run is meant to have everything."""

    def lacking(reason):
        (pytest.fail if os.environ.get("RECALL_VAULT_REQUIRE_ALL") == "1" else pytest.skip)(reason)

    def check(program):
        if not shutil.which(program):
            lacking(f"`{program}` is not on PATH; `source .ci/clients` installs the clients")
        if not shutil.which("unshare") or subprocess.run([*OFFLINE, "true"], capture_output=True).returncode:
            lacking("real clients run in a network namespace, which needs Linux, `unshare` and `ip`")

    return check


@pytest.fixture
def computer(tmp_path):
    home = tmp_path / "Ada Lovelace"
    return Computer(home, home / "shop", PROGRAM)


@pytest.fixture
def start(computer, require):
    """Set clients up as their user would, then install into them. Gives a driver for each."""

    def start(*kinds, vault=None):
        for kind in kinds:
            require(kind.program)
        computer.project.mkdir(parents=True)
        computer.run("git", "init", "--quiet")
        drivers = [kind(computer) for kind in kinds]
        for driver in drivers:
            driver.prepare()
        chosen = ["--vault", vault] if vault else []
        computer.recall_vault(*chosen, "install-skills", *(kind.name for kind in kinds))
        return drivers

    return start
