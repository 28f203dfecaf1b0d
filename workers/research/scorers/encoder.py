"""A sentence-embedding model in ONNX form."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import tokenizers
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

THREADS = 2
MAX_TOKENS = 128
BATCH_TOKENS = 384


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

    def embed(self, texts: Sequence[str]) -> tuple[Vectors, int]:
        """A unit vector for each text, and the number of tokens that went through the model."""
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch(texts)]
        return _unit(self._pool(rows)), sum(map(len, rows))

    def estimate(self, texts: Sequence[str], target: Vectors) -> list[float]:
        """Each text's closeness to `target`, judged by its tokens alone."""
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch(texts, add_special_tokens=False)]
        sums = (self._table[row].sum(axis=0) for row in rows)
        return [float(total @ target) / (float(total @ total) ** 0.5 or 1) for total in sums]

    def _pool(self, rows: Sequence[list[int]]) -> Vectors:
        """The mean of each row's outputs. Rows of like length run together, so that little is padding."""
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        pooled: list[Vectors] = []
        while len(pooled) < len(rows):
            width = len(rows[order[len(pooled)]])
            batch = [rows[index] for index in order[len(pooled) : len(pooled) + BATCH_TOKENS // width]]
            ids = np.array([row + [0] * (width - len(row)) for row in batch], dtype=np.int64)
            mask = (np.arange(width) < np.array([[len(row)] for row in batch])).astype(np.int64)
            feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            outputs = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
            pooled.extend((outputs * mask[..., None]).sum(axis=1) / mask.sum(axis=1, keepdims=True))
        return np.array(pooled, dtype=np.float32)[np.argsort(order)]


def _token_vectors(weights: Path) -> Vectors:
    """The model's first layer, which is its largest: a vector for each token, whatever stands around it."""
    layer = max(onnx.load(weights).graph.initializer, key=lambda tensor: math.prod(tensor.dims))
    table: Vectors = onnx.numpy_helper.to_array(layer).astype(np.float32)
    table -= table.mean(axis=0)  # This also takes away the offset of a quantised model.
    return table


def _unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths
