"""The trained model: a small neural network that scores each block in the light of the blocks related to it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from workers.extract.content.blocks import Blocks
from workers.extract.content.features import Features, features
from workers.extract.content.outline import Array

PATH = Path(__file__).with_name("model.npz")
KINDS = ("article", "forum", "product", "collection", "listing", "service", "documentation")
ROUNDS = 2


class Prediction(NamedTuple):
    chance: Array  # Of each block, to be main content.
    kinds: dict[str, float]  # Of the page, to be of each kind.


class Network:
    """Training runs this forward pass on tensors, and overrides the operations that torch spells otherwise."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def __call__(self, page: Features) -> Any:
        """Blocks by scores: first for being content, then for the page being of each of `KINDS`."""
        weights, count = self.weights, len(page.numbers)
        names = self.sums(self.rows(weights["word_vectors"], page.words), page.name_spans) * page.name_scale
        own = (self.rows(names, page.name) + self.rows(weights["tag_vectors"], page.tag)) * page.influence
        # Each element's vector, summed with those of its parent, and then of all its ancestors.
        path = near = own + self.rows(own, page.jumps[0])
        for up in page.jumps[1:]:
            path = path + self.rows(path, up)
        named = self.rows(near, page.inner), self.rows(path, page.inner), self.rows(names, page.page_names)
        state = self.layer("input", page.numbers, self.join(named[0], named[1], named[2].reshape(count, -1)))
        for step in range(ROUNDS):
            messages = self.rows(state @ weights[f"message{step}"], page.order) * page.weight
            context = self.sums(messages, page.spans) * page.span_scale
            state = state + self.layer(f"round{step}", state, context.reshape(count, -1))
        return state @ weights["output"] + weights["output_bias"]

    def layer(self, name: str, own: Any, context: Any) -> Any:
        """A dense layer over two inputs. Two products cost less than joining them."""
        weights, width = self.weights[name], own.shape[1]
        outputs = own @ weights[:width]
        outputs += context @ weights[width:]
        outputs += self.weights[f"{name}_bias"]
        return np.maximum(outputs, 0, out=outputs)

    def rows(self, table: Any, numbers: Any) -> Any:
        return table.take(numbers, 0)

    def join(self, *parts: Any) -> Any:
        return np.concatenate(parts, 1)

    def sums(self, values: Any, spans: Any) -> Any:
        """The sums of the rows spans[0]:spans[1]."""
        running = np.zeros((len(values) + 1, values.shape[1]), np.float32)
        np.add.accumulate(values, out=running[1:])
        sums = running.take(spans[1], 0)
        sums -= running.take(spans[0], 0)
        return sums


class Model:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.vocabulary = {word: number for number, word in enumerate(arrays["vocabulary"].tolist())}
        self._network = Network(dict(arrays))

    def predict(self, blocks: Blocks) -> Prediction:
        scores = self._network(features(blocks))
        odds = np.exp(scores[:, 1:].sum(0) / len(scores))
        chance = 0.5 + 0.5 * np.tanh(scores[:, 0] / 2)  # The logistic function, in a form that cannot overflow.
        return Prediction(chance, dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True)))


@cache
def shipped() -> Model:
    threadpool_limits(1, "blas")  # Matrices this small gain nothing from threads, which would spin between pages.
    with np.load(PATH) as arrays:
        return Model(arrays)
