"""Run every benchmark, or the ones named. Give them a machine that is doing nothing else."""

import argparse
import subprocess
import sys

from bench.sites import MANUALS

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("names", nargs="*")
parser.add_argument(
    "--data", nargs="+", default=[], help="the labelled pages for `extraction` (see docs/content-model.md)"
)
options = parser.parse_args()

ARGUMENTS = {
    **{
        name: []
        for name in ("crawl", "render", "research", "service", "interfaces", "scale", "leaks", "faults", "hosts")
    },
    "documents": [],
    "changes": [],
    "junk": [],
    "records": [],
    "declared": [options.data],
    "schedules": [],
    "manuals": list(MANUALS.values()),
    "extraction": [*options.data, "--cross-validate"],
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
