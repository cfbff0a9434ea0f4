"""The one ranker: candidates are re-scored token by token, then by their context, then by priors."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.search import candidates, dates, evidence, priors, terms
from recall_vault.search.channels import BM25, DENSE, SPELLING
from recall_vault.search.haystack import Haystack

_CANDIDATES = 50
# A question asks for a detail, which tokens match best. Keywords and titles name a topic, as a sentence vector does.
_FOR_QUESTIONS = {BM25: 0.02, SPELLING: 0.03, DENSE: 0.25, "late": 0.65}
_FOR_KEYWORDS = {BM25: 0.02, SPELLING: 0.03, DENSE: 0.45, "late": 0.45}
_WORDS_ALONE = {BM25: 0.25, SPELLING: 0.3, "coverage": 0.2}
_NAMED_DATE = 0.1
# How far a note is drawn toward the score of a better one written this many places before it.
_PULL = {1: 0.6, 2: 0.4, -1: 0.4, -2: 0.3}
_PULLING_HITS = 10
_LEAST_WEAK_SHARE = 0.3


class Hit(NamedTuple):
    note: Note
    span: tuple[int, int]  # its best passage
    score: float
    is_strong: bool
    ranks: dict[str, int]  # in each channel that chose it
    parts: dict[str, float]  # what its relevance is made of
    factors: dict[str, float]  # the priors that relevance is multiplied by


def rank(haystack: Haystack, query: str, limit: int, now: float, uses_of: Callable[[str], priors.Uses]) -> list[Hit]:
    words, language = terms.query_words(
        query, {each for index in haystack.indexes for each in index.postings.languages()}
    )
    if not words or not haystack.indexes:
        return []
    chosen = candidates.choose(haystack, query, words, language, max(_CANDIDATES, 2 * limit))
    if not chosen.places:
        return []
    neighbours = cache(partial(_neighbours, haystack))
    around = (other for place in chosen.places[:_PULLING_HITS] for other in neighbours(place))
    places = list(dict.fromkeys([*chosen.places, *around]))
    notes = [note for place in places if (note := haystack.note_at(place))]

    weights = _FOR_QUESTIONS if "?" in query or "？" in query else _FOR_KEYWORDS
    relevance, is_strong, parts = _relevance(haystack, words, chosen, np.array(places), weights)
    if period := dates.named_period(query, now):
        parts["date"] = np.array([_NAMED_DATE * period(note.valid_from) for note in notes])
        relevance = relevance + parts["date"]
    parts["neighbours"] = _pulls(neighbours, places, relevance.tolist())
    relevance = (relevance + parts["neighbours"]).round(5)

    hits: dict[tuple[str, str], Hit] = {}
    for at in _worth_a_look(relevance, notes, limit):
        note, place = notes[at], places[at]
        if earlier := hits.get((note.project, note.path)):
            hits[note.project, note.path] = earlier._replace(is_strong=earlier.is_strong or bool(is_strong[at]))
            continue
        index, row = haystack.locate(place)
        factors = priors.factors(note, uses_of(note.id), now)
        hits[note.project, note.path] = Hit(
            note,
            index.postings.span(row),
            float(relevance[at]) * math.prod(factors.values()),
            bool(is_strong[at]),
            {channel: ranking.index(place) + 1 for channel, ranking in chosen.rankings.items() if place in ranking},
            {name: float(values[at]) for name, values in parts.items()},
            factors,
        )
    return _final_order(list(hits.values()))[:limit]


def _relevance(
    haystack: Haystack,
    words: list[terms.QueryWord],
    chosen: candidates.Candidates,
    places: Any,
    weights: dict[str, float],
) -> tuple[Any, Any, dict[str, Any]]:
    """For each place: its relevance, whether it is a strong match, and the parts that both come from."""
    parts = {channel: each[places] / max(each[places].max(), 1e-9) for channel, each in chosen.lexical.items()}
    parts["coverage"], by_words_is_strong = evidence.from_words(haystack, words, places)
    by_words = _mix(parts, _WORDS_ALONE)
    if not chosen.encoded:
        return by_words, by_words_is_strong, parts
    parts[DENSE] = haystack.cosines(chosen.encoded.sentence, places)
    parts["late"], has_vectors, is_close = evidence.from_tokens(haystack, words, chosen.encoded, places, parts[DENSE])
    # The encoder never sees tags or file names, so holding every word counts whatever it says.
    has_every_word = parts["coverage"] > 0.999
    by_meaning = np.maximum(_mix(parts, weights), has_every_word * by_words * 0.7)
    # Among few lexical matches even a poor one is the best, so coverage puts them on the encoder's scale.
    relevance = np.where(has_vectors, by_meaning, by_words * np.sqrt(parts["coverage"]))
    return relevance, np.where(has_vectors, is_close | has_every_word, by_words_is_strong), parts


def _mix(parts: dict[str, Any], weights: dict[str, float]) -> Any:
    # While the spelling channel is not loaded, BM25 takes its share.
    return sum(weight * parts.get(name, parts[BM25]) for name, weight in weights.items())


def _neighbours(haystack: Haystack, place: int) -> dict[int, int]:
    """The place of each short note written just before or after this one, and how many notes away it is."""
    index, row = haystack.locate(place)
    found = {}
    for distance, path in index.timeline.neighbours(index.note_in(row)):
        rows = index.postings.rows[path]
        if len(rows) == 1 and haystack.note_at(other := place - row + rows[0]):
            found[other] = distance
    return found


def _pulls(neighbours: Callable[[int], dict[int, int]], places: list[int], relevance: list[float]) -> Any:
    """An answer often follows the note that names its subject. It comes closer to that note, never past it."""
    own = dict(zip(places, relevance, strict=True))
    pulls = dict.fromkeys(places, 0.0)
    for place in sorted(places, key=own.__getitem__, reverse=True)[:_PULLING_HITS]:
        for other, distance in neighbours(place).items():
            if other in own:
                pulls[other] = max(pulls[other], _PULL[distance] * (own[place] - own[other]))
    return np.array(list(pulls.values()))


def _worth_a_look(relevance: Any, notes: list[Note], limit: int) -> list[int]:
    """Best first, down to where no prior could lift a candidate into the answer."""
    seen: set[tuple[str, str]] = set()
    chosen, floor = [], 0.0
    for at in np.argsort(-relevance, kind="stable").tolist():
        if relevance[at] <= floor:
            break
        chosen.append(at)
        if notes[at].source != SESSION_SUMMARY and len(seen) < limit:
            seen.add((notes[at].project, notes[at].path))
            floor = relevance[at] / priors.WIDEST_RATIO if len(seen) == limit else 0.0
    return chosen


def _final_order(hits: list[Hit]) -> list[Hit]:
    hits.sort(key=lambda hit: (-round(hit.score, 6), -hit.note.valid_from, hit.note.project, hit.note.path))
    hits = [hit for hit in hits if hit.is_strong or hit.score >= _LEAST_WEAK_SHARE * hits[0].score]
    # Summaries repeat each other, so only the best one may stand before a strong hit on a real note.
    summaries = [hit for hit in hits if hit.note.source == SESSION_SUMMARY]
    last = max((at for at, hit in enumerate(hits) if hit.is_strong and hit not in summaries), default=0)
    waiting = [hit for hit in hits[:last] if hit in summaries[1:]]
    return [hit for hit in hits[: last + 1] if hit not in waiting] + waiting + hits[last + 1 :]
