"""Choosing the passages worth a closer look: three channels, fused by reciprocal rank."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from recall_vault.search.arrays import Floats
from recall_vault.search.channels import BM25, DENSE, SPELLING
from recall_vault.search.haystack import Haystack
from recall_vault.search.terms import QueryWord

if TYPE_CHECKING:
    from recall_vault.search.encoder import Encoded

_RRF_K = 60
_RRF_WEIGHTS = {BM25: 1, SPELLING: 1, DENSE: 2}


class Candidates(NamedTuple):
    places: list[int]  # best first
    rankings: dict[str, list[int]]  # each channel's own choice
    lexical: dict[str, Floats]  # those channels' scores, for every place
    encoded: "Encoded | None"  # the query, if the encoder can read it


def choose(haystack: Haystack, query: str, words: list[QueryWord], language: str, count: int) -> Candidates:
    scores, rankings = _lexical(haystack, words, count)
    encoder, encoded = haystack.channels.encoder, None
    if encoder and encoder.reads(language):
        encoded = haystack.channels.encode(query)
        rankings[DENSE] = haystack.nearest(encoded.sentence, count)
    return Candidates(_fuse(rankings, count), rankings, scores, encoded)


def _lexical(haystack: Haystack, words: list[QueryWord], count: int) -> tuple[dict[str, Floats], dict[str, list[int]]]:
    scores = {BM25: haystack.bm25(words)}
    rankings = {BM25: haystack.best(scores[BM25], count)}
    if spellings := haystack.channels.spellings(haystack.indexes):
        near_misses = haystack.near_misses(words, spellings)
        scores[SPELLING] = scores[BM25] if near_misses is None else scores[BM25] + near_misses
        rankings[SPELLING] = rankings[BM25] if near_misses is None else haystack.best(scores[SPELLING], count)
    return scores, rankings


def _fuse(rankings: dict[str, list[int]], count: int) -> list[int]:
    """Each channel's own favourites stay in, whatever the others think of them."""
    fused: dict[int, float] = defaultdict(float)
    for channel, ranking in rankings.items():
        weight = _RRF_WEIGHTS[channel]
        for position, place in enumerate(ranking, _RRF_K + 1):
            fused[place] += weight / position
    favourites = [place for ranking in rankings.values() for place in ranking[: count // 5]]
    return list(dict.fromkeys([*sorted(fused, key=fused.__getitem__, reverse=True)[:count], *favourites]))
