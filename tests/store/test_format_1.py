"""A vault as format 1 wrote it. Every later release has to open this, so the text below never changes."""

from recall_vault import Vault
from tests.support import ids

FILES = {
    "projects/shop/project.toml": 'remotes = ["example.com/acme/shop"]\nsync = false\n',
    "projects/shop/semantic/mem_port_3000_p2m7dd.md": """\
---
id: mem_port_3000_p2m7dd
created: 2026-01-05T10:00:00.250Z
valid_from: 2026-01-05T10:00:00.250Z
valid_to: 2026-03-01T00:00:00Z
supersedes: null
superseded_by: mem_port_8787_k3x9qa
priority: 2
tags: []
closed_at: 2026-03-02T09:00:00Z
---
The port is 3000.
""",
    "projects/shop/semantic/mem_port_8787_k3x9qa.md": """\
---
id: mem_port_8787_k3x9qa
title: "Port: API"
created: 2026-03-02T09:00:00Z
valid_from: 2026-03-01T00:00:00Z
valid_to: null
supersedes: mem_port_3000_p2m7dd
superseded_by: null
priority: 3
tags: [backend]
files: {src/app.py: "3fa2c1d09b7e"}
links: {caused-by: [mem_port_3000_p2m7dd]}
---
The port is 8787.
""",
    "journal/2026-03-02.jsonl": '{"ts":"2026-03-02T09:30:00Z","tool":"recall","args":{"query":"port"},"status":"ok",'
    '"ms":3.1,"session":"mcp-1","project":"shop","ids":["mem_port_8787_k3x9qa"],"used":["mem_port_8787_k3x9qa"]}\n',
    ".local/versions/8d9001d32c6a703d/283bb9deef02e684/01772443800000000000.json": '{"id":"gone","project":"shop",'
    '"path":"semantic/gone.md","saved":1772443800.0,"reason":"deleted","text":"Deleted once."}',
}


def test_it_opens_whole(tmp_path):
    for path, text in FILES.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    with Vault(tmp_path) as vault:
        note = vault.read_memory("mem_port_8787_k3x9qa")
        assert (note["title"], note["priority"], note["tags"], note["uses"]) == ("Port: API", 3, ["backend"], 1)
        assert (list(note["files"]), note["links"][0]["relation"]) == (["src/app.py"], "caused-by")
        assert ids(vault.recall("port", as_of="2026-02-01")) == ["mem_port_3000_p2m7dd"]
        assert vault.projects()["results"][0]["sync"] is False
        assert vault.read_memory(vault.restore("gone")["id"])["text"] == "Deleted once."
        assert vault.health_check()["problems"] == []
