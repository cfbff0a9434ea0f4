"""How well each candidate answers the query, on scales that mean the same in every vault.

Ranks only say which note is best. These measures also say whether the best is any good: `strong` or `weak`.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from recall_vault.search.arrays import product
from recall_vault.search.haystack import Haystack
from recall_vault.search.terms import QueryWord, fold

if TYPE_CHECKING:
    from recall_vault.search.encoder import Encoded

_STRONG_COVERAGE = 0.7
_STRONG_BEYOND_CHANCE = 0.00533
_STRONG_SIMILARITY = 0.4
_FUNCTION_WORD_WEIGHT = 0.3
_SIGN_COSINE = 0.8  # of a vector with its own signs


def from_words(haystack: Haystack, words: Sequence[QueryWord], places: Any) -> tuple[Any, Any]:
    """The share of the query's weight that each passage holds, and whether that makes it a strong match."""
    weights = np.array([haystack.weight(word) for word in words])
    held = haystack.holding(words, places)
    coverage = weights @ held / weights.sum()
    # The exponents are fitted to questions asked of their own notes and of unrelated ones.
    letters = np.array([len(word.text) for word in words]) @ held  # short words are everyone's
    shared = (coverage + 0.01) ** 1.95 * len(words) ** 1.1 * (letters + 1) ** 0.6
    # Words are shared by chance more often in a long passage, in a large vault, and when the vault hardly uses
    # the query's other words.
    size = max(haystack.statistics.size, 100)
    rarity = np.mean([math.log(size / (max(map(haystack.statistics.frequency, word.terms)) + 0.5)) for word in words])
    chance = (haystack.lengths(places) + 5) * size**0.19 * math.exp(0.35 * rarity)
    is_beyond_chance = (held.sum(axis=0) > 1) & (shared / chance >= _STRONG_BEYOND_CHANCE)
    return coverage, (coverage >= _STRONG_COVERAGE) | is_beyond_chance


def from_tokens(
    haystack: Haystack, words: Sequence[QueryWord], query: "Encoded", places: Any, cosines: Any
) -> tuple[Any, Any, Any]:
    """Late interaction: each query token's best cosine in the passage, weighted by its word's IDF.

    Also which passages have vectors at all, and which of those are a strong match.
    """
    width = (query.tokens.shape[1] + 7) // 8
    bits = haystack.token_bits(places)
    lengths = np.array([len(each) // width for each in bits])
    understood = (lengths > 0) & (cosines != 0)
    late, plain = np.zeros((2, len(places)))
    if understood.any():
        packed = np.frombuffer(b"".join(bits), np.uint8).reshape(-1, width)
        ones = np.unpackbits(packed, axis=1, count=query.tokens.shape[1])
        scaled = query.tokens / np.linalg.norm(query.tokens, axis=1, keepdims=True)
        scaled /= _SIGN_COSINE * math.sqrt(query.tokens.shape[1])
        starts = (lengths.cumsum() - lengths)[lengths > 0]
        sums = product(ones, scaled.T.copy())
        best = 2 * np.maximum.reduceat(sums, starts) - scaled.sum(axis=1)  # bits stand for ±1
        weights = _token_weights(haystack, words, query)
        plain[lengths > 0] = best @ weights / weights.sum()
        # A token that every candidate matches alike, such as the project's name, tells none apart.
        weights = np.sqrt(weights) * (best.max(axis=0) - best.mean(axis=0) + 0.02)
        late[lengths > 0] = best @ weights / weights.sum()
    return late, understood, 0.7 * cosines + 0.3 * plain >= _similarity_needed(haystack.statistics.size, len(words))


def _similarity_needed(passages: int, words: int) -> float:
    """More among many passages, where some are close by chance. Less for a long query, which none answers whole."""
    return _STRONG_SIMILARITY + 0.015 * math.log(max(passages / 300, 1)) - 0.04 * math.log(min(max(words / 8, 1), 10))


def _token_weights(haystack: Haystack, words: Sequence[QueryWord], query: "Encoded") -> Any:
    assert haystack.channels.encoder
    by_word = {word.text: haystack.weight(word) for word in words}
    spelled = haystack.channels.encoder.words_of(query.token_ids)
    weights = [by_word.get(fold(word), _FUNCTION_WORD_WEIGHT) / math.sqrt(count) for word, count in spelled]
    return np.repeat(weights, [count for _, count in spelled])
