"""Run every benchmark, or the ones named. Give them a machine that is doing nothing else."""

import argparse
import subprocess
import sys
from pathlib import Path

from bench.sites import MANUALS

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("names", nargs="*")
parser.add_argument("--data", type=Path, help="the folder of the labelled pages (see docs/content-model.md)")
options = parser.parse_args()

ARTICLES, WCXB = ((options.data or Path()) / f"{name}-dev.jsonl.xz" for name in ("articles", "wcxb"))
PLAIN = "render research service interfaces scale leaks faults outages hosts documents changes junk records schedules"
ARGUMENTS = {
    "crawl": ["--articles", ARTICLES] if options.data else [],
    **{name: [] for name in [*PLAIN.split(), "junk_growth"]},
    "declared": [ARTICLES, WCXB],
    "manuals": list(MANUALS.values()),
    "extraction": [ARTICLES, WCXB, "--cross-validate"],
}
names = options.names or list(ARGUMENTS)
if unknown := set(names) - set(ARGUMENTS):
    parser.error(f"there is no {unknown.pop()}; choose from {', '.join(ARGUMENTS)}")
if {"extraction", "declared"}.intersection(names) and not options.data:
    parser.error("`extraction` and `declared` need --data")
failed = [
    name for name in names if subprocess.run([sys.executable, "-m", f"bench.{name}", *ARGUMENTS[name]]).returncode
]
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
