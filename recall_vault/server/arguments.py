"""A tool call's arguments, checked against the `Vault` method's own type hints."""

from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from recall_vault.errors import VaultError
from recall_vault.server.tools import TOOLS
from recall_vault.vault.api import Vault
from recall_vault.vault.filters import Filters

_ADDED_BY_CLIENTS = {"wait_for_previous"}


def parse(name: str, given: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The arguments for the method, and the names that the tool does not know."""
    tool = TOOLS[name]
    schemas = tool.required | tool.optional
    if missing := [key for key in tool.required if given.get(key) is None]:
        raise VaultError(f"{name} needs {' and '.join(missing)}. It takes: {', '.join(schemas)}.")
    arguments = {}
    for key in (key for key in given if key in schemas and given[key] is not None):
        try:
            arguments[key] = _adapter(name, key).validate_python(given[key])
        except ValidationError:
            raise VaultError(f"{key} has the wrong type. Pass a JSON {schemas[key]['type']}.") from None
    return arguments, sorted(given.keys() - schemas.keys() - _ADDED_BY_CLIENTS)


@cache
def _adapter(name: str, key: str) -> TypeAdapter[Any]:
    hints = get_type_hints(Filters) | get_type_hints(getattr(Vault, name))
    return TypeAdapter(hints[key], config=ConfigDict(coerce_numbers_to_str=True))
