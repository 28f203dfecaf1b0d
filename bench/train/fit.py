"""Fit the content model's arrays to labelled pages."""

import zlib
from collections import Counter
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import Ridge

from bench.train.data import Record, words
from bench.train.labels import label
from workers.extract.content import features
from workers.extract.content.blocks import Blocks
from workers.extract.content.model import KINDS, LEAVES, Forest, Words
from workers.extract.content.outline import outline
from workers.extract.content.scored import trim
from workers.extract.html import prepare

INNER_FOLDS = 3
WORD_DOMAINS = 6  # A word must be used on this many domains, so that no weight belongs to one site.
WORD_PENALTY = 5
SAMPLED_BLOCKS = 90  # About this many of a page's blocks train the trees, the heavier ones more often.
TREES = {"first": 80, "second": 120}
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.12,
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 25,
    "lambda_l2": 30,
    "max_bin": 31,
    "bin_construct_sample_cnt": 20000,
    "use_missing": False,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass
class Example:
    domain: str
    kind: str
    blocks: Blocks
    layout: np.ndarray
    target: np.ndarray  # The share of each block's words that are content.
    weight: np.ndarray  # What a mistake on each block would cost in F1.


def examples_of(records: list[Record]) -> list[Example]:
    examples = []
    for record in records:
        tree, body = prepare(record.document)
        trim(body)
        page, wanted = outline(tree, body)[0], len(words(record.reference))
        if not (page.texts and wanted):
            continue
        counts, hits = label(page, record.reference)
        weight = (counts + 0.5) / (wanted + 50)
        weight /= max(1, weight.sum() / 2)  # So that no page with little content and much else takes over.
        weight *= min(1, hits.sum() / wanted + 0.1)  # A reference that is not on the page teaches nothing.
        blocks, target = Blocks(page), hits / np.maximum(counts, 1)
        examples.append(Example(record.domain, record.kind, blocks, features.layout(blocks), target, weight))
    return examples


def fold_of(domain: str, folds: int, salt: str = "") -> int:
    return zlib.crc32((salt + domain).encode()) % 1009 % folds


def fit(examples: list[Example]) -> dict[str, np.ndarray]:
    """Each part learns from what the part before it says of domains that it has not seen."""
    sample = Sample(examples)
    fold = np.array([fold_of(each.domain, INNER_FOLDS, "inner") for each in examples])
    subsets = [fold != held for held in range(INNER_FOLDS)] + [fold >= 0]  # The last is the one that ships.

    lexicons = _fit_words(examples, sample, subsets)
    readers = [Words(each) for each in lexicons]
    seen = [
        np.vstack((each.layout, features.names(each.blocks, *readers[held](each.blocks))))
        for each, held in zip(examples, fold, strict=True)
    ]
    table = sample.table(seen)
    firsts = [_boost("first", *sample.of(pages, table)) for pages in subsets]
    forests = [Forest(each, "first") for each in firsts]
    contexts = [
        features.context(each.blocks, forests[held](matrix))
        for each, matrix, held in zip(examples, seen, fold, strict=True)
    ]
    return (
        lexicons[-1]
        | firsts[-1]
        | _boost("second", *sample.of(subsets[-1], np.hstack((table, sample.table(contexts)))))
    )


