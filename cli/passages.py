"""Searching the pages that a job has read."""

from cli.client import Json, job_path
from cli.connect import connect
from cli.output.options import Output
from cli.output.terminal import one_line, say, show, show_json, write_text

_REPORT_SECONDS = 2


def search(job_id: str, query: str, limit: str | None, output: Output) -> None:
    path, asked = f"{job_path(job_id)}/search", {"query": query, "limit": limit, "wait": _REPORT_SECONDS}
    with connect() as client:
        found = client.get(path, **asked)
        total = found["total"]  # Fixed here, or the loop might never catch up with a running crawl.
        while found["indexed"] < total:
            if not output.quiet:
                say(f"Indexing the job for search: {found['indexed']:,} of {total:,} results")
            found = client.get(path, **asked)
    _show(found["passages"], output)


def _show(passages: list[Json], output: Output) -> None:
    if output.json:
        return show_json({"passages": passages})
    for rank, passage in enumerate(passages, 1):
        if output.jsonl:
            show_json(passage)
        else:
            show(f"{rank}. {one_line(passage['heading'] or passage['title'])}\n   {passage['url']}\n")
            write_text(f"{passage['text'].strip()}\n\n")
    if not passages:
        say("No passage matches.")
