"""The API has a key that a worker lacks."""

from tests.support.servers import until


def test_a_kagi_scrape_fails_at_once_and_names_the_key(new_stack, outside):
    stack = new_stack(workers=0, KAGI_API_KEY=outside.keys["KAGI_API_KEY"])
    del stack.env["KAGI_API_KEY"]
    stack.start_worker()
    job_id = stack.submit("scrape", urls=["https://example.org/"], via="kagi", timeout=3_600)
    error = until(lambda: stack.job(job_id, wait=5)["error"])
    assert (stack.job(job_id)["status"], error["code"]) == ("failed", "missing_key")
    assert "KAGI_API_KEY" in error["message"] and outside["kagi"].calls == []
