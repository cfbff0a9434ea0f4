"""What a person should look at."""

from recall_vault.vault.core import VaultCore


class Reviewing(VaultCore):
    pass
