"""YAML as frontmatter needs it: scalars stay text, and runaway nesting or aliases are refused."""

from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from recall_vault.errors import VaultError
from recall_vault.notes import limits

_YAML = YAMLHandler()
_NULLS = ("", "~", "null", "Null", "NULL")


class _TextLoader(yaml.CSafeLoader):
    """Leaves every scalar but null as text, so that `title: 1.10` and `tags: [no]` stay as typed."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        return "null" if value in _NULLS and implicit[0] else "text"

    def construct_document(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag == "null" else node.value
        if isinstance(node, yaml.SequenceNode):
            return list(map(self.construct_document, node.value))
        if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            raise yaml.YAMLError("a key that is not text")
        return {key.value: self.construct_document(value) for key, value in node.value}


def load_mapping(text: str) -> dict[Any, Any] | None:
    """None if the text is not a valid YAML mapping."""
    try:
        if len(text) > 400 or "*" in text:
            _check_shape(text)
        loaded = _YAML.load(text, Loader=_TextLoader)
    except (yaml.YAMLError, RecursionError):  # an alias may stand inside its own anchor
        return None
    return (loaded or {}) if isinstance(loaded, dict | None) else None


def _check_shape(text: str) -> None:
    depth = aliases = 0
    for event in yaml.parse(text, Loader=_TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > limits.FRONTMATTER_DEPTH or aliases > limits.FRONTMATTER_ALIASES:
            raise VaultError(
                f"The frontmatter passes the limit of {limits.FRONTMATTER_DEPTH} levels of nesting or "
                f"{limits.FRONTMATTER_ALIASES} aliases. Flatten it."
            )
