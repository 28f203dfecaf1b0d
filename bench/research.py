"""How often research puts the answering page among its top three sources, starting from a manual's front page.

    python bench/research.py                          # starts a Longline of its own
    python bench/research.py --url http://127.0.0.1:8737   # needs LONGLINE_ALLOW_HOSTS=127.0.0.1,localhost there
    python bench/research.py --peer-python bench/peers/.venv/bin/python   # also Crawl4AI's best-first crawl

The manuals are Debian's postgresql-doc-15 and python3.11-doc, served on loopback. Their links to other sites are
pointed at `localhost`, where they give 404, so that following one costs a page but reaches nothing outside.
"""

import argparse
import asyncio
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

MANUALS = {"postgresql": "/usr/share/doc/postgresql-doc-15/html", "python": "/usr/share/doc/python3.11/html"}
DEPTH, MAX_PAGES = 4, 24
VARIANTS: dict[str, dict[str, str]] = {"best": {}, "breadth": {"order": "breadth"}, "words": {"scorer": "words"}}

Question = dict[str, Any]
Run = tuple[list[str], float]  # The sources, best first, and the seconds that they took.


class Manual(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        path = Path(self.translate_path(self.path))
        if path.suffix != ".html" or not path.is_file():
            return super().do_GET()
        elsewhere = rb"\1http://localhost:%d/elsewhere/" % self.connection.getsockname()[1]
        body = re.sub(rb"""((?:href|src)=["'])(?:https?:)?//""", elsewhere, path.read_bytes())
        body = re.sub(rb"\A<\?xml.*?\?>", b"", body)  # With it, Crawl4AI's HTTP mode finds no links.
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serve_manual(folder: str) -> Iterator[str]:
    with Server(("127.0.0.1", 0), partial(Manual, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serve_longline() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        env = {name: value for name, value in os.environ.items() if not name.startswith("LONGLINE_")}
        env |= {"LONGLINE_DATA_DIR": folder, "XDG_CONFIG_HOME": folder, "LONGLINE_LOG_LEVEL": "WARNING"}
        env |= {"LONGLINE_ALLOW_HOSTS": "127.0.0.1,localhost", "LONGLINE_FLOWER_PORT": str(free_port())}
        command = [str(Path(sys.executable).with_name("longline")), "serve", "--port", str(port)]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        if httpx.get(f"http://127.0.0.1:{port}/readyz").is_success:
                            break
                    time.sleep(0.2)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def ask_longline(api: httpx.Client, question: Question, options: dict[str, str]) -> Run:
    request = {"query": question["question"], "seeds": [question["seed"]], "depth": DEPTH, "max_pages": MAX_PAGES}
    start = time.perf_counter()
    job = api.post("/v1/research", params={"wait": 120}, json=request | options).raise_for_status().json()
    seconds = time.perf_counter() - start
    if job["error"] or job["summary"].get("scorer") != options.get("scorer", "local"):
        sys.exit(f"The job did not run as asked: {job['error'] or job['summary']}")
    results = api.get(f"/v1/jobs/{job['id']}/results", params={"outcome": "ok", "max_chars": 1}).json()["results"]
    return [result["url"] for result in results], seconds


async def crawl4ai(questions: list[Question]) -> dict[str, list[Run]]:
    """Runs in the peer's environment. It scores only URLs, so its pages are also ranked by BM25 over their text."""
    import crawl4ai as peer
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
    from rank_bm25 import BM25Okapi
    from snowballstemmer import stemmer

    stem = stemmer("english").stemWord
    runs: dict[str, list[Run]] = {"crawl4ai": [], "crawl4ai+bm25": []}
    async with peer.AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(), verbose=False) as crawler:
        for question in questions:
            # A stem's last letter may be changed ("queri"), and the scorer looks for plain substrings.
            keywords = [os.path.commonprefix([word, stem(word)]) for word in question["keywords"]]  # noqa: RUF071
            scorer = peer.KeywordRelevanceScorer(keywords)
            strategy = peer.BestFirstCrawlingStrategy(DEPTH, url_scorer=scorer, max_pages=MAX_PAGES)
            config = peer.CrawlerRunConfig(deep_crawl_strategy=strategy, verbose=False, mean_delay=0, max_range=0)
            start = time.perf_counter()
            pages = [page for page in await crawler.arun(question["seed"], config=config) if page.success]
            seconds = time.perf_counter() - start
            texts = [re.findall(r"\w+", str(page.markdown).lower()) for page in pages]
            stems = {word: stem(word) for word in set().union(*texts)}
            by_text = BM25Okapi([[stems[word] for word in text] for text in texts])
            rankings = (
                [page.metadata["score"] for page in pages],
                by_text.get_scores([*map(stem, question["keywords"])]),
            )
            for name, scores in zip(runs, rankings, strict=True):
                ranked = sorted(zip(scores, pages, strict=True), key=lambda pair: -pair[0])
                runs[name].append(([page.url for _, page in ranked], seconds))
    return runs


def ask_peer(python: str, questions: list[Question]) -> dict[str, list[Run]]:
    from workers.research.scorers.words import FILLER, words_of

    given = [q | {"keywords": [word for word in words_of(q["question"]) if word not in FILLER]} for q in questions]
    with tempfile.TemporaryDirectory() as folder:
        (exchange := Path(folder, "exchange.json")).write_text(json.dumps(given))
        env = os.environ | {"CRAWL4_AI_BASE_DIRECTORY": folder, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        subprocess.run([python, __file__, "--as-peer", exchange], env=env, check=True, stdout=subprocess.DEVNULL)
        return dict(json.loads(exchange.read_text()))


def report(name: str, questions: list[Question], runs: list[Run], verbose: bool) -> None:
    rows = []
    for question, (urls, seconds) in zip(questions, runs, strict=True):
        found = [url.split("/", 3)[3] for url in urls]
        rank = next((place for place, path in enumerate(found, start=1) if path in question["answers"]), None)
        rows.append((question["split"], rank or MAX_PAGES + 1, seconds))
        if verbose and rows[-1][1] > 3:
            print(f"  rank {rank}: {question['question']} {found[:3]}")
    for split in sorted({row[0] for row in rows}):
        _, ranks, times = zip(*(row for row in rows if row[0] == split), strict=True)
        shares = "".join(f"{sum(rank <= most for rank in ranks) / len(ranks):7.0%}" for most in (1, 3, MAX_PAGES))
        print(
            f"{name:14}{split:9}{len(ranks):10}{shares}{statistics.median(times):9.1f} s{max(times):7.1f} s", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", help="a running Longline; LONGLINE_API_KEY is sent if it is set")
    parser.add_argument("--split", choices=["tune", "held_out"], help="only this half of the questions")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--peer-python", help="the Python of an environment that has crawl4ai")
    parser.add_argument("--verbose", action="store_true", help="list the questions that were missed")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if exchange := arguments.as_peer:
        exchange.write_text(json.dumps(asyncio.run(crawl4ai(json.loads(exchange.read_text())))))
        return

    questions = json.loads(Path(__file__).with_name("questions.json").read_text())["questions"]
    with ExitStack() as running:
        sites = {name: running.enter_context(serve_manual(folder)) for name, folder in MANUALS.items()}
        questions = [
            question | {"seed": sites[question["manual"]] + "index.html"}
            for question in questions
            if arguments.split in (None, question["split"])
        ][:: arguments.every]
        print(f"{'':23}{'questions':>10}{'top 1':>7}{'top 3':>7}{'read':>7}{'median':>11}{'slowest':>9}")
        if arguments.variants:
            key = os.environ.get("LONGLINE_API_KEY")
            url = arguments.url or running.enter_context(serve_longline())
            api = httpx.Client(base_url=url, timeout=200, headers={"Authorization": f"Bearer {key}"} if key else {})
            for _ in range(4):  # Warm the workers.
                ask_longline(api, questions[0] | {"question": "What is this manual about?"}, {})
            for name in arguments.variants:
                runs = [ask_longline(api, question, VARIANTS[name]) for question in questions]
                report(name, questions, runs, arguments.verbose)
        if arguments.peer_python:
            for name, runs in ask_peer(arguments.peer_python, questions).items():
                report(name, questions, runs, arguments.verbose)


if __name__ == "__main__":
    main()
