"""The local sentence encoder: one vector for a text, and one for each of its tokens."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recall_vault.search import languages, models
from recall_vault.search.arrays import Floats
from recall_vault.search.terms import split_identifiers

_MOST_TOKENS = 256
_STORED_FORM = 1  # raise it when what is cached of a text changes
# Common words that an encoder made for the language holds whole.
_PROBES = {
    "portuguese": "trabalho semana depois sempre pessoas tempo fazer problema resposta cidade",
    "spanish": "trabajo semana siempre personas tiempo hacer problema respuesta ciudad ahora",
    "french": "travail semaine toujours personnes temps faire question besoin jamais beaucoup",
    "german": "arbeit woche immer leute zeit machen frage antwort heute jetzt",
    "russian": "работа неделя всегда люди время делать вопрос ответ город сейчас",
    languages.UNSPACED: "问 题 觉 得 需 要 服 务 数 据",
}


class Encoded(NamedTuple):
    sentence: Floats  # of length 1
    tokens: Floats  # without the special ones
    token_ids: list[int]


class Encoder:
    """Encodes one text at a time. A quantised model scales by batch, so batching would change the vectors."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        weights = models.weights_in(folder) or folder
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, and no thread spins when idle
        options.enable_mem_pattern = False  # it would plan anew for every length of text
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / models.TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.identity = _identity(weights)
        self.dimensions = len(self.encode("a").sentence)

    def encode(self, text: str) -> Encoded:
        return self.run(self.tokenize(text))

    def tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(split_identifiers(text)).ids)

    def run(self, token_ids: list[int]) -> Encoded:
        """Holds no interpreter lock while the model works."""
        ids = np.array([token_ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(self._output, {name: given[name] for name in self._inputs})[0][0]
        sentence = tokens.sum(axis=0)
        # A text of nothing but special tokens keeps them, so that every text has a token.
        inner = slice(1, -1) if len(token_ids) > 2 else slice(None)
        return Encoded(sentence / np.sqrt(sentence @ sentence), tokens[inner], token_ids[inner])

    def words_of(self, token_ids: list[int]) -> list[tuple[str, int]]:
        """Each word that these tokens spell, and how many tokens it takes."""
        pieces = [self._tokenizer.id_to_token(token_id) or "" for token_id in token_ids]
        marks_starts = any(piece.startswith(("▁", "Ġ")) for piece in pieces)  # else `##` marks the others
        words: list[tuple[str, int]] = []
        for piece in pieces:
            continues = piece.isalnum() and piece[0] != "Ġ" if marks_starts else piece.startswith("##")
            word, count = words.pop() if continues and words else ("", 0)
            words.append((word + piece.lstrip("#▁Ġ"), count + 1))
        return words

    def reads(self, language: str) -> bool:
        return bool(self.readable[languages.LANGUAGES.index(language)])

    @cached_property
    def readable(self) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
        """For each of `LANGUAGES`, whether the model knows its words. If not, its vectors do more harm than good."""
        return np.array([self._knows(_PROBES.get(language, "")) for language in languages.LANGUAGES])

    def _knows(self, words: str) -> bool:
        pieces = [self._tokenizer.id_to_token(token_id) or "" for token_id in self.tokenize(words)[1:-1]]
        broken = sum(piece.lower() in ("[unk]", "<unk>") for piece in pieces)
        return len([piece for piece in pieces if piece != "▁"]) + 2 * broken <= 1.5 * len(words.split())


def _identity(weights: Path) -> str:
    """From samples of its content, so that a copy or a second download is the same model."""
    size = weights.stat().st_size
    samples = hashlib.sha256(f"{_STORED_FORM} {size}".encode())
    with open(weights, "rb") as file:
        for at in range(0, size, size // 256 + 1):
            file.seek(at)
            samples.update(file.read(512))
    return samples.hexdigest()[:8]
