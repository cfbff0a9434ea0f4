from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall_vault.sessions import log
from recall_vault.sessions.checks import check_name, error_lines
from recall_vault.sessions.summary import handoff, summarise
from recall_vault.sessions.threads import open_threads
from recall_vault.sessions.turns import Turn

REPORT = """The export timed out because every invoice row opened its own database connection.
I fixed the export by sharing one connection pool across all invoice rows.
The weather widget has a nice shade of blue.

```python
pool = make_pool(size=8)  # code is never a sentence of the summary.
```

With the pool, the invoice export finishes in four seconds.

Next steps:
- Add an index on `due_date`.
- Page the audit screen.
"""
TURNS = [
    Turn("prompt", "hi"),
    Turn("prompt", "The invoice export times out. Find out why."),
    Turn("reply", "Let me look at the invoice export and its database connection."),
    Turn("ran", "ls src"),
    Turn("failed", "pytest tests/test_export.py"),
    Turn("edited", "src/export.py"),
    Turn("ran", "pytest tests/test_export.py"),
    Turn("failed", "npm run build"),
    Turn("reply", REPORT),
    Turn("reminded", ""),
    Turn("reply", "I stored that in memory for you."),
]


def sections(turns, **options):
    parts = summarise(turns, **options).text.removeprefix("## ").split("\n\n## ")
    return {part.split("\n")[0]: part.split("\n")[2:] for part in parts}


def test_a_summary_has_every_section():
    found = sections(TURNS, sentences=2)
    assert found.pop("Where it stopped")[0].startswith("The export timed out because")
    assert found == {
        "Goal": ["The invoice export times out. Find out why."],
        "Summary": [f"- {line}" for line in REPORT.splitlines()[:2]],
        "Next steps and open threads": [
            "- Add an index on `due_date`.",
            "- Page the audit screen.",
            "- `npm build` was still failing.",
        ],
        "Files": ["- `src/export.py`"],
        "Commands": ["- `pytest tests/test_export.py` (failed, then passed)", "- `npm run build` (failed)"],
    }


def test_chinese_is_split_and_ranked():
    reply = "今天午饭吃了牛肉面。订单缓存没有设置过期时间。订单缓存现在十分钟过期。"
    reply += "窗外正在下着小雨。缓存过期后会重新读取订单。下一步给退款加测试。"
    found = sections([Turn("prompt", "订单页面显示旧数据"), Turn("reply", reply)], sentences=2)
    assert len(found["Summary"]) == 2
    assert all("缓存" in line for line in found["Summary"])
    assert found["Next steps and open threads"] == ["- 下一步给退款加测试。"]


def test_only_the_latest_text_is_ranked_but_the_goal_stays():
    turns = [
        Turn("prompt", "Rename the billing module."),
        Turn("reply", "The oldest remark is about billing."),
    ]
    turns += [Turn("reply", "The newest remark is about imports.")]
    found = sections(turns, max_input_chars=35)
    assert found["Goal"] == ["Rename the billing module."]
    assert found["Summary"] == ["- The newest remark is about imports."]


def test_a_next_step_that_was_taken_is_closed():
    turns = [
        Turn("prompt", "Next, convert the totals. We can do the docs later."),
        Turn("reply", "Converted. Next step: migrate the refund code. The tax table still needs rounding."),
        Turn("prompt", "go on"),
        Turn("edited", "src/refunds.py"),
        Turn("reply", "Migrated the refund code. Shall I open a pull request?"),
    ]
    assert open_threads(turns) == [
        "We can do the docs later.",
        "The tax table still needs rounding.",
        "Shall I open a pull request?",
    ]


def test_the_handoff_leads_with_what_is_needed_and_repeats_nothing():
    lines = handoff(summarise(TURNS).text)
    assert [line.partition(":")[0] for line in lines[:2]] == ["Goal", "Where it stopped"]
    assert " ".join(lines).count("sharing one connection pool") == 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["## User, 2026-01-01 00:00:00 UTC", "- Ran: `x`", "> q", "```", "é", ""]), min_size=1))
def test_nothing_said_can_forge_a_log_entry(tmp_path_factory, lines):
    path, time = tmp_path_factory.mktemp("log") / "log.md", datetime(2026, 11, 3, tzinfo=UTC)
    turns = [Turn("reply", "\n".join([*lines, "end"]), time), Turn("failed", "echo `date`", time)]
    log.append(path, "title", log.render(turns))
    assert log.read(path) == turns


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cd api && CI=1 uv run pytest -x tests/a.py 2>&1 | tail", "pytest"),
        (r".venv\Scripts\python.exe -m pytest", "pytest"),
        ("npm run test -- --watch=false", "npm test"),
        ("pnpm exec vitest run", "vitest"),
        ("cargo build --release", "cargo build"),
        ("sh ./scripts/run_tests.sh", "run_tests.sh"),
        ("python3 test_rows.py", "test_rows.py"),
        ("make -j4", "make"),
        ("./gradlew clean test", "gradlew test"),
        ("make clean", ""),
        ("pytest --version", ""),
        ("test -f setup.py", ""),
        ("cat tests/test_rows.py", ""),
        ("grep -r pytest .", ""),
        ("npm install latest", ""),
        ("cat > Makefile <<EOF\nmake all\nEOF", ""),
    ],
)
def test_tests_and_builds_are_told_from_other_commands(command, name):
    assert check_name(command) == name


def test_error_lines_leave_out_the_clients_framing():
    output = "Exit code 1\nTraceback (most recent call last):\n  reading the rows\n"
    output += "\x1b[31mKeyError: 'due_date'\x1b[0m"
    assert error_lines(output) == ["KeyError: 'due_date'"]


def test_a_next_step_outlives_the_storing_of_a_memory():
    turns = [
        Turn("prompt", "Convert the totals."),
        Turn("edited", "src/cart.py"),
        Turn("reply", "Converted. The tax table still needs rounding. Next, I will save this decision."),
        Turn("remembered", ""),
        Turn("reply", "Saved."),
    ]
    assert open_threads(turns) == ["The tax table still needs rounding."]
