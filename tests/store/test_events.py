"""The watcher, given the events that each system's back end sends."""

import os
import queue

import pytest
from watchdog import events
from watchdog.observers.api import BaseObserver

from recall_vault import Vault
from recall_vault.search.watcher import EVENTS, Watcher
from tests.support import eventually, write


@pytest.fixture
def changed_after(tmp_path, monkeypatch):
    handlers, folder = [], tmp_path / "Caf\xe9"
    folder.mkdir()
    monkeypatch.setattr(BaseObserver, "schedule", lambda _, handler, *__, **___: handlers.append(handler) or "a watch")
    monkeypatch.setattr(BaseObserver, "unschedule", lambda *_: None)
    watcher = Watcher(lambda: None)
    watcher.changed(folder)

    def send(kind, *paths, **options):
        assert kind in EVENTS
        handlers[-1].dispatch(kind(*(str(tmp_path / path) for path in paths), **options))
        return watcher.changed(folder)

    yield send
    watcher.close()


def test_a_folder_spelled_another_way_is_still_the_folder(changed_after):
    assert changed_after(events.FileModifiedEvent, "cafe\u0301/semantic/a.md") == {"semantic/a.md"}


def test_what_cannot_be_followed_leads_to_a_scan(changed_after):
    assert changed_after(events.FileModifiedEvent, "elsewhere/a.md") is None
    assert changed_after(events.FileMovedEvent, "Caf\xe9/a.md", "Caf\xe9/A.md") is None
    assert changed_after(events.EventsLostEvent, "Caf\xe9", is_directory=True) is None
    assert changed_after(events.FileDeletedEvent, "Caf\xe9/v1.2") == (None if os.name == "nt" else set())


def test_a_watch_that_windows_fails_to_start_leads_to_scans(tmp_path, monkeypatch):
    monkeypatch.setattr(BaseObserver, "schedule", lambda *_, **__: queue.Queue().get_nowait())
    watcher = Watcher(lambda: None)
    assert [watcher.changed(tmp_path) for _ in range(2)] == [None, None]
    watcher.close()


def test_a_new_file_time_redates_a_note_that_has_no_date(vault):
    file = write(vault, "semantic/a.md", "alpha")
    with Vault(watch=True) as watching:
        watching.list_memories()
        os.utime(file, (1_000_000_000,) * 2)
        assert eventually(lambda: watching.list_memories(as_of="2002-01-01")["total"])
