import json

import pytest

from recall_vault.sessions import settings
from recall_vault.store.layout import Layout


@pytest.mark.parametrize("key", ["capture_history", "captureHistory", "Capture-History", "CAPTURE_HISTORY"])
def test_capture_is_off_however_the_key_is_spelled(tmp_path, key):
    (tmp_path / "recall.config.json").write_text(json.dumps({key: False}))
    assert not settings.load(Layout(tmp_path / "vault"), str(tmp_path)).capture_history
    (tmp_path / "config.toml").write_text(f"{key} = false")
    assert not settings.load(Layout(tmp_path), "").capture_history


def test_no_spelling_lets_a_repository_turn_redaction_off(tmp_path):
    (tmp_path / "recall.config.json").write_text('{"Redact": false}')
    chosen = settings.load(Layout(tmp_path / "vault"), str(tmp_path))
    assert chosen.redact and "cannot turn `redact` off" in chosen.problems[0]
