"""TextRank over TF-IDF sentence vectors."""

from collections.abc import Sequence

_DAMPING = 0.85
_ROUNDS = 40
_SAME_POINT = 0.6  # the cosine above which a sentence only repeats a chosen one


def central(sentences: Sequence[str], weights: Sequence[float], count: int) -> list[int]:
    """The positions, in order, of the sentences that best stand for all. `weights` bias the random walk."""
    if len(sentences) <= count:
        return list(range(len(sentences)))
    if count == 0:
        return []
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer=_terms, sublinear_tf=True).fit_transform(sentences)

    def spread(values: np.ndarray) -> np.ndarray:
        # The cosine matrix, less its diagonal of ones, times `values`. Building it would be quadratic.
        return np.asarray(vectors @ (vectors.T @ values) - values)

    restart = np.asarray(weights) / sum(weights)
    degree = np.maximum(spread(np.ones(len(sentences))), 1e-6)
    rank = restart
    for _ in range(_ROUNDS):
        rank = (1 - _DAMPING) * restart + _DAMPING * spread(rank / degree)

    chosen: list[int] = []
    while len(chosen) < count and rank.max() > 0:
        best = int(rank.argmax())
        chosen.append(best)
        likeness = (vectors @ vectors[best].T).toarray().ravel()
        # Damping the neighbours of each choice lets a conversation's smaller topics in.
        rank = np.where(likeness > _SAME_POINT, 0, rank * (1 - likeness))
    return sorted(chosen)


def _terms(sentence: str) -> list[str]:
    from recall_vault.search.terms import query_words

    return [word.terms[0] for word in query_words(sentence, ())[0]] or [sentence]
