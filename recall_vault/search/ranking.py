"""The one ranker. Three channels choose candidates; these are re-scored token by token, then by context."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.search import dates, evidence, languages, priors, terms
from recall_vault.search.arrays import Floats
from recall_vault.search.channels import BM25, DENSE, SPELLING
from recall_vault.search.haystack import Haystack

if TYPE_CHECKING:
    from recall_vault.search.encoder import Encoded

_RRF_K = 60
_RRF_WEIGHTS = {BM25: 1, SPELLING: 1, DENSE: 2}
_CANDIDATES = 50
_WITH_ENCODER = {BM25: 0.03, SPELLING: 0.05, DENSE: 0.3, "late": 0.6}
_UNRELATED = 0.1  # what any text scores with the encoder
_WORDS_ALONE = {BM25: 0.25, SPELLING: 0.3, "coverage": 0.2}
_NAMED_DATE = 0.1
# How far a note is drawn toward the score of a better one written this many places before it.
_PULL = {1: 0.6, 2: 0.4, -1: 0.4, -2: 0.3}
_PULLING_HITS = 8
_LEAST_WEAK_SHARE = 0.3


class Hit(NamedTuple):
    note: Note
    span: tuple[int, int]  # its best passage
    score: float
    is_strong: bool
    ranks: dict[str, int]  # in each channel that chose it
    parts: dict[str, float]  # what its relevance is made of
    factors: dict[str, float]  # the priors that relevance is multiplied by


def rank(
    haystack: Haystack, query: str, limit: int, now: float, uses_of: Callable[[str], priors.Uses]
) -> list[Hit]:
    words, language = terms.query_words(
        query, {each for index in haystack.indexes for each in index.postings.languages()}
    )
    if not words or not haystack.indexes:
        return []
    scores, encoded = _channel_scores(haystack, query, words, language)
    count = max(_CANDIDATES, 2 * limit)
    rankings = {channel: haystack.best(each, count) for channel, each in scores.items()}
    if not (candidates := _fuse(rankings, count)):
        return []
    neighbours = _neighbours(haystack, candidates[: 2 * _PULLING_HITS])
    candidates = list(dict.fromkeys([*candidates, *(place for _, place, _ in neighbours)]))
    places = np.array(candidates)
    notes = [note for place in candidates if (note := haystack.note_at(place))]

    parts = {channel: each[places] for channel, each in scores.items()}
    parts |= {channel: parts[channel] / max(parts[channel].max(), 1e-9) for channel in parts.keys() - {DENSE}}
    parts["coverage"], is_strong = evidence.from_words(haystack, words, places)
    relevance = _mix(parts, _WORDS_ALONE)
    if encoded:
        parts["late"], understood, is_close = evidence.from_tokens(
            haystack, words, encoded, places, parts[DENSE]
        )
        relevance = np.where(understood, np.maximum(_mix(parts, _WITH_ENCODER) - _UNRELATED, 0), relevance)
        is_strong = np.where(understood, is_close | (is_strong & (parts["coverage"] > 0.999)), is_strong)
    if period := dates.named_period(query, now):
        parts["date"] = np.array([_NAMED_DATE * period(note.valid_from) for note in notes])
        relevance = relevance + parts["date"]
    parts["neighbours"] = _pulls(relevance, candidates, neighbours)
    relevance = (relevance + parts["neighbours"]).round(5)

    hits: dict[tuple[str, str], Hit] = {}
    for at in _worth_a_look(relevance, notes, limit):
        note, place = notes[at], candidates[at]
        if earlier := hits.get((note.project, note.path)):
            hits[note.project, note.path] = earlier._replace(
                is_strong=earlier.is_strong or bool(is_strong[at])
            )
            continue
        index, row = haystack.locate(place)
        factors = priors.factors(note, uses_of(note.id), now)
        hits[note.project, note.path] = Hit(
            note,
            index.postings.span(row),
            float(relevance[at]) * math.prod(factors.values()),
            bool(is_strong[at]),
            {channel: ranking.index(place) + 1 for channel, ranking in rankings.items() if place in ranking},
            {name: float(values[at]) for name, values in parts.items()},
            factors,
        )
    return _final_order(list(hits.values()))[:limit]


def _channel_scores(
    haystack: Haystack, query: str, words: list[terms.QueryWord], language: str
) -> tuple[dict[str, Floats], "Encoded | None"]:
    channels = haystack.channels
    encoder = channels.encoder
    encoding = None
    if encoder and encoder.readable[languages.LANGUAGES.index(language)]:
        encoding = channels.query_thread.submit(encoder.encode, query)  # runs beside the lexical channels
    scores = {BM25: haystack.bm25(words)}
    if spellings := channels.spellings(haystack.indexes):
        scores[SPELLING] = haystack.spelling(words, spellings)
    if not encoding:
        return scores, None
    encoded = encoding.result()
    return scores | {DENSE: haystack.cosines(encoded.sentence)}, encoded


def _fuse(rankings: dict[str, list[int]], count: int) -> list[int]:
    """Reciprocal rank fusion. Each channel's own favourites stay in, whatever the others think of them."""
    fused: dict[int, float] = defaultdict(float)
    for channel, ranking in rankings.items():
        for position, place in enumerate(ranking, 1):
            fused[place] += _RRF_WEIGHTS[channel] / (_RRF_K + position)
    favourites = [place for ranking in rankings.values() for place in ranking[: count // 5]]
    return list(dict.fromkeys([*sorted(fused, key=fused.__getitem__, reverse=True)[:count], *favourites]))


def _mix(parts: dict[str, Any], weights: dict[str, float]) -> Any:
    # Without the spelling channel, BM25 takes its share.
    return sum(weight * parts.get(name, parts[BM25]) for name, weight in weights.items())


def _neighbours(haystack: Haystack, places: list[int]) -> list[tuple[int, int, float]]:
    """(place, the place of a note written just before or after it, the pull on that note)."""
    found = []
    for place in places:
        index, row = haystack.locate(place)
        for distance, path in index.timeline.neighbours(index.note_in(row)):
            rows = index.postings.rows[path]
            if len(rows) == 1 and haystack.note_at(other := place - row + rows[0]):
                found.append((place, other, _PULL[distance]))
    return found


def _pulls(relevance: Any, candidates: list[int], neighbours: list[tuple[int, int, float]]) -> Any:
    """An answer often follows the note that names its subject. It comes closer to that note, never past it."""
    position = {place: at for at, place in enumerate(candidates)}
    own = relevance.tolist()
    least = sorted(own)[-_PULLING_HITS:][0]
    pulls = [0.0] * len(own)
    for place, other, share in neighbours:
        if (score := own[position[place]]) >= least:
            pulls[position[other]] = max(pulls[position[other]], share * (score - own[position[other]]))
    return np.array(pulls)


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
