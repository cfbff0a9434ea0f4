"""What a conversation is made of, whichever client it came from."""

import os
import re
import zlib
from datetime import datetime
from pathlib import PurePath
from typing import Literal, NamedTuple

# `reminded` is our request to save memories: what follows it is housekeeping and not the work.
Kind = Literal["prompt", "reply", "edited", "ran", "failed", "remembered", "reminded"]

OUR_TAG = "recall-vault"
_INJECTED = rf"<({OUR_TAG}|system-reminder|hook_context|session_context|hook_prompt|ide_\w{{1,20}})[ >]"
_OUR_EXPANSION = "Show the user this output of recall-vault"  # what our slash commands turn into
_NOT_TYPED = ("Stop hook feedback:", "[Request interrupted by user", "<local-command-", "<bash-", "<task-notification>")


class Turn(NamedTuple):
    kind: Kind
    text: str  # the words, the command or the file's path
    time: datetime | None = None


def fingerprint(turn: Turn) -> int:
    return zlib.crc32(turn.text.encode(errors="replace"), turn.kind == "prompt")


def tagged(text: str) -> str:
    """Text as hooks inject it. A note inside cannot close the tag and pass for something else."""
    inert = re.sub(rf"(?i)<(?=/?{OUR_TAG})", "&lt;", text)
    return f"<{OUR_TAG}>\n{inert}\n</{OUR_TAG}>"


def without_injections(text: str) -> str:
    kept = []
    position = 0
    unclosed = set()
    last_close = text.rfind("</")
    for opening in re.finditer(_INJECTED, text) if last_close > 0 else ():
        tag = "ide_" if opening[1].startswith("ide_") else opening[1]
        if opening.start() < position or tag in unclosed:
            continue
        close = text.find(f"</{tag}", opening.end())
        if close < 0:
            unclosed.add(tag)  # searching again for each one would be quadratic
            continue
        kept.append(text[position : opening.start()])
        position = text.find(">", close, close + 40) + 1 or close
    return "".join([*kept, text[position:]]).strip()


def typed_words(prompt: str) -> str:
    """What the user wrote, without what the client or a hook put around it."""
    text = without_injections(prompt)
    if text.startswith(_NOT_TYPED):
        return ""
    if _OUR_EXPANSION in text:
        return "/recall:show"
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = _inside(text, "command-name"), _inside(text, "command-args")
        # A bare /clear or /compact says nothing. Ours are kept so that their output can be left out.
        return f"{name} {arguments}".strip() if arguments or is_our_command(name) else ""
    return _inside(text, "user_query") or text


def is_our_command(prompt: str) -> bool:
    """The reply to these repeats a summary or a log, which must not be recorded again."""
    return prompt.startswith(("/recall:", "/recall-save", "/recall-show", "/recall-log"))


def relative_to(folder: str, turn: Turn) -> Turn:
    """An edit with its path as the repository knows it."""
    if turn.kind != "edited":
        return turn
    path = PurePath(turn.text)
    if folder and path.is_absolute() and not path.is_relative_to(folder) and turn.text.isprintable():
        path = PurePath(os.path.realpath(path))  # the client may know the folder through a link
    inside = folder and path.is_relative_to(folder)
    return turn._replace(text=(path.relative_to(folder) if inside else path).as_posix())


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)


def code_span(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
