"""Starting a configured command as its client would, and asking which vault it serves."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO, cast

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from recall_vault.clients.install.parts import Command

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Answer:
    vault: Path
    seconds: float
    """Until the server was ready, or the hook had answered."""


class ProbeError(Exception):
    """The command did not answer. The message says what it did instead."""


def probe(command: Command) -> Answer:
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as file:
        errors = cast("TextIO", file)  # on Windows it is a wrapper around one
        try:
            return _ask_hook(command, errors) if command.hook else anyio.run(_ask_server, command, errors)
        except Exception as error:  # Someone else's process can fail in any way.
            errors.seek(0)
            last_words = errors.read().strip().rpartition("\n")[2]
            raise ProbeError((last_words or _described(error))[:300]) from error


async def _ask_server(command: Command, errors: TextIO) -> Answer:
    program, *arguments = command.words
    server = StdioServerParameters(command=program, args=arguments, env=_environment(command))
    started = time.perf_counter()
    with anyio.fail_after(_TIMEOUT_SECONDS):
        # Most clients still open with the `initialize` handshake.
        async with Client(stdio_client(server, errors), mode="legacy") as client:
            seconds = time.perf_counter() - started
            result = await client.call_tool("health_check", {})
    if result.is_error:
        raise ProbeError(" ".join(getattr(block, "text", "") for block in result.content))
    return Answer(Path(result.structured_content["vault"]), seconds)


def _ask_hook(command: Command, errors: TextIO) -> Answer:
    words = command.words
    if command.line and command.shell == "powershell":
        words = ["powershell", "-NoProfile", "-Command", command.line]
    elif command.line and os.name != "nt":  # Git Bash is seldom on Windows' PATH.
        words = ["/bin/sh", "-c", command.line]
    started = time.perf_counter()
    done = subprocess.run(
        words,
        input=b'{"recall_vault_probe": true}',
        stdout=subprocess.PIPE,
        stderr=errors,
        env=_environment(command),
        timeout=_TIMEOUT_SECONDS,
    )
    if not done.stdout.startswith(b'{"vault"'):
        raise ProbeError(f"it exited with code {done.returncode} and no answer")
    return Answer(Path(json.loads(done.stdout)["vault"]), time.perf_counter() - started)


def _environment(command: Command) -> dict[str, str]:
    # An IDE started from the desktop does not see the vault that this shell has chosen.
    inherited = {name: value for name, value in os.environ.items() if name != "RECALL_VAULT_DIR"}
    return inherited | command.environment


def _described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError | subprocess.TimeoutExpired):
        return f"it did not answer within {_TIMEOUT_SECONDS} s"
    return str(error) or type(error).__name__
