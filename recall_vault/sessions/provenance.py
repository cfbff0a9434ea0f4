"""What marks a note as a conversation's summary, whether a hook or an import made it."""

from recall_vault.notes.note import SESSION_SUMMARY


def origin_of(session: str) -> str:
    """What ties a summary to its conversation."""
    return f"session:{session}"


def fields_of(client: str, last_active: float) -> dict[str, object]:
    """A summary's frontmatter, but for its title."""
    return {
        "type": "episodic",
        "priority": 1,
        "source": SESSION_SUMMARY,
        "tags": ["session", client],
        "valid_from": last_active,
    }
