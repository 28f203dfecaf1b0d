"""Fit the content model's weights to labelled pages."""

import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from bench.train.data import Record, words
from bench.train.labels import match_reference, match_snippets
from workers.extract.content import prepare
from workers.extract.content.blocks import Blocks
from workers.extract.content.features import Features, features
from workers.extract.content.marks import MARK_COUNT, WORDS, Mark
from workers.extract.content.model import KINDS, ROUNDS, Network
from workers.extract.content.outline import TAGS, Outline
from workers.extract.html import load
from workers.extract.html.metadata import Metadata

WORD_DOMAINS = 8  # A word must be used on this many domains, so that no weight belongs to one site.
WORD_WIDTH, STATE_WIDTH, MESSAGE_WIDTH = 8, 48, 8
EPOCHS, BATCH_PAGES, LEARNING_RATE = 12, 8, 0.004  # Longer training fits the sites that it sees, and no others.
AVERAGED_EPOCHS = 6  # The model is the mean of the weights after each of the last epochs.
WEIGHT_DECAY, LAYER_DECAY = 0.1, 0.5
INPUT_DROPOUT, WORD_DROPOUT, DROPOUT = 0.1, 0.3, 0.1
NAMELESS = 0.15  # The share of pages that are shown without any class or id.
F1_LOSS, KIND_LOSS = 0.3, 0.1
WORD_PENALTY = 0.005  # Without it, the network learns sites by their class names and does far worse on others.
SNIPPET_WEIGHT, INFERRED_WEIGHT = 0.2, 0.5  # Of a block with a snippet, and of all that a page's snippets imply.
NAMED_MARKS = MARK_COUNT - Mark.MENU.bit_length() + 1  # From this one on, marks come from names.
MAX_BLOCKS = 1_500  # Larger pages cost much and teach no more.


@dataclass
class Example:
    domain: str
    kind: str | None
    blocks: Blocks
    target: np.ndarray  # The share of each block's words that are content.
    weight: np.ndarray  # What a mistake on each block costs.


def example_of(record: Record) -> Example | None:
    tree = load(record.document)
    metadata = Metadata(tree, record.document.url)
    links = len(tree.select("a"))
    page = Outline(prepare(tree, metadata.headline), metadata, links)
    if not page.texts or record.reference == "":
        return None
    blocks = Blocks(page)
    if record.reference is None:
        quoted, target, other = match_snippets(blocks, record.wanted, record.unwanted)
        inferred = (target | other) * blocks.size
        weight = SNIPPET_WEIGHT * quoted + INFERRED_WEIGHT * inferred / (inferred.sum() + 200)
    else:
        counts, hits = match_reference(page, record.reference)
        target, wanted = hits / np.maximum(counts, 1), len(words(record.reference))
        weight = (counts + 0.5) / (wanted + 50)  # The cost in F1.
        weight /= max(1, weight.sum() / 2)  # So that no page with little content and much else takes over.
        weight *= min(1, hits.sum() / max(wanted, 1) + 0.1)  # A reference that is not on the page teaches nothing.
    page.elements, page.text_nodes = [], []  # Frees the tree.
    return Example(record.domain, record.kind, blocks, target, weight)


def fold_of(domain: str, folds: int) -> int:
    return zlib.crc32(domain.encode()) % 1009 % folds


class Training(Network):
    """The network on tensors, with dropout."""

    def layer(self, name, own, context):
        outputs = torch.addmm(self.weights[f"{name}_bias"], self.join(own, context), self.weights[name]).relu()
        return outputs * (torch.rand_like(outputs) > DROPOUT) / (1 - DROPOUT)

    def rows(self, table, numbers):
        return table.index_select(0, numbers.reshape(-1)).reshape(*numbers.shape, -1)

    def join(self, *parts):
        return torch.cat(parts, 1)

    def sums(self, values, spans):
        running = functional.pad(values.cumsum(0), (0, 0, 1, 0))
        return self.rows(running, spans[1]) - self.rows(running, spans[0])


def fit(examples: list[Example]) -> dict[str, np.ndarray]:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    examples = [each for each in examples if len(each.target) <= MAX_BLOCKS]
    used = Counter(word for _, word in {(each.domain, word) for each in examples for word in each.blocks.page.words})
    vocabulary = [*WORDS, *sorted(word for word in used.keys() - WORDS if used[word] >= WORD_DOMAINS)]
    numbers = {word: number for number, word in enumerate(vocabulary)}
    pages = [features(each.blocks)._replace(words=each.blocks.page.numbered_words(numbers)) for each in examples]
    weights = _initial_weights(len(vocabulary), pages[0])
    means = np.mean([page.numbers.mean(0) for page in pages], 0)
    network, steps = Training(weights), len(examples) // BATCH_PAGES
    schedules = _schedules(weights, EPOCHS * steps)
    history = []
    for _ in range(EPOCHS):
        for chosen in np.array_split(random.permutation(len(examples)), steps):
            batch = _batch([_with_dropout(pages[at], means, random) for at in chosen])
            penalty = WORD_PENALTY * weights["word_vectors"].square().sum()
            (_loss(network(batch), [examples[at] for at in chosen]) + penalty).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2)
            for schedule in schedules:
                schedule.optimizer.step()
                schedule.optimizer.zero_grad()
                schedule.step()
        history.append({name: each.detach().numpy().copy() for name, each in weights.items()})
    averaged = {name: np.mean([each[name] for each in history[-AVERAGED_EPOCHS:]], 0) for name in weights}
    return averaged | {"vocabulary": np.array(vocabulary)}


