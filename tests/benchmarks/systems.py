"""recall-vault and its peers behind one interface. Each runs with a clean environment and no network."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from recall_vault.notes import times
from recall_vault.notes.editing import render
from recall_vault.search import models
from tests.support import StdioServer


class System:
    has_projects = True  # else each haystack gets a store of its own
    modes = ({},)  # ways to search; a peer is credited with its best

    def __init__(self, chosen, store):
        self.chosen, self.store = chosen, store.absolute()
        (self.store / "home").mkdir(parents=True, exist_ok=True)

    def environment(self):
        quiet = dict.fromkeys(
            ("DO_NOT_TRACK", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"), "1"
        )
        return {
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self.store / "home"),
            **quiet,
            **self.settings(),
        }

    def offline(self, *command):
        return ["unshare", "--net", "--map-root-user", *map(str, command)]

    def run(self, *command, stdin=None):
        done = subprocess.run(
            self.offline(*command), env=self.environment(), cwd=self.store, input=stdin, capture_output=True, text=True
        )
        assert done.returncode == 0, (done.stdout + done.stderr)[-2000:]
        return done.stdout

    def serve(self):
        return StdioServer(
            self.offline(*self.command()), env=self.environment(), cwd=self.store, stderr=subprocess.DEVNULL
        )

    def prepare(self, notes):
        """What is not timed: writing the files that a file-backed system then indexes."""

    def key(self, note):
        """What `search` gives for this note."""
        return key_of(note)

    def load_once(self, notes):
        if not (done := self.store / "loaded").exists():
            self.prepare(notes)
            self.index(notes)
            done.touch()

    def program(self, name):
        return self.chosen.peers.absolute() / self.name / "venv/bin" / name

    def link_model(self, cache):
        link = self.store / "home/.cache" / cache / "onnx_models/all-MiniLM-L6-v2/onnx"
        if not link.exists():
            link.parent.mkdir(parents=True)
            link.symlink_to(self.chosen.peers.absolute() / "models/minilm")

    def bulk_load(self, notes):
        self.run(
            self.program("python"), Path(__file__).with_name("peer_loaders.py"), self.name, stdin=json.dumps(notes)
        )


def whole_text(note):
    return f"{note.get('title', '')}\n{note['text']}".strip()


def key_of(note):
    """Says nothing that could help or hurt a ranking."""
    return "mem_" + hashlib.sha256(note["id"].encode()).hexdigest()[:12]


class RecallVault(System):
    name = "recall-vault"
    embeddings = None

    def settings(self):
        return {"RECALL_VAULT_EMBEDDINGS": self.embeddings or str(models.download(models.DEFAULT))}

    def command(self):
        return [self.chosen.command, "serve"]

    @property
    def vault(self):
        return self.store / "home/.recall-vault"

    def prepare(self, notes):
        for note in notes:
            # With every field that `remember` writes.
            created = note.get("created") and times.parse(note["created"], "created")
            fields = {"id": key_of(note), "title": note.get("title"), "created": created, "valid_from": created}
            fields |= {
                "valid_to": None,
                "supersedes": None,
                "superseded_by": None,
                "priority": note.get("priority", 2),
                "tags": [],
            }
            file = self.vault / "projects" / note["scope"] / "semantic" / f"{key_of(note)}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(render(fields, note["text"]), encoding="utf-8")
            os.utime(file, (1.7e9, 1.7e9))

    def load_once(self, notes):
        super().load_once(notes)
        shutil.rmtree(self.vault / "journal", ignore_errors=True)  # an earlier run's uses
        self.index(notes)

    def index(self, notes):
        self.run(self.chosen.command, "index")

    def remember(self, server, note):
        return server.call("remember", content=note["text"], project=note["scope"])

    def hits(self, server, query, scope, limit):
        return server.call("recall", query=query, project=scope, limit=limit)["results"]

    def search(self, server, query, scope, limit):
        return [hit["id"] for hit in self.hits(server, query, scope, limit)]


class RecallVaultLexical(RecallVault):
    name = "recall-vault-lexical"
    embeddings = "none"


class Mempalace(System):
    name = "mempalace"
    modes = ({}, {"candidate_strategy": "union"})

    def settings(self):
        self.link_model("chroma")
        palace = str(self.store / "palace")
        return {"MEMPALACE_PALACE_PATH": palace, "MEMPALACE_EMBEDDING_MODEL": "minilm", "ANONYMIZED_TELEMETRY": "False"}

    def command(self):
        return [self.program("mempalace-mcp")]

    def index(self, notes):
        self.bulk_load([{"key": key_of(note), "scope": note["scope"], "text": whole_text(note)} for note in notes])

    def remember(self, server, note):
        assert server.call("mempalace_add_drawer", wing=note["scope"], room="notes", content=note["text"])["success"]

    def search(self, server, query, scope, limit, **mode):
        # It takes 250 characters at most, and returns chunks, several of which may be of one note.
        chunks = limit if limit < 10 else 5 * limit
        found = server.call("mempalace_search", query=query[-250:], wing=scope, limit=chunks, **mode)["results"]
        return list(dict.fromkeys(hit["drawer_id"].partition("-")[0] for hit in found))


class MemoryService(System):
    name = "mcp-memory-service"
    has_projects = False
    modes = ({}, {"mode": "hybrid"})

    def settings(self):
        self.link_model("mcp_memory")
        return {
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_BASE_DIR": str(self.store / "data"),
            "MCP_MEMORY_SQLITE_PATH": str(self.store / "data/sqlite_vec.db"),
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MDNS_ENABLED": "false",
            "MCP_HTTP_ENABLED": "false",
        }

    def command(self):
        return [self.program("memory"), "server"]

    def index(self, notes):
        self.bulk_load([{"key": self.key(note), "text": whole_text(note)} for note in notes])

    def remember(self, server, note):
        # A conversation id keeps it from refusing near-duplicates.
        assert "successfully" in server.text("memory_store", content=note["text"], conversation_id="bench")

    def search(self, server, query, scope, limit, **mode):
        return re.findall(
            r"(?m)^\s*Hash: ([0-9a-f]{64})", server.text("memory_search", query=query, limit=limit, **mode)
        )

    def key(self, note):
        return hashlib.sha256(note["id"].encode()).hexdigest()


class BasicMemory(System):
    name = "basic-memory"
    has_projects = False
    modes = ({}, {"min_similarity": 0.55}, {"search_type": "vector"})

    def settings(self):
        own = {
            "HOME": self.store / "notes",
            "CONFIG_DIR": self.store / "config",
            "AUTO_UPDATE": "false",
            "NO_PROMOS": "1",
            "CLOUD_PROMO_OPT_OUT": "true",
            "LOGFIRE_ENABLED": "false",
            "SEMANTIC_EMBEDDING_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
            "SEMANTIC_MIN_SIMILARITY": "0.3",
            "SEMANTIC_EMBEDDING_CACHE_DIR": self.chosen.peers.absolute() / "models/fastembed",
        }
        others = {
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        return {f"BASIC_MEMORY_{name}": str(value) for name, value in own.items()} | others

    def command(self):
        return [self.program("basic-memory"), "mcp"]

    def prepare(self, notes):
        (self.store / "notes").mkdir(exist_ok=True)
        for note in notes:
            title = json.dumps(note.get("title") or note["text"][:60], ensure_ascii=False)
            header = f"---\ntitle: {title}\ntype: note\npermalink: main/{key_of(note)}\n---\n\n"
            (self.store / "notes" / f"{key_of(note)}.md").write_text(header + note["text"], encoding="utf-8")

    def index(self, notes):
        self.run(self.program("basic-memory"), "reindex")

    def remember(self, server, note):
        server.text("write_note", title=key_of(note), content=note["text"], directory="new", output_format="json")

    def search(self, server, query, scope, limit, **mode):
        found = server.call("search_notes", query=query, page_size=limit, output_format="json", **mode)["results"]
        return list(dict.fromkeys(Path(hit["file_path"]).stem for hit in found))


class ServerMemory(System):
    """The reference server. It has no ranking: the whole query is matched as one substring."""

    name = "server-memory"
    has_projects = False

    def settings(self):
        return {"MEMORY_FILE_PATH": str(self.store / "memory.jsonl")}

    def command(self):
        package = self.chosen.peers.absolute() / self.name / "node_modules/@modelcontextprotocol/server-memory"
        return [shutil.which("node"), package / "dist/index.js"]

    def index(self, notes):
        lines = (json.dumps({"type": "entity", **self._entity(note)}) for note in notes)
        (self.store / "memory.jsonl").write_text("\n".join(lines), encoding="utf-8")

    def remember(self, server, note):
        server.text("create_entities", entities=[self._entity(note)])

    def search(self, server, query, scope, limit):
        return [entity["name"] for entity in server.call("search_nodes", query=query)["entities"]]

    def _entity(self, note):
        return {"name": key_of(note), "entityType": "note", "observations": [whole_text(note)]}


SYSTEMS = {
    each.name: each for each in (RecallVault, RecallVaultLexical, Mempalace, MemoryService, BasicMemory, ServerMemory)
}
