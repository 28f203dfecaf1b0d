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

from workers.extract.content.features import Features
from workers.extract.content.model import LEAVES, Forest

KINDS = ("article", "forum", "product", "collection", "listing", "service", "documentation")
INNER_FOLDS = 3
WORD_DOMAINS = 6  # A word must be used on this many domains, so that no weight belongs to one site.
WORD_PENALTY = 0.5
SAMPLED_BLOCKS = 90  # About this many of a page's blocks train the trees, the heavier ones more often.
TREES = {"first": 80, "second": 120}
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.09,
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 40,
    "lambda_l2": 100,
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
    features: Features
    layout: np.ndarray
    target: np.ndarray  # The share of each block's words that are content.
    weight: np.ndarray  # What a mistake on each block would cost in F1.


def fold_of(domain: str, folds: int, salt: str = "") -> int:
    return zlib.crc32((salt + domain).encode()) % 1009 % folds


def fit(examples: list[Example]) -> dict[str, np.ndarray]:
    """Each part learns from what the part before it says of domains that it has not seen."""
    used = Counter(word for _, word in {(each.domain, word) for each in examples for word in each.features.page.words})
    words = ["", *sorted(word for word, domains in used.items() if domains >= WORD_DOMAINS)]
    vocabulary = {word: number for number, word in enumerate(words)}
    numbers = [each.features.word_numbers(vocabulary) for each in examples]
    random = np.random.default_rng(0)
    odds = [np.minimum(1, SAMPLED_BLOCKS * each.weight / each.weight.sum()) for each in examples]
    picks = [np.flatnonzero(random.random(len(each)) < each) for each in odds]
    page_of = np.repeat(np.arange(len(examples)), [len(each) for each in picks])
    target = np.concatenate([each.target[pick] for each, pick in zip(examples, picks, strict=True)])
    weight = np.concatenate(
        [each.weight[pick] / odd[pick] for each, pick, odd in zip(examples, picks, odds, strict=True)]
    )
    weight /= weight.mean()
    fold = np.array([fold_of(each.domain, INNER_FOLDS, "inner") for each in examples])
    subsets = [fold != held for held in range(INNER_FOLDS)] + [fold >= 0]

    def sample(matrices: list[np.ndarray]) -> np.ndarray:
        return np.vstack([matrix[:, pick].T for matrix, pick in zip(matrices, picks, strict=True)])

    bags = sparse.vstack(
        [
            _bags(each.features, found, len(words))[pick]
            for each, found, pick in zip(examples, numbers, picks, strict=True)
        ]
    ).tocsr()
    weights = [_word_weights(bags[rows], target[rows], weight[rows]) for rows in (pages[page_of] for pages in subsets)]
    present = np.zeros((len(examples), len(words)), np.float32)
    for row, found in zip(present, numbers, strict=True):
        row[found] = len(np.unique(found)) ** -0.5
    is_kind = np.array([[each.kind == kind for kind in KINDS] for each in examples], np.float32)
    kinds = [
        Ridge(0.5, fit_intercept=False).fit(present[pages], is_kind[pages]).coef_.T.astype(np.float32)
        for pages in subsets
    ]

    seen = [
        np.vstack((each.layout, each.features.names(found, weights[held], kinds[held])))
        for each, found, held in zip(examples, numbers, fold, strict=True)
    ]
    table = sample(seen)
    firsts = [
        _boost("first", table[rows], target[rows], weight[rows]) for rows in (pages[page_of] for pages in subsets)
    ]
    contexts = [
        each.features.context(Forest(firsts[held], "first")(matrix))
        for each, matrix, held in zip(examples, seen, fold, strict=True)
    ]
    second = _boost("second", np.hstack((table, sample(contexts))), target, weight)
    return {"words": np.array(words), "weights": weights[-1], "kinds": kinds[-1], **firsts[-1], **second}


def _bags(features: Features, numbers: np.ndarray, size: int) -> sparse.csr_matrix:
    """Blocks by words, such that a product with the weights gives the first row of `Features.names`."""
    page = features.page
    names = sparse.csr_matrix((numbers > 0, (page.word_name, numbers)), (page.name.max() + 1, size), np.float32)
    voice, blocks, at, entries = features.voice(), features.place, features.inner, []
    while len(at):
        entries.append((voice[at], blocks, page.name[at]))
        blocks, at = blocks[at > 0], page.parent[at[at > 0]]
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_matrix((values, (rows, columns)), (len(features.place), names.shape[0]), np.float32) @ names


def _word_weights(bags: sparse.csr_matrix, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Logistic regression on fractional labels. The unknown word's place holds the intercept while fitting."""
    penalty = WORD_PENALTY * SAMPLED_BLOCKS / 10

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        score = bags @ weights.astype(np.float32) + weights[0]
        error = weight * (expit(score) - target)
        slope = bags.T @ error.astype(np.float32) + penalty * weights
        slope[0] += error.sum()
        return weight @ (np.logaddexp(0, score) - target * score) + penalty * weights @ weights / 2, slope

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
