"""The vault as the dashboard shows it."""

from recall_vault.vault.recalling import Recalling


class Exploring(Recalling):
    pass
