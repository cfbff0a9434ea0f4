"""Running the dashboard until it is stopped."""

import asyncio
import errno
import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import uvicorn

from recall_vault.dashboard import app
from recall_vault.dashboard.guard import ADDRESS, Access
from recall_vault.dashboard.live import Live
from recall_vault.errors import VaultError
from recall_vault.vault.api import Vault


@contextmanager
def listening(port: int) -> Iterator[socket.socket]:
    """Inside, being told to stop or losing the terminal unwinds as Ctrl+C does, so that clean-up runs."""
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        cause = "is in use, perhaps by another dashboard" if error.errno == errno.EADDRINUSE else None
        raise VaultError(
            f"Port {port} {cause or f'cannot be used ({error.strerror})'}. "
            "Choose another with --port; --port 0 takes any free one."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(hang_up, lambda *_: signal.raise_signal(signal.SIGTERM))
    with listener, suppress(KeyboardInterrupt):
        yield listener


def serve(
    vault: Vault, listener: socket.socket, announce: Callable[[str], None], *, browse: bool, is_demo: bool
) -> None:
    access, live = Access(listener.getsockname()[1]), Live(vault)
    config = uvicorn.Config(
        app.create(vault, access, live, is_demo=is_demo),
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,  # every URL holds the token
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
        h11_max_incomplete_event_size=256 * 1024,  # room for the longest query, percent-encoded
    )
    threading.Thread(target=_prepare, args=(vault,), daemon=True).start()
    announce(access.url)
    if browse:  # a browser in a terminal blocks until it is closed
        threading.Thread(target=webbrowser.open, args=(access.url_for_one_visit(),), daemon=True).start()
    _Server(config, live).run([listener])


def _prepare(vault: Vault) -> None:
    """The map comes first: loading the model beside it would slow the first view."""
    with suppress(VaultError), vault.reading():
        vault.graph()
        vault.warm_up()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, live: Live) -> None:
        super().__init__(config)
        self._live, self._stop = live, asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def main_loop(self) -> None:
        """In place of uvicorn's, which wakes ten times a second. Ending `live` ends the pages' streams."""
        watching = asyncio.create_task(self._watch())
        self._loop = asyncio.get_running_loop()
        if not self.should_exit:
            await self._stop.wait()
        watching.cancel()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stop.set)

    async def _watch(self) -> None:
        try:
            await self._live.run()
        except OSError as error:
            logging.getLogger(__name__).error(
                "The vault cannot be watched (%s). Close programs that watch many files, or raise the limit.",
                error.strerror,
            )
