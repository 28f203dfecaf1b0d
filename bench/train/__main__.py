"""Train the content model, and write it where Longline reads it.

    python -m bench.train wcxb-dev.jsonl.xz articles-dev.jsonl.xz

It needs the `train` dependency group.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.train.data import read
from bench.train.fit import example_of, fit
from workers.extract.content import model

CREDIT = (
    "Trained on WCXB, the Web Content Extraction Benchmark by Murrough Foley (CC BY 4.0), and on part of the "
    "evaluation set of trafilatura by Adrien Barbaresi and contributors (Apache 2.0)."
)

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path, nargs="+")
examples = list(filter(None, map(example_of, read(*parser.parse_args().data))))
np.savez_compressed(model.PATH, credit=CREDIT, **fit(examples))
print(f"Trained on {len(examples)} pages; wrote {model.PATH} ({model.PATH.stat().st_size:,} bytes)")
