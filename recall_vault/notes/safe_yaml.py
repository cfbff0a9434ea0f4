"""YAML as frontmatter needs it: scalars stay text, and runaway nesting or aliases are refused."""

import re
from typing import Any, ClassVar

import yaml
from frontmatter.default_handlers import YAMLHandler

from recall_vault.errors import VaultError
from recall_vault.notes import limits

_YAML = YAMLHandler()


class _TextLoader(yaml.CSafeLoader):
    """Leaves every scalar but null as text, so that `title: 1.10` and `tags: [no]` stay as typed."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [("tag:yaml.org,2002:null", re.compile(r"(?:~|null|Null|NULL|)\Z"))]
        for first in ("~", "n", "N", "")
    }


def load_mapping(text: str) -> dict[Any, Any] | None:
    """None if the text is not a valid YAML mapping."""
    try:
        if len(text) > 400 or "*" in text:
            _check_shape(text)
        loaded = _YAML.load(text, Loader=_TextLoader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # explicit tags raise the last three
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
