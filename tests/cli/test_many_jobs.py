"""Listing, cancelling and deleting jobs by filters."""


def test_jobs_are_found_cancelled_and_deleted_by_filters(served, site):
    site.fan(3)
    crawl = ("crawl", site.url, "--delay", 30, "--detach", "--note")
    ids = [served(*crawl, note).stdout.strip() for note in ("batch one", "Batch two", "batch three", "kept")]
    assert "newest 1 of 3 jobs" in served("jobs", "--search", "BATCH", "-n", 1).stderr
    assert served.json("jobs", "--search", "batch", "--created-before", "2020-01-01") == {"jobs": [], "total": 0}
    assert "--created-after: write a date" in served("jobs", "--created-after", "1/2/27", code=2).stderr
    assert "Give either" in served("cancel", code=2).stderr
    served("delete", "--search", "", "--yes", code=2)  # As from a variable that was not set.

    assert served.json("cancel", ids[0], ids[1])["done"] == ids[:2]
    assert "Cancelled 1 job." in served("cancel", "--search", "batch").stderr
    assert "would delete 3 jobs" in served("delete", "--search", "batch", code=2).stderr
    assert "Deleted 3 jobs" in served("delete", "--search", "batch", "--created-after", "2020-01-01", "-y").stderr
    assert [job["id"] for job in served.json("jobs", "--search", site.url + "/")["jobs"]] == ids[3:]
    served("delete", ids[3])
