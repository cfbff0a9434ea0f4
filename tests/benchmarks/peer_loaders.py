"""Each peer's fastest way in, run by that peer's own interpreter. Notes come as JSON on stdin."""

import asyncio
import json
import os
import sys


def batches(items):
    return (items[at : at + 64] for at in range(0, len(items), 64))


def mempalace(notes):
    from mempalace.palace import get_collection

    # Cut at 800 characters, as its own add_drawer does.
    chunks = [(note, at) for note in notes for at in range(0, len(note["text"]), 800)]
    collection = get_collection(os.environ["MEMPALACE_PALACE_PATH"])
    filed = {"room": "notes", "source_file": "", "added_by": "mcp", "filed_at": "2026-01-01T00:00:00"}
    for batch in batches(chunks):
        collection.upsert(
            ids=[f"{note['key']}-{at}" for note, at in batch],
            documents=[note["text"][at : at + 800] for note, at in batch],
            metadatas=[{"wing": note["scope"], "chunk_index": at // 800, **filed} for note, at in batch],
        )


async def memory_service(notes):
    from mcp_memory_service.models.memory import Memory
    from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage

    storage = SqliteVecMemoryStorage(os.environ["MCP_MEMORY_SQLITE_PATH"])
    await storage.initialize()
    for batch in batches(notes):
        stored = await storage.store_batch([Memory(content=note["text"], content_hash=note["key"]) for note in batch])
        assert all(succeeded for succeeded, _ in stored), stored
    await storage.close()


if __name__ == "__main__":
    given = json.load(sys.stdin)
    mempalace(given) if sys.argv[1] == "mempalace" else asyncio.run(memory_service(given))