class Sample:
    """The blocks that are trained on: the heavy ones of each page, and some light ones that stand for the rest."""

    def __init__(self, examples: list[Example]) -> None:
        random = np.random.default_rng(0)
        self.picks, targets, weights = [], [], []
        for each in examples:
            odds = np.minimum(1, SAMPLED_BLOCKS * each.weight / each.weight.sum())
            self.picks.append(pick := np.flatnonzero(random.random(len(odds)) < odds))
            targets.append(each.target[pick])
            weights.append(each.weight[pick] / odds[pick])
        self.page = np.repeat(np.arange(len(examples)), [len(pick) for pick in self.picks])
        self.target, self.weight = np.concatenate(targets), np.concatenate(weights)
        self.weight /= self.weight.mean()

    def table(self, matrices: list[np.ndarray]) -> np.ndarray:
        return np.vstack([matrix[:, pick].T for matrix, pick in zip(matrices, self.picks, strict=True)])

    def of(self, pages: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = pages[self.page]
        return table[rows], self.target[rows], self.weight[rows]


def _fit_words(examples: list[Example], sample: Sample, subsets: list[np.ndarray]) -> list[dict[str, np.ndarray]]:
    used = Counter(word for _, word in {(each.domain, word) for each in examples for word in each.blocks.page.words})
    known = ["", *sorted(word for word, domains in used.items() if domains >= WORD_DOMAINS)]
    number = {word: at for at, word in enumerate(known)}
    bags, present = [], np.zeros((len(examples), len(known)), np.float32)
    for each, pick, row in zip(examples, sample.picks, present, strict=True):
        numbers = np.array([number.get(word, 0) for word in each.blocks.page.words])
        bags.append(_bags(each.blocks, pick, numbers, len(known)))
        row[numbers[numbers > 0]] = np.count_nonzero(numbers) ** -0.5
    table = sparse.vstack(bags).tocsr()
    is_kind = np.array([[each.kind == kind for kind in KINDS] for each in examples], np.float32)
    return [
        {
            "words": np.array(known),
            "weights": _word_weights(*sample.of(pages, table)),
            "kinds": Ridge(0.3, fit_intercept=False).fit(present[pages], is_kind[pages]).coef_.T.astype(np.float32),
        }
        for pages in subsets
    ]


def _bags(blocks: Blocks, pick: np.ndarray, numbers: np.ndarray, size: int) -> sparse.csr_matrix:
    """Picked blocks by words, such that a product with the weights gives the first row of `features.names`."""
    page, found = blocks.page, numbers[blocks.page.word]
    names = sparse.csr_matrix((found > 0, (page.word_name, found)), (page.name.max() + 1, size), np.float32)
    voice, rows, at, entries = features.voice(blocks), np.arange(len(pick)), blocks.inner[pick], []
    while len(at):
        entries.append((voice[at], rows, page.name[at]))
        rows, at = rows[at > 0], page.parent[at[at > 0]]
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_matrix((values, (rows, columns)), (len(pick), names.shape[0]), np.float32) @ names


def _word_weights(bags: sparse.csr_matrix, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Logistic regression on fractional labels. The unknown word's place holds the intercept while fitting."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        score = bags @ weights.astype(np.float32) + weights[0]
        error = weight * (expit(score) - target)
        slope = bags.T @ error.astype(np.float32) + WORD_PENALTY * weights
        slope[0] += error.sum()
        return weight @ (np.logaddexp(0, score) - target * score) + WORD_PENALTY * weights @ weights / 2, slope

    weights = minimize(loss, np.zeros(bags.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 35}).x
    weights[0] = 0
    return weights.astype(np.float32)


def _boost(name: str, table: np.ndarray, target: np.ndarray, weight: np.ndarray) -> dict[str, np.ndarray]:
    """Boosted trees, laid out for `Forest`."""
    trees = lightgbm.train(BOOSTING, lightgbm.Dataset(table, target, weight=weight), TREES[name]).dump_model()[
        "tree_info"
    ]
    shape = (LEAVES - 1, len(trees))
    feature, threshold, left_leaves = np.zeros(shape, np.int16), np.zeros(shape, np.float32), np.zeros(shape, np.uint16)
    value = np.zeros((len(trees), LEAVES), np.float32)

    def lay_out(node: dict, tree: int, first: int) -> int:
        """Number the leaves under `node` from `first`, and return the next free number."""
        if "leaf_value" in node:
            value[tree, first] = node["leaf_value"]
            return first + 1
        middle = lay_out(node["left_child"], tree, first)
        split = node["split_index"], tree
        feature[split], threshold[split], left_leaves[split] = (
            node["split_feature"],
            node["threshold"],
            (1 << middle) - (1 << first),
        )
        return lay_out(node["right_child"], tree, middle)

    for number, tree in enumerate(trees):
        lay_out(tree["tree_structure"], number, 0)
    arrays = {"feature": feature, "threshold": threshold, "left_leaves": left_leaves, "value": value}
    return {f"{name}_{key}": array for key, array in arrays.items()}
