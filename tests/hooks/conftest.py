from functools import partial

import pytest

from recall_vault import Vault
from recall_vault.clients.hooks import status, worker
from recall_vault.sessions import log
from recall_vault.store.layout import Layout
from tests import support
from tests.hooks.ide import Conversation


@pytest.fixture
def layout(tmp_path, monkeypatch):
    monkeypatch.setenv("RECALL_VAULT_DIR", str(tmp_path / "vault"))
    return Layout.locate()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path.resolve() / "ledger"
    support.git(tmp_path, "init", folder)
    return folder


@pytest.fixture
def git(repository):
    return partial(support.git, repository)


@pytest.fixture
def vault(layout, repository):
    with Vault(layout.root, folder=repository) as vault:
        yield vault


@pytest.fixture
def background(monkeypatch):
    """Holds back the summary process's work; calling this does it, in this process."""
    jobs = []
    monkeypatch.setattr(worker, "start", lambda layout, keys: jobs.append((layout, keys)))

    def finish():
        while jobs:
            worker.finish(*jobs.pop(0))

    return finish


@pytest.fixture
def converse(layout, repository, background):
    """Starts conversations. A hook swallows its failures, so any that a test has not claimed fail it here."""
    yield lambda **options: Conversation(layout, **{"folder": repository} | options)
    assert status.failures(layout) == []


@pytest.fixture
def claim_failures(layout):
    def claim():
        messages = "\n".join(failure.message for failure in status.failures(layout))
        (layout.local / "hooks" / "failures.json").unlink(missing_ok=True)
        return messages

    return claim


@pytest.fixture
def logged(layout):
    return lambda: [turn[:2] for path in sorted(layout.history.rglob("*.md")) for turn in log.read(path)]


@pytest.fixture
def summaries(layout):
    return lambda: [path.read_text(encoding="utf-8") for path in layout.projects.glob("*/episodic/sessions/*.md")]


@pytest.fixture
def configure(layout):
    def write(settings):
        layout.create()
        (layout.root / "config.toml").write_text(settings, encoding="utf-8")

    return write
