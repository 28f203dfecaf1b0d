"""A job's records: their CSV file, which the server writes, and the report's lines about them."""

from collections.abc import Iterator
from pathlib import Path

from cli.client import Client, Json, job_path
from cli.flags import in_flags
from cli.output.files import save
from cli.output.terminal import count, one_line, say


def save_csv(client: Client, job: Json, path: Path, quiet: bool) -> None:
    """A job that read no page leaves an earlier file as it is."""
    if not job["counts"]["ok"]:
        return
    save(path, client.stream(f"{job_path(job['id'])}/export", format="csv"))
    if not quiet:
        say(f"Wrote {path}")


def fill_rates(job: Json) -> Iterator[str]:
    if (records := job["summary"].get("records")) and records["count"]:
        rates = ", ".join(f"{one_line(name)} {_percent(field['rate'])}" for name, field in records["fields"].items())
        yield f"{count(records['count'], 'record')} on {count(records['pages'], 'page')}. Filled: {rates}."
    if tokens := job["summary"].get("tokens"):
        yield f"The model read {tokens['input']:,} tokens and wrote {tokens['output']:,}."


def problems(job: Json) -> Iterator[str]:
    """Why records or their values may be missing."""
    if not (records := job["summary"].get("records")):
        return
    request = job["request"]
    if request["each"] and not records["count"]:
        yield f"--each {one_line(request['each'])} matched nothing. If scripts write the page, add --render always"
    elif request["fields"]:
        for name in (name for name, field in records["fields"].items() if not field["filled"]):
            yield f"The field {one_line(name)} has no value in any record: check its selector."
    elif not records["count"] and request["formats"] == ["data"]:
        yield "No page declares a product, article, event, job posting or recipe. Choose the values with --field"
    for code, number in records["errors"].items():
        yield f"  {number:,} {code}, such as: {in_flags(one_line(records['examples'][code]))}"


def _percent(rate: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{rate:.0%}" if rate in (0, 1) else f"{min(max(rate, 0.01), 0.99):.0%}"
