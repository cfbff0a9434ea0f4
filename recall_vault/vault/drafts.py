"""Callers' arguments, checked and redacted before anything reaches the disk."""

from recall_vault.errors import VaultError
from recall_vault.notes import limits
from recall_vault.notes.note import Note
from recall_vault.notes.reading import clean_tags
from recall_vault.notes.redaction import redact
from recall_vault.store.checkout import Checkout
from recall_vault.vault.filters import Several, several


class Draft:
    """Remembers which kinds of secret it removed, for the reply."""

    def __init__(self) -> None:
        self._kinds: dict[str, None] = {}

    @property
    def redacted(self) -> list[str]:
        return list(self._kinds)

    def body(self, content: str) -> str:
        limits.check_note_size(len(content.encode()))
        if not (body := content.lstrip("\ufeff\r\n").rstrip()):
            raise VaultError("The content is empty. Say what to remember.")
        body = self._masked(body)
        limits.check_note_size(len(body.encode()))
        return body

    def line(self, text: str | None) -> str | None:
        limits.check_frontmatter_size(len(text or ""))
        return " ".join(self._masked(text or "").split()) or None

    def tags(self, tags: Several) -> tuple[str, ...]:
        limits.check_frontmatter_size(sum(map(len, several(tags))))
        # Tags lose their brackets, which would leave half of a mask.
        return tuple(
            dict.fromkeys(
                "redacted" if "redacted:" in tag else tag for tag in clean_tags(map(self._masked, several(tags)))
            )
        )

    def anchors(self, paths: Several, checkout: Checkout | None) -> dict[str, str]:
        """Each path with its content's hash. Away from the project's checkout there is nothing to hash."""
        limits.check_frontmatter_size(sum(map(len, several(paths))))
        anchors = {}
        for path in map(self._masked, several(paths)):
            inside = checkout.relative(path) if checkout else path.replace("\\", "/")
            if inside is None:
                raise VaultError(f"files: {path[:200]!r} is outside the project. Give paths inside its folder.")
            anchors[inside] = (checkout.content_hash(inside) if checkout else None) or ""
        return anchors

    def _masked(self, text: str) -> str:
        found = redact(text)
        self._kinds.update(dict.fromkeys(found.kinds))
        return found.text


def rehashed(note: Note, checkout: Checkout | None) -> dict[str, str]:
    """The note's anchors with today's hashes. A file that is gone keeps its last one."""
    return {path: (checkout.content_hash(path) if checkout else None) or old for path, old in note.files}
