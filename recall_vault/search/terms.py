"""Text to search terms: folded, stemmed, identifiers split and also kept whole, CJK as unigrams and bigrams."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from recall_vault.search import languages

_TOKEN = re.compile(r"\w{1,80}(?:[-./\\]\w{1,80}){0,12}")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LETTERS_OR_DIGITS = re.compile(r"\d+|[^\W\d_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


class QueryWord(NamedTuple):
    text: str
    terms: tuple[str, ...]  # its stem in each language that the notes are written in


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def split_identifiers(text: str) -> str:
    """`getUserById` and `get_user_by_id` as the words a person would say."""
    return _CASE_CHANGE.sub(" ", text).replace("_", " ")


def words(text: str) -> list[str]:
    characters = []
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for run in languages.unspaced_runs().findall(text):
            characters += [*run, *map("".join, pairwise(run))]
        text = languages.unspaced_runs().sub(" ", text)
    return [*chain.from_iterable(map(_words_of, _TOKEN.findall(text))), *characters]


def note_terms(text: str) -> tuple[list[str], str]:
    """The terms of a passage, and its language."""
    found = words(text)
    language = languages.detect(found)
    return [_stem(word, language) for word in found], language


def query_words(query: str, note_languages: Iterable[str] = ()) -> tuple[list[QueryWord], str]:
    """The distinct words that carry the query's meaning, and its language."""
    found = list(dict.fromkeys(words(query)))
    language = languages.detect(found)
    meaningful = [word for word in found if not languages.is_function_word(word, language)]
    spoken = {language, *note_languages}  # a query is too short to trust its language alone
    by_terms = {tuple(sorted({_stem(word, each) for each in spoken})): word for word in meaningful or found}
    return [QueryWord(word, terms) for terms, word in by_terms.items()], language


@lru_cache(maxsize=20_000)
def _words_of(token: str) -> tuple[str, ...]:
    parts = _LETTERS_OR_DIGITS.findall(fold(split_identifiers(token)))
    if len(parts) < 2:
        return tuple(parts)
    # Whole, without its separators: `getUserById` then equals `get_user_by_id`.
    names = ("".join(_LETTERS_OR_DIGITS.findall(fold(name))) for name in re.split(r"[./\\]", token))
    whole = fold(token) if token[0].isdigit() else "".join(parts)  # but 3.11 is not 311
    return tuple(dict.fromkeys(filter(None, [*parts, *names, whole])))


@lru_cache(maxsize=20_000)
def _stem(word: str, language: str) -> str:
    return fold(languages.stemmer(language)(word))
