"""Word F1 and CPU of `auto`, `reader` and trafilatura on the WCXB pages.

    python -m bench.extraction wcxb-dev.jsonl.xz [--cross-validate]

It needs the `bench` dependency group.
WCXB is the Web Content Extraction Benchmark by Murrough Foley (CC BY 4.0).
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

import trafilatura

from bench.train.data import Record, f1, read
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.extract import extract
from workers.extract.content import model

FOLDS = 5
BATCH = 20


def longline(options: ReadOptions, record: Record) -> str:
    try:
        return extract(record.document, options).formats["markdown"]
    except PageError:
        return ""


def peer(record: Record) -> str:
    return trafilatura.extract(record.html, url=record.url, output_format="markdown") or ""


def unseen(records: list[Record]) -> Callable[[Record], str]:
    """`auto`, with a model for each page that was trained without the page's domain."""
    from bench.train.fit import examples_of, fit, fold_of

    examples = examples_of(records)
    models = [
        model.Model(fit([each for each in examples if fold_of(each.domain, FOLDS) != held])) for held in range(FOLDS)
    ]

    def run(record: Record) -> str:
        with mock.patch.object(model, "shipped", lambda: models[fold_of(record.domain, FOLDS)]):
            return longline(ReadOptions(), record)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cross-validate", action="store_true", help=f"train {FOLDS} models, split by domain")
    parser.add_argument("--skip", action="append", default=[], choices=("reader", "trafilatura"))
    arguments = parser.parse_args()

    records = read(arguments.data)
    extractors = {"auto, unseen domains": unseen(records)} if arguments.cross_validate else {}
    extractors["auto, training pages"] = partial(longline, ReadOptions())
    extractors["reader"] = partial(longline, ReadOptions(extractor="reader"))
    extractors["trafilatura"] = peer

    extractors = {name: run for name, run in extractors.items() if name not in arguments.skip}
    scores = {name: defaultdict(list) for name in extractors}
    seconds = dict.fromkeys(extractors, 0.0)
    for run in extractors.values():
        run(records[0])  # Imports are not a page's cost.
    for start in range(0, len(records), BATCH):  # They take turns, so that a machine's drift meets them all alike.
        batch = records[start : start + BATCH]
        for name, run in extractors.items():
            started = time.process_time()
            texts = list(map(run, batch))
            seconds[name] += time.process_time() - started
            for record, markdown in zip(batch, texts, strict=True):
                scores[name][record.kind].append(f1(markdown, record.reference))

    kinds = sorted({record.kind for record in records})
    print(f"{len(records)} pages".ljust(22), *(name.rjust(13) for name in ("F1", *kinds, "CPU ms a page")))
    for name, by_kind in scores.items():
        means = [mean(score for each in by_kind.values() for score in each), *(mean(by_kind[kind]) for kind in kinds)]
        print(name.ljust(22), *(f"{each:13.4f}" for each in means), f"{1000 * seconds[name] / len(records):13.1f}")
    print("\nThe shipped model was trained on these pages, so its F1 on them is too high.")
    print("The figure to quote is that for unseen domains, which --cross-validate gives.")


if __name__ == "__main__":
    main()
