"""How often research puts the answering page among its top three sources, starting from a manual's front page.

The manuals are Debian's postgresql-doc-15, python3.11-doc and sqlite3-doc. Their links to other sites are pointed at
`localhost`, where they give 404, so that following one costs a page but reaches nothing outside.
"""

import argparse
import contextlib
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench import sites
from bench.harness import longline, rival, show
from common.words import keywords_of

MANUALS = sites.MANUALS | {"sqlite": Path("/usr/share/doc/sqlite3")}
BOUNDS = {"depth": 4, "max_pages": 24}
VARIANTS = {"Breadth first": {"order": "breadth"}, "Word matching": {"scorer": "words"}}
PEER_RANKINGS = ("Crawl4AI", "Crawl4AI, then BM25")


@contextlib.contextmanager
def serving_manuals(names):
    """The front page of each manual."""
    with contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        elsewhere = running.enter_context(sites.serving(sites.folder, folder)).replace("127.0.0.1", "localhost")
        for name in names:
            if not (MANUALS[name] / "index.html").is_file():
                sys.exit(f"The {name} manual is not in {MANUALS[name]}. See --help for its package.")
            for file in MANUALS[name].rglob("*.html"):
                html = re.sub(
                    rb"""(?i)(=\s*["']?)\s*(?:https?:)?//""", rb"\1%b/" % elsewhere.encode(), file.read_bytes()
                )
                copy = folder / name / file.relative_to(MANUALS[name])
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(re.sub(rb"\A<\?xml.*?\?>", b"", html))  # With it, Crawl4AI finds no links.
        yield {
            name: running.enter_context(sites.serving(sites.folder, folder / name)) + "/index.html" for name in names
        }


def ours(stack, question, options):
    """The sources, best first, and the seconds that they took."""
    start = time.perf_counter()
    job_id = stack.submit("research", query=question["question"], seeds=[question["seed"]], **BOUNDS, **options)
    job = stack.job(job_id, wait=120)
    seconds = time.perf_counter() - start
    assert job["summary"].get("scorer") == options.get("scorer", "local"), job
    return [result["url"] for result in stack.results(job_id, outcome="ok", max_chars=1)], seconds


def theirs(questions):
    given = [{"seed": q["seed"], "keywords": keywords_of(q["question"].casefold()), **BOUNDS} for q in questions]
    rankings, seconds = rival("crawl4ai_research", json.dumps(given))
    return [list(zip(urls, seconds, strict=True)) for urls in zip(*rankings, strict=True)]


def row(name, questions, runs):
    places = []
    for question, (urls, _) in zip(questions, runs, strict=True):
        places.append([n for n, url in enumerate(urls, start=1) if url.split("/", 3)[3] in question["answers"]])
    limits = (1, 3, BOUNDS["max_pages"])
    shares = [sum(bool(found) and found[0] <= most for found in places) / len(runs) for most in limits]
    times = [seconds for _, seconds in runs]
    return [name, len(runs), *(f"{share:.0%}" for share in shares), f"{median(times):.1f}", f"{max(times):.1f}"]


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["tune", "held_out"], default="held_out")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--others", type=int, default=7, metavar="N", help="ask the others every Nth of those")
    options = parser.parse_args(arguments)
    questions = json.loads(Path(__file__).with_name("questions.json").read_text())["questions"]
    questions = [question for question in questions if question["split"] == options.split][:: options.every]
    with serving_manuals({question["manual"] for question in questions}) as seeds:
        questions = [question | {"seed": seeds[question["manual"]]} for question in questions]
        sample = questions[:: options.others]
        with longline(LONGLINE_ALLOW_HOSTS="127.0.0.1,localhost") as stack:
            for _ in range(2 * stack.size):  # Each worker loads the model.
                ours(stack, sample[0] | {"question": "What is this manual about?"}, {})
            everything = [ours(stack, question, {}) for question in questions]
            runs = {"Longline": everything[:: options.others]}
            runs |= {
                name: [ours(stack, question, changes) for question in sample] for name, changes in VARIANTS.items()
            }
        runs |= zip(PEER_RANKINGS, theirs(sample), strict=True)
    header = ["", "Questions", "First", "In the top three", "Read", "Median seconds", "Slowest"]
    show(f"Research, `{options.split}` questions", header, [row("Longline", questions, everything)])
    show("Against others, on the same sample", header, [row(name, sample, runs[name]) for name in runs])


if __name__ == "__main__":
    main(sys.argv[1:])
