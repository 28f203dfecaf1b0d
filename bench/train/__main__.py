"""Train the content model, and write it where Longline reads it.

    python -m bench.train wcxb-dev.jsonl.xz

Run it in an environment that has Longline, lightgbm, scikit-learn and scipy.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.train.data import read
from bench.train.fit import examples_of, fit
from workers.extract.content import model

CREDIT = "Trained on WCXB, the Web Content Extraction Benchmark by Murrough Foley (CC BY 4.0)."

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path)
examples = examples_of(read(parser.parse_args().data))
np.savez_compressed(model.PATH, credit=CREDIT, **fit(examples))
print(f"Trained on {len(examples)} pages; wrote {model.PATH} ({model.PATH.stat().st_size:,} bytes)")
