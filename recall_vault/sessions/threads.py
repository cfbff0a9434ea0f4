"""What a conversation left to do."""

import re
from collections.abc import Iterator, Sequence

from recall_vault.sessions.sentences import Sentence, sentences_of
from recall_vault.sessions.turns import Turn

_OPEN = re.compile(
    r"(?i)\b(?:next steps?|todo|to-do|follow[- ]ups?|open (?:questions?|threads?|issues?)|left to do|not yet"
    r"|still (?:needs?|ha(?:ve|s) to|to do|fail\w*|open|missing|broken)"
    r"|remains? (?:to|open)|(?:have|has)n't \w+ yet"
    r"|blocked (?:on|by)|tomorrow)\b|^\W*(?:next|remaining|later)\b"
    r"|下一步|接下来|待办|还需|尚未|还没|后续|遗留"
)
# A user's "next, do this" or "it still fails" is the work itself. Only putting something off leaves it open.
_PUT_OFF = re.compile(r"(?i)\b(?:todo|to-do|later|tomorrow|next (?:time|week|session))\b|待办|以后|下次|明天|稍后")
_STORING = re.compile(r"(?i)\b(?:remember|memory|save|store|record)\b|记住|记忆|记录|保存")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]{4,}")


def open_threads(turns: Sequence[Turn]) -> list[str]:
    """Sentences that name something still to do, in order, less those that later work took up."""
    found: list[str] = []
    worked_on: set[str] = set()
    for age, exchange in enumerate(reversed(_exchanges(turns))):
        for sentence in reversed(list(_mentioned(exchange, is_last=age == 0))):
            words = _words(_OPEN.sub(" ", sentence))
            if len(words & worked_on) <= len(words) / 2:
                found.append(sentence)
        if any(turn.kind in ("edited", "ran") for turn in exchange):
            worked_on.update(*(_words(turn.text) for turn in exchange))
    return list(dict.fromkeys(found))[::-1]


def _exchanges(turns: Sequence[Turn]) -> list[list[Turn]]:
    exchanges: list[list[Turn]] = []
    for turn in turns:
        if turn.kind == "prompt" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(turn)
    return exchanges


def _mentioned(exchange: list[Turn], *, is_last: bool) -> Iterator[str]:
    if exchange[0].kind == "prompt":
        yield from (text for text, _ in sentences_of(exchange[0].text) if _PUT_OFF.search(text))
    for text, heading in _report(exchange):
        if _OPEN.search(text) or _OPEN.search(heading) or (is_last and text[-1] in "?？"):
            yield text


def _report(exchange: list[Turn]) -> Iterator[Sentence]:
    """A "next" in the middle of an exchange is done by its end, so only the last reply counts.

    But an agent often reports, stores a memory, and then only says that it did.
    """
    replies = [at for at, turn in enumerate(exchange) if turn.kind == "reply"]
    if len(replies) > 1 and {turn.kind for turn in exchange[replies[-2] + 1 : replies[-1]]} == {"remembered"}:
        yield from (each for each in sentences_of(exchange[replies[-2]].text) if not _STORING.search(each.text))
    if replies:
        yield from sentences_of(exchange[replies[-1]].text)


def _words(text: str) -> set[str]:
    """Crude stems: the start briefing needs this without loading the search package."""
    return {word[:5] for word in _WORD.findall(text.lower().replace("_", " "))}
