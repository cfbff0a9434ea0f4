"""Import and export."""

from recall_vault.vault.remembering import Remembering


class Importing(Remembering):
    pass
