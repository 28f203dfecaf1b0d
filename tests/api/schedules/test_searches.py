"""What changes between the runs of a scheduled search."""

from tests.doubles.double import Item
from tests.support.jobs import Receiver
from tests.support.schedules import create, run_now
from tests.support.servers import until


def test_hits_are_new_or_gone_and_a_failed_run_loses_nothing(stack, site, outside):
    def run(*urls):
        outside["duckduckgo"].hits = [Item(f"https://{url}") for url in urls]
        job = run_now(stack, schedule_id)
        return job["status"], {hit["url"].removeprefix("https://"): hit["change"] for hit in job["results"]}

    receiver = Receiver(site)
    webhook = {"url": receiver.url, "events": ["changed"]}
    request = {"query": "tides", "backends": ["duckduckgo"], "changes_only": True, "webhook": webhook}
    schedule_id = create(stack, "search", request, keep_runs=2)
    assert run("a.example/x", "b.example/") == ("completed", {"a.example/x": "new", "b.example/": "new"})
    assert run("b.example/", "www.a.example/x/?utm_source=feed") == ("completed", {})
    outside["duckduckgo"].fail("rate_limit")
    assert run() == ("failed", {})
    outside.reset()
    assert run("b.example/", "c.example/") == (
        "completed",
        {"c.example/": "new", "www.a.example/x/?utm_source=feed": "removed"},
    )
    until(lambda: len(receiver.got) == 3)
    assert sorted(receiver.types) == ["job.changed", "job.changed", "job.finished"]  # The last is the failure's.


def test_a_single_search_is_compared_with_the_last(embedded, outside):
    request = {"query": "a single search", "backends": ["duckduckgo"]}
    outside["duckduckgo"].hits = [Item("https://a.example/"), Item("https://b.example/")]
    first = embedded.run("search", **request)
    outside["duckduckgo"].hits = [Item("https://b.example/")]
    summary = embedded.run("search", **request, since="last")["summary"]
    assert (summary["since"], summary["changes"]) == (first["id"], {"new": 0, "changed": 0, "same": 1, "removed": 1})
    assert "duckduckgo" in summary["providers"]
