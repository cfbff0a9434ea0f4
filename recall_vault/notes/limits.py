"""Sizes past which input is refused at once."""

from recall_vault.errors import VaultError

NOTE_BYTES = 2 * 1024 * 1024
FRONTMATTER_BYTES = 64 * 1024
FRONTMATTER_DEPTH = 20
FRONTMATTER_ALIASES = 10
QUERY_CHARS = 10_000
RESULTS = 100


def check_note_size(size: int, *, with_frontmatter: bool = False) -> None:
    if size > NOTE_BYTES + with_frontmatter * FRONTMATTER_BYTES:
        raise VaultError(f"The note is {size:,} bytes; the limit is 2 MB. Split it into smaller notes.")


def check_frontmatter_size(size: int) -> None:
    if size > FRONTMATTER_BYTES:
        raise VaultError(f"The frontmatter is {size:,} bytes; the limit is 64 KB. Move text into the body.")
