"""Commands that serve the dashboard."""

from typing import Annotated

import typer

from recall_vault.cli.common import say

commands = typer.Typer()

Open = Annotated[bool, typer.Option("--open", help="Open it in the browser.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")]


@commands.command()
def ui(browse: Open = False, port: Port = 4417) -> None:
    """See what your agents know, on a read-only page."""
    from recall_vault.dashboard.serving import listening, serve
    from recall_vault.vault.api import Vault

    with listening(port) as listener, Vault(watch=True) as vault:
        about = f"Showing {vault.layout.root}, read-only."
        serve(vault, listener, lambda url: _announce(url, about), browse=browse, is_demo=False)


@commands.command()
def demo(browse: Open = False, port: Port = 0) -> None:
    """Try the dashboard on a fictional vault. Yours is not touched."""
    from recall_vault.dashboard.demo import demo_vault
    from recall_vault.dashboard.serving import listening, serve

    with listening(port) as listener, demo_vault() as vault:
        about = f"Showing a fictional vault in {vault.layout.root}, which is deleted at exit."
        serve(vault, listener, lambda url: _announce(url, about), browse=browse, is_demo=True)


def _announce(url: str, about: str) -> None:
    say(url, bold=True)
    say(f"{about} Ctrl+C stops it.", dim=True)
