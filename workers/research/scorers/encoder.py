"""A sentence-embedding model in ONNX form."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import tokenizers
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

THREADS = 2
MAX_TOKENS = 128
BATCH_TOKENS = 384


class Embedding(NamedTuple):
    """Unit vectors: one for the text, and one for each of its tokens in its context."""

    vector: Vectors
    tokens: Vectors


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Crawls share these cores.
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [item.name for item in self._session.get_inputs()]
        settings = tokenizers.Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, tokenizers.Truncation(MAX_TOKENS)
        self._tokenizer = settings.compile()
        self._table = _token_vectors(weights)

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[str, Embedding]]:
        """Each text with its embedding, longest first: texts of like length run together, with little padding."""
        ids = (encoding.ids for encoding in self._tokenizer.encode_batch(texts))
        waiting = sorted(zip(texts, ids, strict=True), key=lambda pair: len(pair[1]))
        while waiting:
            batch = [waiting.pop() for _ in range(min(len(waiting), BATCH_TOKENS // len(waiting[-1][1])))]
            for (text, row), output in zip(batch, self._run([row for _, row in batch]), strict=True):
                tokens = output[: len(row)]
                yield text, Embedding(_unit(tokens.mean(axis=0)), _unit(tokens))

    def positions(self, word: str, text: str) -> list[int]:
        """Where the tokens of `word` are among those of `text`. Empty if they are not there."""
        part = self._tokenizer.encode_batch([word], add_special_tokens=False)[0].ids
        whole = self._tokenizer.encode_batch([text])[0].ids
        start = next((start for start in range(len(whole)) if whole[start : start + len(part)] == part), None)
        return [] if start is None else list(range(start, start + len(part)))

    def estimate(self, texts: Sequence[str], target: Vectors) -> list[float]:
        """Each text's closeness to `target`, judged by its tokens alone."""
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch(texts, add_special_tokens=False)]
        sums = (self._table[row].sum(axis=0) for row in rows)
        return [float(total @ target) / (float(total @ total) ** 0.5 or 1) for total in sums]

    def _run(self, rows: Sequence[list[int]]) -> Vectors:
        width = max(map(len, rows))
        ids = np.array([row + [0] * (width - len(row)) for row in rows], dtype=np.int64)
        mask = (np.arange(width) < np.array([[len(row)] for row in rows])).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        outputs: Vectors = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return outputs


def _token_vectors(weights: Path) -> Vectors:
    """The model's first layer, which is its largest: a vector for each token, whatever stands around it."""
    layer = max(onnx.load(weights).graph.initializer, key=lambda tensor: math.prod(tensor.dims))
    table: Vectors = onnx.numpy_helper.to_array(layer).astype(np.float32)
    table -= table.mean(axis=0)  # This also takes away the offset of a quantised model.
    return table


def _unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths
