"""Edits to JSON and TOML change the data as asked and nothing else in the text."""

import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_vault.clients.install import jsonc
from recall_vault.clients.install.documents import ConfigError, JsonDocument, TomlDocument

words = st.sampled_from(["a", "b", "", "//", "/*", "*/", '"', "\\", ",]", ",}", "记忆", "x\ny"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(words, values, min_size=1, max_size=4)
gaps = st.sampled_from(["", "", " ", "\n", "\n\t", "\r\n  ", ' // NOTE "a", }\n', " /* NOTE, ] */ "])


@st.composite
def untidy(draw, value):
    """`value` as JSON, with comments, odd spacing and trailing commas wherever they are legal."""
    if not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, dict):
        members = [f"{json.dumps(key)} : {draw(untidy(item))}" for key, item in value.items()]
    else:
        members = [draw(untidy(item)) for item in value]
    inside = ",".join(draw(gaps) + member + draw(gaps) for member in members)
    inside += draw(st.sampled_from(["", ","])) if members else ""
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return opening + inside + draw(gaps) + closing


@given(st.data(), objects, values)
def test_adding_and_deleting_keep_the_data_and_every_comment(data, original, value):
    text = data.draw(untidy(original))
    assert jsonc.load(text) == original

    added = jsonc.put(text, ["new"], value)
    assert jsonc.load(added) == {**original, "new": value}
    remaining = iter(added)
    assert all(character in remaining for character in text), "adding only inserts"
    assert re.sub(r"\s", "", jsonc.delete(added, ["new"])) == re.sub(r"\s", "", text)

    key = data.draw(st.sampled_from(sorted(original)))
    expected = copy.deepcopy(original)
    gone = expected.pop(key)
    deleted = jsonc.delete(text, [key])
    assert jsonc.load(deleted) == expected
    assert isinstance(gone, dict | list) or deleted.count("NOTE") == text.count("NOTE")


@given(objects, st.lists(values, max_size=2), values, st.sampled_from([None, 2, 4, "\t"]))
def test_tidy_json_stays_as_its_formatter_would_write_it(original, items, value, indent):
    def formatted(items):
        return json.dumps({"list": items, **original}, indent=indent, ensure_ascii=False)

    added = jsonc.put(formatted(items), ["list", len(items)], value)
    if items or indent:
        assert added == formatted([*items, value])
    assert jsonc.delete(added, ["list", len(items)]) == formatted(items)


def test_a_comment_stays_on_the_line_it_describes():
    text = '{\n  "a": 1 // one\n}\n'
    assert jsonc.put(text, ["b"], 2) == '{\n  "a": 1, // one\n  "b": 2\n}\n'


def test_of_repeated_keys_the_one_that_counts_is_edited():
    assert jsonc.put('{"a": {}, "a": {"x": 1}}', ["a", "x"], 2) == '{"a": {}, "a": {"x": 2}}'


@pytest.mark.parametrize("text", ["{", "[]", "null", "{,}", '{"a": 1} x', "{'a': 1}", "{} /*", "[" * 100_000])
def test_what_is_not_one_json_object_is_refused(text):
    with pytest.raises(ConfigError):
        JsonDocument(text, comments=True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        'model = "x"  # mine\n\n\n',
        '[mcp_servers.other]\ncommand = "x"\n\n# About my profile\n[profiles.fast]\nmodel = "y"\n# The end\n',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\nb = 1\n[mcp_servers.c]\ncommand = "y"\n',
        "[mcp_servers]\n",
        '[mcp_servers]\nother = { command = "x" }\n',
        'mcp_servers.other.command = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
        'prompt = """\n[mcp_servers.recall-vault]\n"""\n',
    ],
)
def test_a_toml_table_comes_and_goes_without_a_trace(text):
    keys = ["mcp_servers", "recall-vault"]
    document = TomlDocument(text)
    document.put(keys, {"command": "C:\\a b", "args": ["serve"]})
    assert document.get(keys) == {"command": "C:\\a b", "args": ["serve"]}
    assert document.text.startswith(text) or text.startswith("mcp_servers = {")
    document.delete(keys)
    assert document.text.strip() == text.strip()


def test_deleting_a_toml_table_keeps_the_comment_above_the_next():
    ours = '[mcp_servers."recall-vault"]\ncommand = "x"\n\n[mcp_servers."recall-vault".env]\nA = "1"\n'
    document = TomlDocument(f"a = 1\n\n{ours}\n# Why this is trusted\n[projects.shop]\nb = 2\n")
    document.delete(["mcp_servers", "recall-vault"])
    assert document.text == "a = 1\n\n# Why this is trusted\n[projects.shop]\nb = 2\n"
