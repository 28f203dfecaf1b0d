"""A schedule keeps copies of a real WordPress fresh, with the script of a how-to, while both sides fail."""

import runpy
import sqlite3
from contextlib import chdir, closing
from unittest.mock import patch

from tests.support import schedules
from tests.support.how_to import saved_file
from tests.support.servers import until
from tests.support.software import WordPress
from tests.workers.crawl.changes.support import applied, chunks, pages_in, write_folder


def run_recipe(stack, schedule, folder):
    """The rows of its store afterwards."""
    (script := folder / "refresh.py").write_text(saved_file("docs-for-retrieval.md", "refresh.py"))
    with chdir(folder), patch("sys.argv", ["", schedule]), patch.dict("os.environ", LONGLINE_URL=stack.url):
        names = runpy.run_path(str(script))
    names["api"].close()
    names["db"].close()
    with closing(sqlite3.connect(folder / "store.db")) as db:
        return set(db.execute("SELECT id, url, text FROM chunks"))


def test_a_schedule_keeps_a_folder_and_a_store_equal_to_a_fresh_crawl(new_stack, tmp_path):
    stack, store = new_stack(workers=1), {}

    def follow(run, *, is_missed=False):
        applied(store, chunks(stack, run))
        if not is_missed:
            write_folder(stack, run, tmp_path / "kept")
            assert run_recipe(stack, schedule, tmp_path) == {(c["id"], c["url"], c["text"]) for c in store.values()}
        return run

    def start():
        """A run that is under way."""
        job_id = stack.http.post(f"/v1/schedules/{schedule}/run").raise_for_status().json()["id"]
        until(lambda: stack.job(job_id)["counts"]["ok"] >= 3, pause=0.01)
        return job_id

    with WordPress() as blog:
        request = {"url": blog.url, "changes_only": True, "outage_timeout": 0.5, "concurrency": 2}
        schedule, posts = schedules.create(stack, "crawl", request, keep_runs=2), list(blog.posts)
        follow(schedules.next_run(stack, schedule))

        blog.edit(posts[0], "<p>The tide tables for this year have been withdrawn.</p>")
        blog.delete(posts[1])
        job_id = start()
        blog.database.stop()
        broken = follow(stack.finish(job_id))
        assert (broken["status"], broken["stop_reason"]) == ("partial", "site_unavailable")
        blog.database.start()

        blog.move(posts[2], "bends-and-hitches")
        blog.edit(posts[3], post_title="Paper charts")
        blog.add("Weather", post_date="2024-02-20 12:00:00")
        job_id = start()
        stack.workers[0].kill()
        stack.workers[0].wait()
        stack.revive()
        with stack.db.transaction() as conn:  # Spares the wait for the dead worker's lease.
            conn.exec_driver_sql("UPDATE leases SET expires_at = 0")
        assert follow(stack.finish(job_id), is_missed=True)["status"] == "completed"

        blog.edit(posts[4], post_status="draft")
        last = follow(schedules.next_run(stack, schedule))
        assert last["summary"]["changes"]["removed"] and last["summary"]["changes"]["same"]
        assert chunks(stack, follow(schedules.next_run(stack, schedule))) == []
        fresh = stack.run("crawl", url=blog.url, concurrency=2)

    assert store == applied({}, chunks(stack, fresh))
    assert pages_in(tmp_path / "kept") == pages_in(write_folder(stack, fresh, tmp_path / "fresh"))
    assert {blog.posts[posts[0]], blog.posts[posts[2]]} <= {chunk["url"] for chunk in store.values()}
