"""The trained model: weights for the words of element names, then two rounds of boosted trees."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.extract.content.features import Features
from workers.extract.content.outline import Floats

PATH = Path(__file__).with_name("model.npz")
LEAVES = 16
_BATCH = 512  # Blocks judged at once, which keeps the working set in cache.
# The lowest bit that is not set in each 16-bit number.
_FIRST_CLEAR = np.bitwise_count(np.arange(1 << LEAVES) & ~(np.arange(1 << LEAVES) + 1))


class Forest:
    """Trees evaluated all at once, as in QuickScorer (Lucchese et al., 2015).

    Each split that sends a block right rules out the leaves on its left. The block lands on the first leaf not ruled out.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]], name: str) -> None:
        self.feature = arrays[f"{name}_feature"].astype(np.intp)  # Splits by trees, as are the next two.
        self.threshold = arrays[f"{name}_threshold"][..., None]
        self.left_leaves = arrays[f"{name}_left_leaves"][..., None]
        self.value = arrays[f"{name}_value"]  # Trees by leaves.
        self.offset = np.arange(len(self.value))[:, None] * LEAVES

    def __call__(self, features: Floats) -> Floats:
        scores = np.concatenate(
            [self._score(features[:, at : at + _BATCH]) for at in range(0, features.shape[1], _BATCH)]
        )
        chance: Floats = 1 / (1 + np.exp(-scores))
        return chance

    def _score(self, features: Floats) -> Floats:
        features = np.ascontiguousarray(features)
        ruled_out = np.zeros((len(self.value), features.shape[1]), np.uint16)
        for feature, threshold, left_leaves in zip(self.feature, self.threshold, self.left_leaves, strict=True):
            ruled_out |= (features[feature] > threshold) * left_leaves
        scores: Floats = self.value.take(_FIRST_CLEAR.take(ruled_out) + self.offset).sum(0)
        return scores


class Model:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.vocabulary = {word: number for number, word in enumerate(arrays["words"].tolist())}
        self.weights, self.kinds = arrays["weights"], arrays["kinds"]
        self.first, self.second = Forest(arrays, "first"), Forest(arrays, "second")

    def __call__(self, features: Features) -> Floats:
        """Each block's chance of being main content."""
        names = features.names(features.word_numbers(self.vocabulary), self.weights, self.kinds)
        seen = np.vstack((features.layout(), names))
        return self.second(np.vstack((seen, features.context(self.first(seen)))))


@cache
def shipped() -> Model:
    with np.load(PATH) as arrays:
        return Model(arrays)
