"""Which folder the client works in. Each client tells it differently, and some not at all."""

import os
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from recall_vault.store.checkout import Checkout

_ROOTS = "roots"
_ROOTS_SECONDS = 2


class Workspace:
    """The first usable of: the environment, Codex's call metadata, the client's roots, the working folder."""

    def __init__(self) -> None:
        listed = os.environ.get("WORKSPACE_FOLDER_PATHS", "")  # Cursor's; one folder's name may have a comma too
        self._from_environment = _first_usable([os.environ.get("CLAUDE_PROJECT_DIR", ""), listed, *listed.split(",")])
        self._roots: list[str] | None = None
        self.folder = self._from_environment or "."

    def roots_changed(self) -> None:
        self._roots = None

    async def learn(
        self, context: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> types.InputRequiredResult | None:
        """Updates `folder`. Gives a question for the client if the protocol asks for roots that way."""
        if self._from_environment:
            return None
        turn = dict(context.meta or {}).get("x-codex-turn-metadata")
        if isinstance(turn, dict) and isinstance(workspaces := turn.get("workspaces"), dict) and workspaces:
            self.folder = next(iter(workspaces))
            return None
        capabilities = context.session.client_capabilities
        if self._roots is not None or not capabilities or capabilities.roots is None:
            return None
        answer: object = (params.input_responses or {}).get(_ROOTS)
        if context.session.can_send_request:
            with (
                anyio.move_on_after(_ROOTS_SECONDS),
                suppress(MCPError, ValueError),
                warnings.catch_warnings(action="ignore"),
            ):
                answer = await context.session.list_roots()
        elif params.input_responses is None:
            return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})
        roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
        self._roots = [_folder_at(str(root.uri)) for root in roots]
        self.folder = _first_usable(self._roots) or "."
        return None


def _folder_at(uri: str) -> str:
    """VS Code and its forks write a drive as `c%3A`. A host is a network share, or WSL seen from Windows."""
    parts = urlsplit(re.sub("(?i)(?<=^file:///[a-z])%3A", ":", uri))
    return url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc and os.name == "nt" else parts.path)


def _first_usable(folders: Iterable[str]) -> str | None:
    return next((folder for folder in folders if os.path.isdir(folder) and Checkout.at(folder)), None)
