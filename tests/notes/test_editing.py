import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from recall_vault import VaultError
from recall_vault.notes import header
from recall_vault.notes.editing import edit, render

BY_HAND = (
    "\ufeff---\r\n# mine\r\nPriority: 1  # for now\r\ncolour: 'blue'\r\n"
    "tags:\r\n  - a\r\n  # and\r\n  - b\r\n\r\nz: [1,2]\r\n---\r\n\r\nBody  \r\n"
)


def test_an_edit_changes_only_its_own_line():
    assert edit(BY_HAND, {"priority": 3}) == BY_HAND.replace("Priority: 1", "Priority: 3")


def test_a_new_field_goes_last_with_the_files_line_end():
    assert edit(BY_HAND, {"title": "T"}) == BY_HAND.replace("z: [1,2]\r\n", "z: [1,2]\r\ntitle: T\r\n")


def test_comments_inside_a_replaced_list_stay():
    assert edit(BY_HAND, {"tags": ["c"]}) == BY_HAND.replace(
        "tags:\r\n  - a\r\n  # and\r\n  - b", "tags: [c]\r\n  # and"
    )


def test_a_new_body_leaves_the_header():
    assert edit(BY_HAND, {}, "one\ntwo") == BY_HAND.replace("Body  ", "one\r\ntwo")


def test_a_bare_file_gets_one_header_after_its_bom():
    assert edit(edit("\ufeffText\n", {"priority": 3}), {"priority": 1}) == "\ufeff---\npriority: 1\n---\nText\n"


def test_a_body_that_looks_like_frontmatter_stays_the_body():
    body = "---\npriority: 3\n---\nText"
    assert header.split(edit("Old\n", {}, body)).body.strip() == body


def test_a_header_that_an_edit_would_break_is_refused():
    with pytest.raises(VaultError, match="line by line"):
        edit("---\n{title: a, x: b}\n---\n", {"priority": 3})


@given(st.text(min_size=1), st.lists(st.text(min_size=1), max_size=3))
def test_any_text_in_a_header_stays_text(title, tags):
    fields = {"title": title, "tags": tags, "files": dict.fromkeys(tags, title) or {"a": "1"}}
    for text in (render(fields, "body"), edit(BY_HAND, fields)):
        loaded = yaml.safe_load(header.split(text).header)
        assert {key: loaded[key] for key in fields} == fields
