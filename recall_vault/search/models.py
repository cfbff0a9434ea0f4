"""Which encoder is chosen, where its files are, and its one-time download."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from recall_vault.errors import VaultError
from recall_vault.notes.note import digest
from recall_vault.store import files
from recall_vault.store.layout import Layout, cache_home

if TYPE_CHECKING:
    from subprocess import Popen

DEFAULT = "Xenova/all-MiniLM-L6-v2"
NONE = "none"
TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_RETRY_SECONDS = 600


def chosen(layout: Layout) -> str:
    """`none`, a hub name or a folder."""
    name = str(os.environ.get("RECALL_VAULT_EMBEDDINGS") or layout.config().get("embeddings") or DEFAULT).strip()
    return NONE if name.lower() == NONE else name


def weights_in(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHTS if (folder / TOKENIZER).is_file())
    return next(filter(Path.is_file, found), None)


def locate(name: str) -> Path | None:
    """The model's folder, or None if it has yet to be downloaded. Opens no connection."""
    if (folder := Path(name).expanduser()).is_dir() or folder.is_absolute() or name.startswith("."):
        if not weights_in(folder):
            raise VaultError(f"{folder} holds no {TOKENIZER} and model.onnx. Correct RECALL_VAULT_EMBEDDINGS.")
        return folder
    with suppress(OSError):  # remembered, because importing the hub's client takes 0.2 s
        if _is_whole(name, folder := Path(_mark(name, "folder").read_text(encoding="utf-8"))):
            return folder
    _silence_hub()
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, TOKENIZER)
    except ValueError:
        raise VaultError(f"{name!r} is neither a folder nor a hub name. Correct RECALL_VAULT_EMBEDDINGS.") from None
    if not isinstance(cached, str) or not _is_whole(name, folder := Path(cached).parent):
        return None
    with suppress(OSError):
        files.write_atomic(_mark(name, "folder"), str(folder).encode(), durable=False)
    return folder


def download(name: str) -> Path:
    if folder := locate(name):
        return folder
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        offered = list_repo_files(name)
        for file in (*[each for each in _WEIGHTS if each in offered][:1], TOKENIZER):
            hf_hub_download(name, file)
    except Exception as error:  # the hub's client has no common base for network, HTTP and disk errors
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise VaultError(f"Could not download {name} ({cause}). Run `recall-vault index` when online.") from None
    if not (folder := locate(name)):
        raise VaultError(f"{name} has no ONNX export. Choose a model with {TOKENIZER} and onnx/model.onnx.")
    return folder


def start_download(name: str) -> "Popen[bytes] | None":
    """In a process of its own, which outlives a short command. None if one was started only minutes ago."""
    import subprocess

    attempt = _mark(name, "attempt")
    if attempt.exists() and time.time() - attempt.stat().st_mtime < _RETRY_SECONDS:
        return None
    files.write_atomic(attempt, b"", durable=False)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, name],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _is_whole(name: str, folder: Path) -> bool:
    """Other programs share the hub's cache, and may have left only the default's unquantised, slower weights."""
    weights = weights_in(folder)
    return weights == folder / _WEIGHTS[0] if name == DEFAULT else bool(weights)


def _mark(name: str, kind: str) -> Path:
    return cache_home() / "models" / f"{digest(name)}.{kind}"


def _silence_hub() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")


if __name__ == "__main__":
    download(sys.argv[1])
