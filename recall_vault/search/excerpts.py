"""Fitting a note's text into a budget of tokens."""

import math
import re

from recall_vault.search import terms
from recall_vault.search.languages import unspaced_share


def estimate_tokens(text: str) -> int:
    """About four Latin characters, or one Chinese character, to a token."""
    share = unspaced_share(text)
    return math.ceil(len(text) * (share + (1 - share) / 4))


def excerpt(body: str, span: tuple[int, int], query: str, tokens: int) -> str:
    """The whole body if it fits, else the passage at `span`, else the part of it with the query's words."""
    if len(body) <= 4 * tokens and estimate_tokens(body) <= tokens:
        return body
    start, end = span
    if estimate_tokens(body[start:end]) + 1 > tokens:
        room = max(1, (end - start) * (tokens - 1) // estimate_tokens(body[start:end]))
        start += _best_start(body[start:end], query, room)
        end = min(end, start + room)
        while end - start > 1 and estimate_tokens(body[start:end]) + 1 > tokens:
            end -= max(1, (end - start) // 10)
    return "…" * (start > 0) + body[start:end].strip() + "…" * (end < len(body))


def _best_start(passage: str, query: str, room: int) -> int:
    wanted = {term for word in terms.query_words(query)[0] for term in word.terms}
    starts = [0, *(found.end() for found in re.finditer(r"[.!?]\s+|[\n。！？]+", passage))]
    starts += range(room // 2, len(passage), max(room // 2, 20))  # for text without sentences
    return max(starts, key=lambda at: len(wanted.intersection(terms.note_terms(passage[at : at + room])[0])))
