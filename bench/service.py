"""The service under use: latency, fairness, cancel, start-up and idleness."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from bench import sites
from bench.harness import BACKENDS, longline, percentile, show
from tests.support.servers import until
from tests.support.site import Site
from tests.support.stack import LONGLINE, clean_env


def scrape(stack, url):
    start = time.perf_counter()
    assert stack.http.post("/v1/scrape?wait=60", json={"urls": [url]}).json()["status"] == "completed"
    return 1_000 * (time.perf_counter() - start)


def scrapes(stack, url, count=100):
    """Milliseconds for each, with uneven pauses so that they do not fall in step with any polling."""
    return [time.sleep(number % 7 / 300) or scrape(stack, f"{url}/{number + 1}") for number in range(count)]


def idle(stack):
    def used():
        return sum(sum(process.cpu_times()[:2]) for process in stack.processes())

    time.sleep(5)
    before = used()
    time.sleep(20)
    return f"{(used() - before) / 20:.1%} of a core"


def beside_crawls(stack, urls):
    crawls = [stack.submit("crawl", url=urls[number % len(urls)], max_pages=1_000_000) for number in range(20)]
    time.sleep(4)
    times = scrapes(stack, urls[0])
    assert {stack.job(job_id)["status"] for job_id in crawls} == {"running"}
    for job_id in crawls:
        stack.http.post(f"/v1/jobs/{job_id}/cancel")
    return f"median {median(times):.0f} ms, 95% within {percentile(times, 0.95):.0f} ms"


def stopping(stack, how):
    with Site() as site:
        site.fan(5_000)
        site.latency = 0.05
        job_id = stack.submit("crawl", url=site.url, max_pages=5_000, timeout=2 if how == "deadline" else 60)
        until(lambda: site.hits, pause=0.001)
        time.sleep(2)
        moment = time.time()
        if how == "cancel":
            stack.http.post(f"/v1/jobs/{job_id}/cancel")
        time.sleep(3)
        return f"{max(0, site.hits[-1].at - moment):.2f} s"


def burst(stack, url):
    start = time.perf_counter()
    jobs = [stack.submit("crawl", url=url, max_pages=50) for _ in range(200)]
    whole = sum(stack.job(job_id, wait=140)["counts"]["ok"] == 50 for job_id in jobs)
    return f"{whole} finished in {time.perf_counter() - start:.1f} s"


def command(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            subprocess.run([LONGLINE, *arguments], env=clean_env(Path(folder)), check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return f"{median(times[1:]):.2f} s ({times[0]:.2f} s the first time)"


def beside_server(stack, url):
    """`scrape` and `status` against a running server: the time taken, and the command's own CPU time."""
    job_id, figures = stack.run("scrape", urls=[url])["id"], []
    for arguments in (["scrape", url], ["status", job_id]):
        times = []
        for _ in range(11):
            start, cpu = time.perf_counter(), sum(os.times()[2:4])
            env = stack.env | {"LONGLINE_URL": stack.url}
            subprocess.run([LONGLINE, *arguments], env=env, check=True, capture_output=True)
            times.append((time.perf_counter() - start, sum(os.times()[2:4]) - cpu))
        figures.append("{:.2f} s ({:.2f} s of CPU)".format(*map(median, zip(*times, strict=True))))
    return "; ".join(figures)


def large_submission(stack, url, count=100_000):
    """How long a list of URLs takes to submit, and the longest that another caller's read and write take meanwhile."""
    body = json.dumps({"urls": [f"{url}/{number}" for number in range(count)]})
    other = f"/v1/jobs/{stack.run('scrape', urls=[url])['id']}"
    reads, writes = [], []
    with ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        submission = pool.submit(lambda: (stack.http.post("/v1/scrape", content=body), time.perf_counter() - start))
        while not submission.done():
            reads.append(stack.http.get(other).raise_for_status().elapsed.total_seconds())
            writes.append(stack.http.post("/v1/scrape", json={"urls": [url]}).elapsed.total_seconds())
            time.sleep(0.05)
    reply, seconds = submission.result()
    stack.http.post(f"/v1/jobs/{reply.raise_for_status().json()['id']}/cancel")
    return f"{seconds:.1f} s; reads within {1_000 * max(reads):.0f} ms, submits within {1_000 * max(writes):.0f} ms"


def main(arguments=()):
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    rows = {}
    with contextlib.ExitStack() as running:
        urls = [running.enter_context(sites.serving(sites.generated, 1_000_000)) for _ in range(5)]
        measures = {
            "An idle stack": idle,
            "Scrape, submit to result, warm": lambda stack: f"median {median(scrapes(stack, urls[0])):.0f} ms",
            "The same beside 20 crawls of its host": lambda stack: beside_crawls(stack, urls[:1]),
            "The same beside 20 crawls of 5 hosts": lambda stack: beside_crawls(stack, urls),
            "Cancel to the last request": lambda stack: stopping(stack, "cancel"),
            "Deadline to the last request": lambda stack: stopping(stack, "deadline"),
            "`longline scrape URL`; `status`, beside a server": lambda stack: beside_server(stack, urls[0]),
            "Submitting 100,000 URLs, and other requests meanwhile": lambda stack: large_submission(stack, urls[0]),
            "200 crawls of 50 pages at once": lambda stack: burst(stack, urls[0]),
        }
        for backend in BACKENDS:
            with longline(backend) as stack:
                for name, measure in measures.items():
                    rows.setdefault(name, []).append(measure(stack))
                    print(backend, name, rows[name][-1], sep=": ", file=sys.stderr)
        rows["`longline scrape URL` with nothing running"] = [command("scrape", urls[0]), ""]
        rows["`longline --help`"] = [command("--help"), ""]
    show("Service", ["", *BACKENDS], [[name, *values] for name, values in rows.items()])


if __name__ == "__main__":
    main(sys.argv[1:])
