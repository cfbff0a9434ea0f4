"""Turns to a summary, with no language model: every sentence in it was said in the conversation."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recall_vault.sessions.sentences import sentences_of, size
from recall_vault.sessions.textrank import central
from recall_vault.sessions.threads import open_threads
from recall_vault.sessions.turns import Turn, code_span, is_our_command, one_line
from recall_vault.sessions.work import no_work, tally

GOAL, SUMMARY, NEXT_STEPS = "Goal", "Summary", "Next steps and open threads"
FILES, COMMANDS, STOPPED = "Files", "Commands", "Where it stopped"

_FILES_LISTED, _COMMANDS_LISTED, _STEPS_LISTED = 20, 10, 6
_SHORTEST = 18
_NARRATION = re.compile(
    r"(?i)(?:(?:ok|okay|now|first|next|great|good|perfect)\W{1,3})?"
    r"(?:let me|let's|i'll|i will|i'm going to)\b"
    r"|(?:好的|现在|首先)?，?(?:让我|我来|我先)"
)
_CONCLUSION = re.compile(
    r"(?i)\b(?:because|decided|chose|instead|root cause|caused by|fixed"
    r"|the (?:fix|cause|bug|problem)|must|never)\b"
    r"|因为|决定|原因|改为|改用|修复|必须"
)
_LOOKING = re.compile(r"(?:ls|cat|pwd|head|tail|grep|rg|find|wc|which|sed -n|git (?:status|diff|log|show))\b")


class Summary(NamedTuple):
    title: str
    text: str


def summarise(turns: Sequence[Turn], *, sentences: int = 8, max_input_chars: int = 200_000) -> Summary:
    """Markdown sections for a conversation. With `sentences=0` nothing is ranked, and nothing heavy loads."""
    work = _without_housekeeping(turns)
    recent = _latest(work, max_input_chars)
    said = [turn for turn in recent if turn.kind in ("prompt", "reply")]
    goal = _goal(work)
    steps = open_threads(recent)[-_STEPS_LISTED:]
    failing = [f"{code_span(check)} was still failing." for check in tally(no_work(), turns)["failing"]]
    files = list(dict.fromkeys(turn.text for turn in turns if turn.kind == "edited"))
    sections = {
        GOAL: goal,
        SUMMARY: _bullets(_key_sentences(said, sentences, goal, steps) if sentences else []),
        NEXT_STEPS: _bullets([*steps, *failing[:_STEPS_LISTED]]),
        FILES: _bullets([code_span(one_line(path, 200)) for path in files[:_FILES_LISTED]], of=len(files)),
        COMMANDS: _bullets(_commands(turns)),
        STOPPED: _stopping_point(said),
    }
    text = "\n\n".join(f"## {heading}\n\n{body}" for heading, body in sections.items() if body)
    return Summary(f"Session: {one_line(goal or ', '.join(files[:3]) or 'no prompt', 70)}", text)


def handoff(summary: str) -> list[str]:
    """A summary's sections as one line each, in the order that the next conversation needs them."""
    parts = (part.partition("\n") for part in re.split(r"(?m)^## ", summary)[1:])
    sections = {heading.strip(): body.strip() for heading, _, body in parts}
    lines: list[str] = []
    for name in (GOAL, STOPPED, NEXT_STEPS, FILES, SUMMARY):
        earlier = " ".join(lines)
        items = (line.strip().removeprefix("- ") for line in sections.get(name, "").splitlines()[:100])
        if new := [item for item in items if item not in earlier]:
            lines.append(f"{name}: {' '.join(new)}")
    return lines or [" ".join(summary.split())]  # the user rewrote it


def _without_housekeeping(turns: Sequence[Turn]) -> list[Turn]:
    kept = []
    skipping = False
    for turn in turns:
        if turn.kind == "prompt":
            skipping = is_our_command(turn.text)
        skipping = skipping or turn.kind == "reminded"
        if not skipping:
            kept.append(turn)
    return kept


def _latest(turns: list[Turn], room: int) -> list[Turn]:
    kept = []
    for turn in reversed(turns):
        if room <= 0:
            break
        kept.append(turn._replace(text=turn.text[-room:]))
        room -= len(turn.text)
    return kept[::-1]


def _goal(turns: list[Turn]) -> str:
    prompts = [turn.text for turn in turns if turn.kind == "prompt"][:5]
    first_real = next((prompt for prompt in prompts if size(prompt) >= 12), "".join(prompts[:1]))
    return _prose(first_real, 400)


def _key_sentences(said: list[Turn], count: int, goal: str, steps: list[str]) -> list[str]:
    weights: dict[str, float] = {}
    for turn, following in zip(said, [*said[1:], None], strict=False):
        # The reply that ends an exchange reports; those before it think aloud.
        reports = turn.kind == "reply" and (following is None or following.kind == "prompt")
        for text, _ in sentences_of(turn.text):
            repeated = text in steps or text in goal
            if size(text) >= _SHORTEST and not (repeated or _NARRATION.match(text) or text[-1] in "?？"):
                weights[text] = (3 if reports else 1) * (3 if _CONCLUSION.search(text) else 1)
    candidates = list(weights)
    return [candidates[at] for at in central(candidates, list(weights.values()), count)]


def _commands(turns: Iterable[Turn]) -> list[str]:
    latest: dict[str, str] = {}
    for turn in turns:
        if turn.kind == "failed" or (turn.kind == "ran" and not _LOOKING.match(turn.text)):
            command = one_line(turn.text, 120)
            failed_before = latest.pop(command, "")
            latest[command] = " (failed)" if turn.kind == "failed" else failed_before and " (failed, then passed)"
    return [code_span(command) + outcome for command, outcome in latest.items()][-_COMMANDS_LISTED:]


def _stopping_point(said: list[Turn]) -> str:
    if not said:
        return ""
    return ("Not answered: " if said[-1].kind == "prompt" else "") + _prose(said[-1].text, 400)


def _prose(message: str, limit: int) -> str:
    opening = message[: 10 * limit]
    text = " ".join(sentence.text for sentence in sentences_of(opening)) or opening
    return one_line(text, limit).lstrip("#`~ ")


def _bullets(items: list[str], of: int = 0) -> str:
    rest = [f"and {of - len(items)} more"] if of > len(items) else []
    return "\n".join(f"- {item}" for item in [*items, *rest])
