import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from recall_vault import Vault
from recall_vault.search import models
from recall_vault.search.encoder import Encoder
from tests.search.notes import FACTS, note
from tests.support import StdioServer, cli_json, eventually, ids


def test_without_the_model_search_is_lexical_and_says_so(facts, monkeypatch):
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", models.DEFAULT)
    reply = facts.recall("postgres")
    assert (ids(reply), "lexical" in reply["notice"]) == (["database"], True)
    assert facts.health_check()["model"]["status"] == "missing"
    assert "Could not download" in facts.index()["notice"]


def test_the_default_model_is_not_swapped_for_weights_that_another_program_cached(
    facts, model_folder, tmp_path, monkeypatch
):
    cached = tmp_path / "hub" / f"models--{models.DEFAULT.replace('/', '--')}"
    snapshot = shutil.copytree(model_folder, cached / "snapshots" / ("0" * 40), ignore=lambda *_: ["model.onnx"])
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("0" * 40)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", models.DEFAULT)
    assert cli_json("index")["embedded"] == 3
    (snapshot / "onnx/model_quantized.onnx").rename(snapshot / "onnx/model.onnx")
    assert "Could not download" in cli_json("index")["notice"]


def test_a_damaged_model_is_reported(facts, model_folder, tmp_path, monkeypatch):
    shutil.copy(model_folder / "tokenizer.json", tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", str(tmp_path))
    assert ids(facts.recall("postgres")) == ["database"]
    assert facts.health_check()["model"]["status"] == "broken"


def test_only_new_text_or_a_new_model_is_embedded(facts, with_model, model_folder, tmp_path, monkeypatch):
    assert cli_json("index")["embedded"] == 3  # it cannot read the other two
    note(facts, "money", FACTS["money"], priority=3)
    note(facts, "new", "Something new")
    assert cli_json("index")["embedded"] == 1
    monkeypatch.setenv("RECALL_VAULT_EMBEDDINGS", str(shutil.copytree(model_folder, tmp_path / "other")))
    assert cli_json("index")["embedded"] == 0
    with open(tmp_path / "other/onnx/model_quantized.onnx", "ab") as weights:
        weights.write(b"\x32\x05other")  # the model's doc_string field
    assert cli_json("index")["embedded"] == 4


@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda file: os.truncate(file, file.stat().st_size // 2),
        lambda file: file.write_bytes(b"junk" * 999),
    ],
)
@pytest.mark.parametrize("while_running", [False, True])
def test_a_damaged_cache_gives_no_wrong_answer(facts, with_model, damage, while_running):
    def answer(server):
        server.call("recall", query="x")
        return [(hit["id"], hit["score"]) for hit in server.call("recall", query="a pet's birthday")["results"]]

    def break_cache():
        for file in [each for each in facts.layout.cache.rglob("*") if each.is_file()]:
            damage(file)

    if while_running and os.name == "nt":
        pytest.skip("Windows does not let open files be damaged")
    cli_json("index")
    with StdioServer() as server:
        expected = answer(server)
        if while_running:
            break_cache()
            server.call("remember", content="Elsewhere", project="blog")
            server.call("delete_memory", id=server.call("remember", content="Passing")["id"])
            assert answer(server) == expected
    break_cache()
    with StdioServer() as server:
        assert answer(server) == expected


def test_a_backlog_is_found_lexically_at_once_and_embedded_meanwhile(vault, with_model):
    for number in range(400):
        note(vault, f"n{number}", f"Shelf {number} holds spare parts")
    note(vault, "pet", "The office dog is called Biscuit")
    with Vault(watch=True) as watching:
        assert ids(watching.recall("Biscuit"))[0] == "pet"
        eventually(lambda: "notice" not in watching.search("puppy"))
        assert ids(watching.recall("puppy"))[0] == "pet"


def test_two_processes_share_one_backlog(vault, with_model, monkeypatch):
    for number in range(600):
        note(vault, f"n{number}", f"Shelf {number} holds spare parts")
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, text: encoded.append(text) or encode(self, text))
    with Vault() as one, Vault() as other, ThreadPoolExecutor() as pool:
        list(pool.map(Vault.index, (one, other)))
        assert "notice" not in one.search("shelf") | other.search("shelf")
    assert sum(text.startswith("Shelf") for text in encoded) == 600


def test_the_cache_stays_bounded(vault, with_model):
    sizes = []
    for round_number in range(3):
        for number in range(150):
            note(vault, f"n{number}", f"Shelf {number} holds part {round_number}")
        vault.index()
        sizes.append(sum(file.stat().st_size for file in vault.layout.cache.rglob("*.db")))
    assert sizes[2] < 1.5 * sizes[0]
