"""Finding secrets in text. Every pattern is bounded or possessive, so time stays linear in the text."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

ALLOW_MARKER = "recall-vault:allow"  # on a line, says that what looks like a secret there is none

_TOKENS = {
    "api-key": r"sk-(?=[\w-]{0,200}(?:\d|[A-Z]))(?![a-z]+(?:-[a-z0-9]{1,9})+\b(?!-))[\w-]{20,}+"
    r"|(?:[sr]k_(?:live|test)|whsec|gsk|hf|npm|r8|dop_v1|shp(?:at|ss)|lin_api|ntn|sbp|pcsk)_[A-Za-z0-9]{16,}+\w*+"
    r"|(?:xai|pplx|tvly)-[A-Za-z0-9]{24,}+|pypi-AgE[\w-]{20,}+|SG\.[\w-]{16,64}+\.[\w-]{16,}+"
    r"|dapi[0-9a-f]{32}|hvs\.[\w-]{24,}+|AGE-SECRET-KEY-1[A-Z0-9]{40,}+",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{22,}+",
    "gitlab-token": r"gl(?:pat|dt|rt)-[\w-]{20,}+",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "google-key": r"AIza[\w-]{30,}+|ya29\.[\w-]{20,}+|GOCSPX-[\w-]{20,}+",
    "slack-token": r"(?:xox[abeprs]|xapp)-[\w-]{10,}+|hooks\.slack\.com/services/[\w/]{20,}+",
    "bot-token": r"\d{8,10}:AA[\w-]{30,}+|discord(?:app)?\.com/api/webhooks/\d{1,30}/[\w-]{20,}+",
    "jwt": r"eyJ[\w-]{6,}+\.[\w-]{6,}+\.[\w-]*+",
}
_TOKEN = r"(?a)(?:(?<![\w-])|(?<=[a-z][_-]|\\[nt])(?!eyJ|sk-))(?:{})".format(
    "|".join(f"(?P<{kind.replace('-', '_')}>{pattern})" for kind, pattern in _TOKENS.items())
)
# A key that was cut short has no END line; what follows its BEGIN line still goes.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)++[\w+/=]{16,}+)++)"
)
# The password may hold an @ itself, so it ends at the last one, or at the first that a plain host follows.
_URL_PASSWORD = (
    r"://[^\s:/@]{0,200}+:(?!\d{1,5}[/?])(\S{1,200}?)@(?=[\w\[])"
    r"(?:(?=[\w-]{1,63}+[.:][\w.:-]{1,200}+(?!@))|(?![^\s,\"']{0,200}@))"
)
_HEADER_OR_FLAG = (
    r"(?i)(?:\bbearer|\bauthorization[\"']?: ?[\"']?(?:basic|token)) +((?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{12,}+)"
    r"|\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:([^\s\"']++)"
)
_ASSIGNMENT = (
    r"(?<![A-Za-z0-9_.-])(?P<name>[A-Za-z0-9_.-]{1,80}+|密码|密钥|令牌)(?:\\?[\"'`]|\*\*)?"
    r"(?P<sign>[ \t]{0,8}(?::=|=>|[:=：])(?!=)(?:\*\*)?[ \t]{0,8}| is | é |是|为| (?<=--password )| (?<=--token ))"
    r"(?=(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,300}?)(?P=quote)|(?P<bare>[!-~]{1,300}))"
)
_CUES = "=|pass|pwd|secret|token|key|credential|auth|senha|密码|密钥|令牌"
_PASSWORD_NAME = r"passw(?:or)?d(?:_|$)|passphrase|(?:^|_)(?:senha|pass$)|._pwd$|密码"
_KEY_NAME = (
    r"(?:secret|token|credentials?|apikey)(?:_|$)|(?:^|_)auth$|密钥|令牌"
    r"|(?:api|access|private|secret|signing|encryption|master|license|app|auth|account|service|role)_key"
)
_HARMLESS_NAME = (
    r"_(?:ur[il]|path|file|dir|name|id|type|length|len|size|ttl|timeout|expiry|expires(?:_in)?|lifetime|count"
    r"|limit|budget|header|field|env|var|endpoint|enabled|required|policy|seconds|minutes|hours|days|ms|arn)$"
    r"|_(?:py|[jt]sx?|go|rs|rb|java|kt|cs|cpp|[ch]|php|swift|sh|sql|md|txt|json|ya?ml|toml|html|vue)$"  # a file
)
_PLACEHOLDER = (
    r"(?i)\[redacted|\$(?:\{|\(|[a-z_]+$|(?-i:[A-Z][A-Z0-9_]*)$)|<|\{|%[\w(]\w*[%)]|%s$|[*.x…_-]+$|your[_-]"
    r"|(?:true|false|none|null|nil|undefined|str|string|required|optional|yes|no)$"
)
_CODE = r"(?:await |new )?[A-Za-z_.:]+\d{0,3}[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+\d?)+!?$|~?\.{0,2}/[a-z.][\w.-]*/|https?:"


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Redacted(NamedTuple):
    text: str
    kinds: list[str]


def redact(text: str) -> Redacted:
    pieces, kinds, done = [], [], 0
    for secret in (_find_again if len(text) > 300 else find_secrets)(text):
        pieces += [text[done : secret.start], f"[REDACTED:{secret.kind}]"]
        kinds.append(secret.kind)
        done = secret.end
    return Redacted("".join([*pieces, text[done:]]), kinds)


def masked(text: str) -> str:
    return redact(text).text if len(text) > 6 else text


def find_secrets(text: str) -> list[Secret]:
    """In order, and without overlaps."""
    searched = text
    if ALLOW_MARKER in text:
        searched = "\n".join(" " * len(line) if ALLOW_MARKER in line else line for line in text.split("\n"))
    secrets: list[Secret] = []
    for secret in sorted(_candidates(searched), key=lambda found: (found.start, -found.end)):
        if not secrets or secret.start >= secrets[-1].end:
            secrets.append(secret)
        elif secret.end > secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=secret.end)
    return secrets


# Storing a note redacts its text, and indexing it does so again.
_find_again = lru_cache(maxsize=2)(find_secrets)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # On first use: a hook that sees no likely secret should not pay for compiling these.
    return re.compile(pattern)


def _candidates(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for word in _compiled(r"[!-~]{15,}").finditer(text):
        for token in _compiled(_TOKEN).finditer(text, *word.span()):
            yield Secret(*token.span(), str(token.lastgroup).replace("_", "-"))
    if "PRIVATE KEY" in text:
        yield from (Secret(*key.span(), "private-key") for key in _compiled(_PRIVATE_KEY).finditer(text))
    if "://" in text and "@" in text:
        yield from _unless_placeholder(_URL_PASSWORD, text, "password")
    if "bearer" in lowered or "authorization" in lowered or "curl " in lowered:
        yield from _unless_placeholder(_HEADER_OR_FLAG, text, "credential")
    if _may_assign(lowered):
        start = 0
        for line in text.split("\n"):  # most lines of a long text need no closer look
            if _may_assign(line.lower()):
                yield from _assignments(text, start, start + len(line))
            start += len(line) + 1


def _may_assign(lowered: str) -> bool:
    return _compiled(_CUES).search(lowered) is not None


def _unless_placeholder(pattern: str, text: str, kind: str) -> Iterator[Secret]:
    for found in _compiled(pattern).finditer(text):
        if not _compiled(_PLACEHOLDER).match(found[group := found.lastindex or 0]):
            yield Secret(*found.span(group), kind)


def _assignments(text: str, line_start: int, line_end: int) -> Iterator[Secret]:
    covered = 0
    for found in _compiled(_ASSIGNMENT).finditer(text, line_start, line_end):
        quoted = found["quoted"] is not None
        start = found.start("quoted" if quoted else "bare")
        if start < covered:
            continue
        value = found["quoted"] or _bare_value(text, found)
        if value and (kind := _kind_of_value(found, value, quoted)):
            covered = start + len(value)
            yield Secret(start, covered, kind)


def _bare_value(text: str, found: re.Match[str]) -> str:
    value = found["bare"]
    if len(value) == 300 and (whole := _compiled(r"[\w+/=.-]{300,20000}").match(text, found.start("bare"))):
        value = whole[0]
    if text[found.start() - 1 : found.start()] in ("?", "&"):  # in a URL's query
        value = value.partition("&")[0]
    return value.rstrip(".,;:)]}\"'`\\")


def _kind_of_value(found: re.Match[str], value: str, quoted: bool) -> str | None:
    name, sign = found["name"], found["sign"]
    is_env = name.isupper() and sign == "="
    words = _compiled(r"(?<=[a-z])(?=[A-Z])|[.-]+").sub("_", name).lower()
    if _compiled(_PLACEHOLDER).match(value) or _compiled(_HARMLESS_NAME).search(words):
        return None
    is_password = bool(_compiled(_PASSWORD_NAME).search(words))
    if found.string[found.start() - 1 : found.start()] == "/" and sign.strip() == ":":  # `src/token: <hash>`
        return None
    if not is_password and not _compiled(_KEY_NAME).search(words):
        is_keylike = words.endswith("_key") and len(value) >= 16 and _is_mixed(value)
        return "secret" if is_env and (is_keylike or _is_random(value)) else None
    kind = "password" if is_password else "secret"
    if not quoted and _compiled(_CODE).match(value):
        return None
    if is_env:
        return kind
    # From here on it may be prose or code, so the value itself has to look the part.
    names_a_variable = _compiled(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z]+(?:_[a-z]+)+").fullmatch(value)
    if names_a_variable or _compiled(r"(?i)[a-z]*(?:passw(?:or)?d|token|secret|key)[a-z]*").fullmatch(value):
        return None
    ends_line = found.string[found.end("bare") : found.end("bare") + 1] in "\r\n"
    if is_password and (quoted or sign == "=" or (name.isupper() and ends_line)):
        return kind
    if len(value) >= (6 if is_password else 12) and " " not in value and (_is_mixed(value) or quoted):
        return kind
    return None


def _is_mixed(value: str) -> bool:
    has_letter = any(char.isalpha() for char in value)
    return has_letter and any(char.isdigit() or char in "!@#$%^&*+" for char in value)


def _is_random(value: str) -> bool:
    """Base64-like noise. Hex is spared: it is far more often a commit or a checksum."""
    if not _compiled(r"[\w+/=-]{20,}").fullmatch(value) or _compiled(r"[0-9a-fA-F-]+").fullmatch(value):
        return False
    runs = _compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(value)
    return _is_mixed(value) and value != value.lower() and len(runs) > len(value) / 3.2
