"""The stdio server."""

import asyncio
import gc
import json
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from recall_vault.errors import VaultError
from recall_vault.server import arguments
from recall_vault.server.tools import INSTRUCTIONS, TOOLS
from recall_vault.server.workspace import Workspace
from recall_vault.vault.api import Vault
from recall_vault.vault.core import Result
from recall_vault.version import __version__

Context = ServerRequestContext[Any]
T = TypeVar("T")

_DISTILL = types.Prompt(name="distill", description="Turn recent memory activity into durable memories.")


class Handlers:
    def __init__(self, path: Path | None) -> None:
        self._workspace = Workspace()
        self._folder = self._workspace.folder
        self.vault = Vault(path, folder=self._folder, watch=True, session=f"mcp-{os.urandom(4).hex()}")
        # The vault runs one call at a time anyway. On one thread they keep their order, and start sooner.
        self.thread = ThreadPoolExecutor(1, "calls")

    async def list_tools(self, _context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool.listing(name)) for name, tool in TOOLS.items()])

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if question := await self._workspace.learn(context, params):
            return question
        try:
            result = await self._in_turn(lambda: self._call(params.name, params.arguments or {}))
        except VaultError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", params.name)
            text = f"{params.name} failed unexpectedly ({type(error).__name__}). Run `recall-vault doctor`."
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        # Some clients show the model only the text, and others only the structured content.
        text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=result)

    async def list_prompts(self, _context: Context, _params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_DISTILL])

    async def get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        if params.name != _DISTILL.name:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name!r}. Use `distill`.")
        if question := await self._workspace.learn(context, params):
            return question
        text = await self._in_turn(lambda: self._in_workspace().distill())
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])

    async def roots_changed(self, _context: Context, _params: object) -> None:
        self._workspace.roots_changed()

    async def _in_turn(self, call: Callable[[], T]) -> T:
        """Once accepted, a call runs even if the client goes away."""
        return await asyncio.shield(asyncio.wrap_future(self.thread.submit(call)))

    def _in_workspace(self) -> Vault:
        if self._folder != self._workspace.folder:
            self.vault.work_in(self._workspace.folder)
            self._folder = self._workspace.folder
        return self.vault

    def _call(self, name: str, given: dict[str, Any]) -> Result:
        vault = self._in_workspace()
        try:
            if name not in TOOLS:
                raise VaultError(f"There is no tool {name[:60]!r}. Use one of: {', '.join(TOOLS)}.")
            parsed, unknown = arguments.parse(name, given)
        except VaultError:
            with vault.journalled(name if name in TOOLS else "unknown", given):
                raise
        result: Result = getattr(vault, name)(**parsed)
        return result | {"ignored_arguments": unknown} if unknown else result


def serve(path: Path | None = None) -> None:
    """Returns when stdin closes."""
    handlers = Handlers(path)
    server: Server[Any] = Server(
        "recall-vault",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    server.middleware.clear()  # the SDK's tracing
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, handlers.roots_changed
    )

    async def run() -> None:
        async with stdio_server(stdout=_wire()) as (incoming, outgoing):
            handlers.vault.warm_up()
            await server.run(incoming, outgoing, server.create_initialization_options())

    # What is loaded by now stays, and indexes hold no cycles: looking through either only makes calls stall.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()
    sys.setswitchinterval(0.0005)  # or a call waits 5 ms at each step while the background thread works
    with handlers.vault, handlers.thread:
        anyio.run(run)


def _wire() -> anyio.AsyncFile[str]:
    """Stdout, flushed by the line: the SDK's own holds each reply for a second trip to a thread."""
    wire = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8", newline="\n")
    os.dup2(2, 1)  # whatever a library prints must not reach the client
    return anyio.wrap_file(wire)
