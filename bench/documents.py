"""Time each kind of document at a usual size and at ten times that, alone and through a running service.

    python -m bench.documents [--no-service]

"Growth" is the larger document's time over the smaller one's: 10 is linear.
"""

import argparse
import random
import time
from collections.abc import Callable

from bench.harness import longline, show
from models.requests.pages import ReadOptions
from tests.support import documents
from tests.support.site import Site
from workers.document import Document
from workers.extract import extract

_RANDOM = random.Random(1)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlcumw", k=_RANDOM.randint(2, 9))) for _ in range(2_000)]


def sentence(words: int = 14) -> str:
    return " ".join(_RANDOM.choices(_WORDS, k=words))


def rows(count: int) -> list[list[str | int]]:
    return [[sentence(2), *(_RANDOM.randrange(10_000) for _ in range(9))] for _ in range(count)]


def pdf(pages: int) -> bytes:
    return documents.make_pdf(*([("R", 10, 72, 740 - 14 * n, sentence()) for n in range(48)] for _ in range(pages)))


# By name: the usual size, its unit, the media type, and what makes a document of a size.
KINDS: dict[str, tuple[int, str, str, Callable[[int], bytes]]] = {
    "PDF": (30, "pages", "", pdf),
    "Word": (500, "paragraphs", "", lambda size: documents.make_docx("T", *(sentence(60) for _ in range(size)))),
    "PowerPoint": (30, "slides", "", lambda size: documents.make_pptx(*(sentence(40) for _ in range(size)))),
    "Excel": (2_000, "rows", "", lambda size: documents.make_xlsx(Sheet=rows(size))),
    "Excel, large": (20_000, "rows", "", lambda size: documents.make_xlsx(Sheet=rows(size))),
    "CSV": (5_000, "rows", "text/csv", lambda size: "\n".join(",".join(map(str, row)) for row in rows(size)).encode()),
    "EPUB": (20, "chapters", "", lambda size: documents.make_epub("T", *[f"<p>{sentence(80)}</p>" * 50] * size)),
}


def cpu_seconds(body: bytes, content_type: str, output: str) -> float:
    start = time.process_time()
    extract(Document("https://site.example/a", body, content_type=content_type), ReadOptions(formats=[output]))
    return time.process_time() - start


def alone() -> None:
    table = []
    for name, (size, unit, content_type, make) in KINDS.items():
        bodies = make(size), make(10 * size)
        for output in ("markdown", "text"):
            cpu_seconds(make(2), content_type, output)  # Loads the libraries.
            usual, large = (cpu_seconds(body, content_type, output) for body in bodies)
            times = [f"{1000 * usual:,.0f}", f"{1000 * large:,.0f}", f"{large / usual:.1f}"]
            table.append([name, f"{size:,} {unit}", output, *times])
    show("Extraction, ms of CPU", ["Document", "Usual size", "Format", "Usual", "Ten times", "Growth"], table)


def served() -> None:
    """A short PDF must not wait for a long one."""
    with Site() as site, longline() as stack:
        site.reply("/short.pdf", body=pdf(1), content_type="application/pdf")
        site.reply("/long.pdf", body=pdf(2_500), content_type="application/pdf")

        def scrape_short() -> float:
            start = time.monotonic()
            assert stack.run("scrape", urls=[f"{site.url}/short.pdf"])["counts"]["ok"] == 1
            return time.monotonic() - start

        times = {"One page, a worker's first document": scrape_short()}
        times["One page, the best of six more"] = min(scrape_short() for _ in range(6))
        start, long_job = time.monotonic(), stack.submit("scrape", urls=[f"{site.url}/long.pdf"])
        time.sleep(0.5)
        times["One page beside the long PDF, the worst of six"] = max(scrape_short() for _ in range(6))
        assert stack.finish(long_job)["counts"]["ok"] == 1
        times["2,500 pages"] = time.monotonic() - start
    table = [[name, f"{1000 * seconds:,.0f}"] for name, seconds in times.items()]
    show("A scrape of a PDF, ms from submit to result", ["PDF", "Time"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--no-service", action="store_true")
    no_service = parser.parse_args().no_service
    alone()
    if not no_service:
        served()
