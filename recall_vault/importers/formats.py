"""Every format that can be imported. The first that recognises a file reads it."""

from collections.abc import Callable
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.importers import claude_memory, graph, pages, recall_plugin, rules, transcripts
from recall_vault.importers.entries import Contents
from recall_vault.importers.sources import Source


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Contents]  # raises `VaultError` to skip the file, and say why


FORMATS = (
    Format(recall_plugin.is_recall_file, recall_plugin.read_recall_file),
    Format(claude_memory.is_auto_memory, claude_memory.read_auto_memory),
    Format(rules.is_rules, rules.read_rules),
    Format(pages.is_page, pages.read_page),
    Format(graph.is_graph, graph.read_graph),
    Format(transcripts.is_transcript, transcripts.read_conversation),
)


def format_of(source: Source) -> Format:
    if found := next((each for each in FORMATS if each.recognises(source)), None):
        return found
    if source.name.endswith(".jsonl.zst"):
        raise VaultError("A compressed transcript. Unpack it with `zstd -d` first.")
    if source.name.endswith((".json", ".jsonl")):
        raise VaultError("Not an export, a transcript or a memory.jsonl, in UTF-8.")
    raise VaultError("Not Markdown, nor another format that can be imported.")
