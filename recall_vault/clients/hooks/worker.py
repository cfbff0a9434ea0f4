"""Finishes conversations' logs and summaries in a process of its own, so that nobody waits for them."""

import os
import sys

from recall_vault.store.layout import Layout


def start(layout: Layout, keys: list[str]) -> None:
    if not keys:
        return
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # A client waits for as long as our pipes are open, so the worker gets none.
    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(layout.root), *keys],
        cwd=layout.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def finish(layout: Layout, keys: list[str]) -> None:
    from recall_vault.clients.hooks import status
    from recall_vault.sessions.capture import catch_up

    for key in keys:
        client = ""
        try:
            marks, settings = catch_up(layout, key)
            client = marks.client
            if settings.auto_save_context == "on_end" and marks.summary_is_due(layout):
                from recall_vault.clients.hooks.injections import open_vault

                with open_vault(layout, marks) as vault:
                    vault.summarise_conversation(key)
        except Exception as error:
            status.record_failure(layout, client, "summary", error)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    finish(Layout.locate(sys.argv[1]), sys.argv[2:])
