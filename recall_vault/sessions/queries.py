"""A prompt as search queries. Nobody asked for this search, so it leaves out whatever names no subject."""

import re

from recall_vault.search.languages import FUNCTION_WORDS

_SENTENCES = 8
_CHARS = 2000
_CHAT = """ok okay yes yeah yep y n sure thanks thank thx please hi hello hey great good nice fine cool
    perfect lgtm sounds looks continue proceed go ahead on keep going try again retry stop wait done now
    next let lets want need like think know tell show help remind look see make add fix use using get give
    put run work works one thing something anything everything here right still way out up then first really
    actually maybe other another"""
_CHINESE_CHAT = "好的?|继续|谢谢|可以|是的|对的?|行|嗯|没问题|再试一次|请|吧"


def queries_in(prompt: str) -> list[str]:
    """The whole prompt, then each sentence: a note seldom covers all of a long request."""
    prompt = prompt if len(prompt) <= _CHARS else f"{prompt[: _CHARS // 2]}\n{prompt[-_CHARS // 2 :]}"
    whole = _subject(prompt)
    parts = [_subject(part) for part in re.split(r"[.!?;:]\s|[\n。！？；]", prompt)]
    # One word is a subject only when it is all that was said.
    parts = [part for part in parts if " " in part or (not part.isascii() and len(part) > 3)]
    chosen = parts if len(parts) <= _SENTENCES else parts[: _SENTENCES // 2] + parts[-_SENTENCES // 2 :]
    return list(dict.fromkeys([whole, *chosen])) if whole else []


def _subject(text: str) -> str:
    words = [word.strip("\"'`.,:;!?()[]*，。！？") for word in re.sub(r"['’](?:s|t|ll|re|ve|d|m)\b", "", text).split()]
    idle = FUNCTION_WORDS["english"].union(_CHAT.split())
    kept = [word for word in words if any(map(str.isalnum, word)) and word.lower() not in idle]
    subject = " ".join(kept)
    return subject if subject.isascii() or re.sub(rf"{_CHINESE_CHAT}|\W", "", subject) else ""