def _schedules(weights: dict[str, torch.Tensor], steps: int) -> list[OneCycleLR]:
    """Muon for the hidden layers, which it fits in fewer epochs, and AdamW for the rest."""
    rest = dict(weights)
    layers = [rest.pop(name) for name in ("input", *(f"round{step}" for step in range(ROUNDS)))]
    muon = torch.optim.Muon(layers, weight_decay=LAYER_DECAY, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.AdamW(rest.values(), weight_decay=WEIGHT_DECAY, fused=True)
    return [
        OneCycleLR(each, LEARNING_RATE, steps, pct_start=0.15, cycle_momentum=each is adam) for each in (muon, adam)
    ]


def _with_dropout(page: Features, means: np.ndarray, random: np.random.Generator) -> Features:
    """Hide some of a page's words and measures, since other sites will lack them."""
    words = page.words * (random.random(len(page.words)) > random.uniform(0, 2 * WORD_DROPOUT))
    numbers = np.where(random.random(len(means)) > INPUT_DROPOUT, page.numbers, means)
    if random.random() < NAMELESS:
        words = words * (words == WORDS[b"|"])
        numbers[:, -NAMED_MARKS:] = 0
    return page._replace(words=words, numbers=numbers)


def _initial_weights(vocabulary: int, page: Features) -> dict[str, torch.Tensor]:
    layers = {"input": (page.numbers.shape[1] + 4 * WORD_WIDTH, STATE_WIDTH), "output": (STATE_WIDTH, 1 + len(KINDS))}
    layers |= {
        f"round{step}": (STATE_WIDTH + page.spans.shape[2] * MESSAGE_WIDTH, STATE_WIDTH) for step in range(ROUNDS)
    }
    weights = {name: torch.randn(shape) / shape[0] ** 0.5 for name, shape in layers.items()}
    weights |= {f"{name}_bias": torch.zeros(shape[1]) for name, shape in layers.items()}
    weights |= {f"message{step}": torch.randn(STATE_WIDTH, MESSAGE_WIDTH) / STATE_WIDTH**0.5 for step in range(ROUNDS)}
    weights["word_vectors"] = torch.randn(vocabulary, WORD_WIDTH) * 0.01
    weights["tag_vectors"] = torch.randn(len(TAGS), WORD_WIDTH) * 0.1
    return {name: each.requires_grad_() for name, each in weights.items()}


def _batch(pages: list[Features]) -> Features:
    """Several pages as one. Each page's indices are shifted past the rows of the pages before it."""
    targets = {"name_spans": "words", "name": "name_scale", "page_names": "name_scale", "jumps": "tag", "inner": "tag"}
    targets |= {"order": "numbers", "spans": "order"}
    jumps = max(len(page.jumps) for page in pages)
    pages = [page._replace(jumps=np.array(page.jumps + [page.tag * 0] * (jumps - len(page.jumps)))) for page in pages]
    joined = {}
    for field in Features._fields:
        parts = [getattr(page, field) for page in pages]
        if field in targets:
            shifts = np.cumsum([0, *(len(getattr(page, targets[field])) for page in pages[:-1])])
            parts = [part + shift for part, shift in zip(parts, shifts, strict=True)]
        joined[field] = torch.from_numpy(np.concatenate(parts, int(field in ("name_spans", "jumps", "spans"))))
    return Features(**joined)


def _loss(scores: torch.Tensor, examples: list[Example]) -> torch.Tensor:
    target = torch.from_numpy(np.concatenate([each.target for each in examples], dtype=np.float32))
    weight = torch.from_numpy(np.concatenate([each.weight for each in examples], dtype=np.float32))
    loss = functional.binary_cross_entropy_with_logits(scores[:, 0], target, weight, reduction="sum")
    sizes = [len(each.target) for each in examples]
    for each, page_scores, page_target in zip(examples, scores[:, 0].split(sizes), target.split(sizes), strict=True):
        if each.kind:  # The page is labelled in full, so its F1 can be optimised directly.
            size, chance = torch.from_numpy(each.blocks.size), page_scores.sigmoid()
            loss = loss - F1_LOSS * 2 * (chance * page_target) @ size / ((chance + page_target) @ size + 1)
    kind_scores = torch.stack([part.mean(0) for part in scores[:, 1:].split(sizes)])
    kinds = torch.tensor([KINDS.index(each.kind or "article") for each in examples])
    return (loss + KIND_LOSS * functional.cross_entropy(kind_scores, kinds, reduction="sum")) / len(examples)
