"""Notes to search."""

from tests.support import write

FACTS = {
    "money": "Amounts are stored as integer cents, never floats",
    "deploy": "We ship to production on Tuesday mornings",
    "database": "The Postgres connection pool is capped at twenty",
    "chinese": "登录令牌两小时过期",
    "portuguese": "O banco de dados não aceita mais de vinte conexões",
}


def note(vault, name, text, **fields):
    header = "".join(f"{key}: {value}\n" for key, value in ({"id": name, "created": "2026-01-01"} | fields).items())
    write(vault, f"semantic/mem_{name}.md", f"---\n{header}---\n{text}")
