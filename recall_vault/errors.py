"""The one error that users are meant to see."""


class VaultError(Exception):
    """An expected failure. Its message names the cause and the fix."""
