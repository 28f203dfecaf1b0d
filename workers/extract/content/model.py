"""The trained model: weights for the words of element names, then two rounds of boosted trees."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from workers.extract.content import features
from workers.extract.content.blocks import Blocks
from workers.extract.content.outline import Array

PATH = Path(__file__).with_name("model.npz")
KINDS = ("article", "forum", "product", "collection", "listing", "service", "documentation")
LEAVES = 16
_BATCH = 512  # Blocks judged at once, which keeps the working set in cache.
_FIRST_CLEAR_BIT = np.bitwise_count(np.arange(1 << LEAVES) & ~(np.arange(1 << LEAVES) + 1))


class Judgement(NamedTuple):
    chance: Array  # Of each block, to be main content.
    kinds: dict[str, float]  # Of the page, each from about 0 to 1.


class Forest:
    """Trees evaluated all at once. A split that sends a block right rules out the leaves on its left, and the block
    lands on the first leaf that is not ruled out."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self.feature = arrays[f"{name}_feature"].astype(np.intp)  # Splits by trees, as are the next two.
        self.threshold = arrays[f"{name}_threshold"][..., None]
        self.left_leaves = arrays[f"{name}_left_leaves"][..., None]
        self.value = arrays[f"{name}_value"]  # Trees by leaves.
        self.offset = np.arange(len(self.value))[:, None] * LEAVES

    def __call__(self, seen: Array) -> Array:
        scores = np.concatenate([self._score(seen[:, at : at + _BATCH]) for at in range(0, seen.shape[1], _BATCH)])
        chance: Array = 1 / (1 + np.exp(-scores))
        return chance

    def _score(self, seen: Array) -> Array:
        seen = np.ascontiguousarray(seen)
        ruled_out = np.zeros((len(self.value), seen.shape[1]), np.uint16)
        for feature, threshold, left_leaves in zip(self.feature, self.threshold, self.left_leaves, strict=True):
            ruled_out |= (seen.take(feature, 0) > threshold) * left_leaves
        scores: Array = self.value.take(_FIRST_CLEAR_BIT.take(ruled_out) + self.offset).sum(0)
        return scores


class Words:
    """A weight for each known word, and what it says of the kind of page. Word 0 stands for all that are unknown."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.number = {word: number for number, word in enumerate(arrays["words"].tolist())}
        self.weights, self.kinds = arrays["weights"], arrays["kinds"]

    def __call__(self, blocks: Blocks) -> tuple[Array, Array]:
        numbers = np.array([self.number.get(word, 0) for word in blocks.page.words])
        known = numbers[numbers > 0]
        return self.weights[numbers], self.kinds[known].sum(0) / np.sqrt(len(known) or 1)


class Model:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.words, self.first, self.second = Words(arrays), Forest(arrays, "first"), Forest(arrays, "second")

    def __call__(self, blocks: Blocks) -> Judgement:
        weights, kinds = self.words(blocks)
        seen = np.vstack((features.layout(blocks), features.names(blocks, weights, kinds)))
        chance = self.second(np.vstack((seen, features.context(blocks, self.first(seen)))))
        return Judgement(chance, dict(zip(KINDS, kinds.tolist(), strict=True)))


@cache
def shipped() -> Model:
    with np.load(PATH) as arrays:
        return Model(arrays)
