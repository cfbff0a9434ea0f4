"""Long-term memory for coding agents."""

from recall_vault.errors import VaultError
from recall_vault.version import __version__

TYPE_CHECKING = False  # spares every hook the import of `typing`
if TYPE_CHECKING:
    from recall_vault.vault.api import Vault

__all__ = ["Vault", "VaultError", "__version__"]


def __getattr__(name: str) -> "type[Vault]":
    # Hooks import this package on every tool call, and most never open the vault.
    if name != "Vault":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from recall_vault.vault.api import Vault

    return Vault
