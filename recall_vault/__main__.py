"""The `recall-vault` command. Hooks and the server start without the command-line framework."""

import gc
import os
import sys

from recall_vault.errors import VaultError


def main() -> None:
    # The matrices are small: BLAS threads would only spin, and take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # start-up makes many objects and no garbage
    arguments = sys.argv[1:]
    if arguments[:1] == ["--vault"] and len(arguments) > 1:
        os.environ["RECALL_VAULT_DIR"] = os.path.abspath(os.path.expanduser(arguments[1]))
        arguments = arguments[2:]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from recall_vault.clients.hooks import runner

        runner.main(arguments[1:])
    elif arguments == ["serve"] or not (arguments or sys.stdin.isatty() or "_RECALL_VAULT_COMPLETE" in os.environ):
        from recall_vault.server.app import serve

        try:
            serve()
        except VaultError as error:
            sys.exit(f"Error: {error}")
        os._exit(0)  # all is saved, and a library may still be loading in the background
    else:
        from recall_vault.cli.app import run

        gc.set_threshold(50_000, 20, 100)
        gc.enable()
        run(arguments)


if __name__ == "__main__":
    main()
