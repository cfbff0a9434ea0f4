"""The search package's front door: current indexes, with as many channels as can be had without long waits."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from recall_vault.notes import times
from recall_vault.notes.note import Note
from recall_vault.search import models, passages
from recall_vault.search.channels import Channels
from recall_vault.search.index import ProjectIndex
from recall_vault.search.library import Library
from recall_vault.store.layout import Layout
from recall_vault.store.usage import Usage

if TYPE_CHECKING:
    from recall_vault.search.background import Background
    from recall_vault.search.ranking import Hit
    from recall_vault.search.similar import Similar

Admits = Callable[[Note], bool]

# Passages that a call embeds itself. With a background thread, a longer backlog is left to that.
_EMBED_IN_CALL = 16
_EMBED_WITHOUT_BACKGROUND = 64


class Engine:
    def __init__(self, layout: Layout, channels: Collection[str], *, watch: bool) -> None:
        self.library = Library(layout, self._wake if watch else None)
        self.channels = Channels(layout, self.library, channels)
        self.usage = Usage(layout)
        self._watch = watch
        self._background: Background | None = None
        self._has_answered = False

    def start(self, first_needed: Callable[[], object] = lambda: None) -> None:
        if self._watch and not self._background:
            from recall_vault.search.background import Background

            self._background = Background(self.library, self.channels, first_needed)

    def search(self, indexes: list[ProjectIndex], query: str, limit: int, admits: Admits) -> "list[Hit]":
        """A process's first answer skips the channels still loading, unless it finds nothing without them."""
        if not any(index.notes for index in indexes):
            return []
        self.usage.refresh()
        is_first, self._has_answered = not self._has_answered, True
        if not is_first or not self._watch:
            self.channels.load_encoder(self._wake)
        if is_first and self.channels.is_loading:
            if hits := self._rank(indexes, query, limit, admits):
                return hits
            self.channels.load_encoder(self._wake)
        self.channels.load_spelling()
        return self._rank(indexes, query, limit, admits)

    def foresee_query(self, query: str) -> None:
        self.channels.foresee(query)

    def foresee_note(self, title: str | None, body: str) -> None:
        if len(body) <= passages.PASSAGE_CHARS:
            self.channels.foresee(passages.with_title(title, body))

    def similar(self, note: Note, indexes: list[ProjectIndex], admits: Admits) -> "list[Similar]":
        from recall_vault.search.haystack import Haystack
        from recall_vault.search.similar import similar_to

        home = self.library.index(note.project)
        if not self._watch:
            self.channels.load_encoder()
        if len(home.postings.rows[note.path]) == 1:
            self.channels.embed(home, most=1)
        haystack = Haystack(indexes, self.channels, lambda other: other is not note and admits(other))
        return similar_to(note, home, haystack)

    def shortfall(self, indexes: list[ProjectIndex]) -> str | None:
        """Why a search of these is less than it could be."""
        if self.channels.problem:
            return f"Search is lexical only: {self.channels.problem}."
        if not self.channels.encoder and self.channels.model != models.NONE and any(each.notes for each in indexes):
            return "This answer is lexical only: the model is still loading."
        if waiting := self.channels.backlog(indexes):
            how = "they are being embedded" if self._watch else "`recall-vault index` embeds them"
            return f"{waiting:,} passages are searched only lexically so far; {how}."
        return None

    def erase_traces(self, note: Note) -> None:
        """Of a note that is gone for good."""
        for index in self.library.indexes(list(self.library.loaded)):
            index.save_if_behind()
        self.channels.erase_unused(self.library.index(note.project))
        self.usage.forget(note.id)

    def build(self, projects: Iterable[str], progress: Callable[[int, int], None]) -> int:
        """Bring the cache fully up to date, downloading the model if need be. Gives the passages embedded."""
        with self.library.lock:
            self.library.begin()
            indexes = self.library.indexes(projects)
            for index in indexes:
                index.save_if_behind()
        self.fetch_model()
        with self.library.lock:
            total = self.channels.backlog(indexes)
        done = 0
        for index in indexes:
            with self.library.lock:
                left = self.channels.backlog([index])
            while left:
                with self.channels.turn_to_embed():
                    before, left = left, self.channels.embed(index)
                progress(done := done + before - left, total)
        with self.library.lock:
            self.channels.prune()
        return total

    def fetch_model(self) -> None:
        if self.channels.model != models.NONE:
            models.download(self.channels.model)
            self.channels.load_encoder()

    def close(self) -> None:
        if self._background:
            self._background.close()
        with self.library.lock:
            if self.library.save():
                self.channels.prune()
            self.library.close()
            self.channels.close()
        self._watch, self._background = False, None

    def _wake(self) -> None:
        if self._background:
            self._background.wake()

    def _rank(self, indexes: list[ProjectIndex], query: str, limit: int, admits: Admits) -> "list[Hit]":
        from recall_vault.search.haystack import Haystack
        from recall_vault.search.ranking import rank

        backlog = self.channels.backlog(indexes)
        if self._background and backlog > _EMBED_IN_CALL:
            self._wake()
        else:
            for index in indexes if backlog else ():
                share = _EMBED_WITHOUT_BACKGROUND * self.channels.backlog([index]) // backlog
                self.channels.embed(index, most=max(1, share))
        return rank(Haystack(indexes, self.channels, admits), query, limit, times.now(), self.usage.of)
