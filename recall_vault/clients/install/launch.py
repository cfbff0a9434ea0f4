"""The command that clients are told to run: building it, quoting it for a shell, and knowing it again."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

NAME = "recall-vault"

Shell = Literal["bash", "powershell"]

_PLAIN_IN_POWERSHELL = re.compile(r"[\w./:-]+")
# PowerShell ends a string at a curly quote too. Any of them stands for itself when doubled.
_QUOTES = "'‘’‚‛"
_POWERSHELL_WORD = re.compile(rf"'((?:[^{_QUOTES}]|[{_QUOTES}]{{2}})*)'|(\S+)")
_PROGRAM = re.compile(rf"(?:^|[/\\]){NAME}(?:\.exe)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Launch:
    program: Path
    vault: Path | None = None
    """None leaves the choice to `RECALL_VAULT_DIR` and the default."""

    def words(self, *arguments: str) -> list[str]:
        # Forward slashes mean the same to Windows, PowerShell and Git Bash.
        vault = ["--vault", self.vault.as_posix()] if self.vault else []
        return [self.program.as_posix(), *vault, *arguments]

    @classmethod
    def within(cls, words: list[str]) -> Self | None:
        """The launch that these words hold, perhaps behind a wrapper such as `env`."""
        program = next((word for word in words if is_our_program(word)), None)
        if program is None:
            return None
        vault = Path(words[words.index("--vault") + 1]) if "--vault" in words[:-1] else None
        return cls(Path(program), vault)


def is_our_program(word: str) -> bool:
    return _PROGRAM.search(word) is not None


def join(words: list[str], shell: Shell) -> str:
    # Claude Code on Windows falls back from bash to PowerShell, and only a line without quotes suits both.
    is_plain_on_windows = words[0][1:2] == ":" and all(map(_PLAIN_IN_POWERSHELL.fullmatch, words))
    if shell == "bash" and not is_plain_on_windows:
        return shlex.join(words)
    quoted = [
        word if _PLAIN_IN_POWERSHELL.fullmatch(word) else "'" + re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    # Without `&`, PowerShell takes a quoted program for a string to print.
    return ("& " if quoted[0] != words[0] else "") + " ".join(quoted)


def split(line: str, shell: Shell) -> list[str]:
    """The inverse of `join`. A line that is not a list of words gives none."""
    if shell == "powershell":
        found = _POWERSHELL_WORD.findall(line.removeprefix("& "))
        return [plain or re.sub(f"([{_QUOTES}]).", r"\1", quoted) for quoted, plain in found]
    try:
        return shlex.split(line)
    except ValueError:
        return []
