"""Quality and CPU of `auto`, `reader` and trafilatura on labelled pages.

    python -m bench.extraction wcxb-dev.jsonl.xz articles-dev.jsonl.xz [--cross-validate]

Either file may be left out. It needs the `bench` dependency group, and `train` too for --cross-validate.
docs/content-model.md credits the makers of both sets.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

from bench.train.data import Record, one_line, plain_text, read, word_f1
from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.extract import extract
from workers.extract.content import model

FOLDS = 5
BATCH = 20

Output = tuple[str, dict[str, str | None]]  # The Markdown, and the title, date and author.


def longline(options: ReadOptions, record: Record) -> Output:
    try:
        page = extract(record.document, options)
    except PageError:
        return "", {}
    date, author = page.metadata.get("published", "")[:10], page.metadata.get("author")
    return page.formats["markdown"], {"title": page.title, "date": date, "author": author}


def peer(record: Record) -> Output:
    import trafilatura

    return trafilatura.extract(record.document.body, url=record.document.url, output_format="markdown") or "", {}


def unseen(records: list[Record]) -> Callable[[Record], Output]:
    """`auto`, with a model for each page that was trained without the page's domain."""
    from bench.train.fit import example_of, fit, fold_of

    examples = list(filter(None, map(example_of, records)))
    models = [
        model.Model(fit([each for each in examples if fold_of(each.domain, FOLDS) != held])) for held in range(FOLDS)
    ]

    def run(record: Record) -> Output:
        with mock.patch.object(model, "shipped", lambda: models[fold_of(record.domain, FOLDS)]):
            return longline(ReadOptions(), record)

    return run


class Scores:
    def __init__(self) -> None:
        self.values: defaultdict[str, list[float]] = defaultdict(list)
        self.seconds = 0.0

    def add(self, record: Record, output: Output) -> None:
        text, metadata = plain_text(output[0]), output[1]
        if record.reference is not None:
            score = word_f1(text, record.reference)
            self.values["word F1"].append(score)
            self.values[f"word F1, {record.kind}"].append(score)
            return
        self.values["snippet recall"] += [snippet in text for snippet in record.wanted]
        self.values["unwanted snippets"] += [snippet in text for snippet in record.unwanted]
        for name, wanted in record.metadata.items():
            if wanted and metadata:
                self.values[f"exact {name}"].append(metadata[name] == one_line(wanted))

    def summary(self, pages: int) -> dict[str, float]:
        found = {name: mean(values) for name, values in self.values.items()}
        if hits := sum(self.values.get("snippet recall", ())):
            precision, recall = hits / (hits + sum(self.values["unwanted snippets"])), found["snippet recall"]
            found |= {"snippet precision": precision, "snippet F1": 2 * precision * recall / (precision + recall)}
        return found | {"CPU ms a page": 1000 * self.seconds / pages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--cross-validate", action="store_true", help=f"train {FOLDS} models, split by domain")
    parser.add_argument("--skip", action="append", default=[], choices=("auto", "reader", "trafilatura"))
    arguments = parser.parse_args()

    records = read(*arguments.data)
    extractors = {"auto, unseen": unseen(records)} if arguments.cross_validate else {}
    extractors["auto"] = partial(longline, ReadOptions())
    extractors["reader"] = partial(longline, ReadOptions(extractor="reader"))
    extractors["trafilatura"] = peer

    extractors = {name: run for name, run in extractors.items() if name not in arguments.skip}
    scores = {name: Scores() for name in extractors}
    for run in extractors.values():
        run(records[0])  # Imports are not a page's cost.
    for start in range(0, len(records), BATCH):  # They alternate, so that a machine's drift meets them all alike.
        batch = records[start : start + BATCH]
        for name, run in extractors.items():
            started = time.process_time()
            outputs = list(map(run, batch))
            scores[name].seconds += time.process_time() - started
            for record, output in zip(batch, outputs, strict=True):
                scores[name].add(record, output)

    summaries = [each.summary(len(records)) for each in scores.values()]
    print(f"{len(records)} pages".ljust(24), *(name.rjust(13) for name in scores))
    for measure in sorted(summaries[0]):
        print(measure.ljust(24), *(f"{each[measure]:13.4f}" if measure in each else " " * 13 for each in summaries))
    print("\nThe shipped model was trained on these pages, so the scores of `auto` are too high.")
    print("The figures to quote are those for unseen domains, which --cross-validate gives.")


if __name__ == "__main__":
    main()
