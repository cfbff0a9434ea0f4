"""Carrying the vault between machines with git."""

from recall_vault.vault.projects import Projects


class Syncing(Projects):
    pass
