"""How often research puts the answering page among its top three sources, starting from a site's front page.

bench/research_sites.py names the sites and the Debian packages that they need.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import median

from bench import research_sites
from bench.harness import longline, rival, show
from common.words import keywords_of

BOUNDS = {"depth": 4, "max_pages": 24}
VARIANTS = {"Breadth first": {"order": "breadth"}, "Word matching": {"scorer": "words"}}
PEER_RANKINGS = ("Crawl4AI", "Crawl4AI, then BM25")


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
        places.append([n for n, url in enumerate(urls, start=1) if url in question["answers"]])
    limits = (1, 3, BOUNDS["max_pages"])
    shares = [sum(bool(found) and found[0] <= most for found in places) / len(runs) for most in limits]
    times = [seconds for _, seconds in runs]
    return [name, len(runs), *(f"{share:.0%}" for share in shares), f"{median(times):.1f}", f"{max(times):.1f}"]


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["tune", "held_out"], default="held_out")
    parser.add_argument("--sites", nargs="+", choices=research_sites.FOLDERS, default=research_sites.FOLDERS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--others", type=int, default=7, metavar="N", help="ask the others every Nth; 0 for none")
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc"), help="where the packages' folders are")
    options = parser.parse_args(arguments)
    questions = json.loads(Path(__file__).with_name("questions.json").read_text())["questions"]
    questions = [q for q in questions if q["split"] == options.split and q["site"] in options.sites][:: options.every]
    names = list(dict.fromkeys(question["site"] for question in questions))
    header = ["", "Questions", "First", "In the top three", "Read", "Median seconds", "Slowest"]
    with research_sites.serving(names, options.docs) as sites:
        for question in questions:
            site = sites[question["site"]]
            question.update(seed=site.front_page, answers=[site.urls[name] for name in question["answers"]])
        with longline(LONGLINE_ALLOW_HOSTS="127.0.0.1,localhost") as stack:
            for _ in range(2 * stack.size):  # Each worker loads the model.
                ours(stack, questions[0] | {"question": "What is this site about?"}, {})
            everything = [ours(stack, question, {}) for question in questions]
            rows = [row("All", questions, everything)]
            for name in names:
                pairs = [pair for pair in zip(questions, everything, strict=True) if pair[0]["site"] == name]
                rows.append(row(name, *zip(*pairs, strict=True)))
            show(f"Research, `{options.split}` questions", header, rows)
            if not options.others:
                return
            sample, runs = questions[:: options.others], {"Longline": everything[:: options.others]}
            runs |= {name: [ours(stack, q, changes) for q in sample] for name, changes in VARIANTS.items()}
        runs |= zip(PEER_RANKINGS, theirs(sample), strict=True)
    show("Against others, on the same sample", header, [row(name, sample, runs[name]) for name in runs])


if __name__ == "__main__":
    main(sys.argv[1:])
