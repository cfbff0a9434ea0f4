"""Tests and builds: telling them from other commands, and reading their errors."""

import re

_WRAPPERS = {
    *("uv", "uvx", "poetry", "pdm", "pipenv", "hatch", "npx", "bunx", "bundle", "run", "exec"),
    *("sudo", "env", "time", "timeout", "nice", "sh", "bash", "zsh", "php"),
}
_RUNNERS = {
    *("pytest", "unittest", "tox", "nox", "mypy", "pyright", "jest", "vitest", "mocha", "tsc", "eslint"),
    *("rspec", "phpunit", "ctest", "cmake"),
    *("gcc", "g++", "clang", "javac", "rustc", "msbuild", "xcodebuild", "webpack"),
}
_BUILDERS = {"make", "ninja", "mvn", "mvnw", "gradle", "gradlew"}  # with no task, they build
_WITH_TASKS = {
    *_BUILDERS,
    *("npm", "pnpm", "yarn", "bun", "deno", "node", "cargo", "go", "dotnet", "swift", "mix", "rake", "rails"),
    *("just", "bazel", "sbt", "zig", "flutter", "dart", "docker", "vite", "next", "playwright", "ruff"),
    "manage.py",
}
_TASK = r"(?<![a-z])(?:tests?|build|check|typecheck|lint|compile|clippy|vet|verify|package|assemble)(?![a-z])"
_FAILURE = (
    r"(?m)\b[1-9]\d{0,5} (?:failed|failing|errors?)\b"
    r"|^(?:FAIL(?:ED)?\b|error(?:\[\w{1,9}\])?:|npm (?:ERR!|error))"
    r"|BUILD FAIL|\berror TS\d|: error:|\*\*\* .{0,80}Error \d|^Traceback \(most recent"
)
_ERROR = (
    r"(?i)error|exception|fatal|panic|fail|cannot|can't|could not|couldn't|unable to|not found|no such"
    r"|denied|refused|timed out|in use|invalid|missing|undefined|错误|失败|无法"
)
_NOISE = r"(?i)exit code|process |traceback|stdout:|stderr:|signal:|wall time|command exited|</?untrusted|[=_-]{3}"
_EDGE = 4000  # errors are at the start or the end of an output


def check_name(command: str) -> str:
    """`pytest` for `cd api && uv run pytest -x`, `npm test` for `npm run test`; empty for other commands.

    Arguments are left out, so that a failing test file and a passing suite are the same check.
    """
    for step in re.split(r"[;&|\n]+", command[:2000].partition("<<")[0]):
        words = [word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe") for word in step.split()]
        words = [word for word in words if word and not _only_launches(word)]
        if not words or re.search(r"--(?:version|help|collect-only)\b", step):
            continue
        program = words[0]
        if program in _RUNNERS or (program in _BUILDERS and words[1:] in ([], ["all"])):
            return program
        if program in _WITH_TASKS:
            if task := next((word for word in words[1:3] if word in _RUNNERS or re.search(_TASK, word)), ""):
                return task if task in _RUNNERS else f"{program} {task[:40]}"
        elif "." in program and re.search(_TASK, program):  # a script, and not the shell's own `test`
            return program[:60]
    return ""


def reports_failure(output: str) -> bool:
    return bool(re.search(_FAILURE, _edges(output)))


def error_lines(output: str, limit: int = 4) -> list[str]:
    """The lines of a failed command's output that are worth looking up."""
    plain = re.sub(r"\x1b\[[\d;]{0,20}[A-Za-z]", "", _edges(output))
    lines = [line.strip().removeprefix("Output: ")[:300] for line in plain.splitlines()]
    lines = list(dict.fromkeys(line for line in lines if len(line) >= 12 and not re.match(_NOISE, line)))
    errors = [line for line in lines if re.search(_ERROR, line)] or lines[-1:]
    return errors if len(errors) <= limit else errors[: limit // 2] + errors[-(limit // 2) :]


def _only_launches(word: str) -> bool:
    return word in _WRAPPERS or word.startswith(("-", "python")) or "=" in word or word[0].isdigit()


def _edges(output: str) -> str:
    return output if len(output) <= 2 * _EDGE else f"{output[:_EDGE]}\n{output[-_EDGE:]}"
