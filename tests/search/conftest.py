import pytest

from tests.search.notes import FACTS, note


@pytest.fixture
def facts(vault):
    for name, text in FACTS.items():
        note(vault, name, text)
    return vault
