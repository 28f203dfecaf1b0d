"""The job commands, against a `serve` that they find through the data folder."""

import asyncio
import json
import re
import zipfile

import httpx

from cli import passages
from cli.output import report
from tests.cli.flower import check_flower
from tests.doubles import Item
from tests.support import outages
from tests.support.servers import until
from tests.support.site import html


def test_page_text_cannot_drive_the_terminal(served, site):
    site.reply("/a", body="Plain \x1b[31m\x9b2J [bold]text[/bold]\n" + "x" * 100, content_type="text/plain")
    done = served("scrape", f"{site.url}/a?token=hush", "--max-chars", 50, env={"HTTP_PROXY": site.url})
    assert "[bold]text[/bold]" in done.stdout and not re.search("[\x1b\x9b]", done.stdout)
    assert "--offset 50" in done.stderr and "token=***" in done.stderr and "hush" not in done.stderr
    assert len(site.fetched) == 1


def test_a_list_on_standard_input_with_headers(served, site):
    site.fan(2)
    listed = f"\ufeffname,url\r\nA,{site.url}/p0\r\nB,{site.url}/p1\r\nC,{site.url}/lost\r\n"
    found = served.json("scrape", "-H", "X-Who: me: too", "--cookie", "a=1; b=2=3", input=listed)
    assert sorted(result["outcome"] for result in found["results"]) == ["failed", "ok", "ok"]
    assert site.page_hits[0].headers["X-Who"] == "me: too" and "a=1" in site.page_hits[0].headers["Cookie"]
    assert "http_404" in served("results", found["job"]["id"], "--outcome", "failed").stdout


def test_a_pasted_cookie_header_and_a_dash_for_standard_output(served, site):
    site["/"] = html("Front")
    assert "# Front" in served("scrape", site.url, "--cookie", "Cookie: a=1", "-o", "-").stdout
    assert site.page_hits[0].headers["Cookie"] == "a=1"


def test_a_job_from_partial_to_deleted(served, site, tmp_path):
    site.fan(5)
    site["/p0"] = html("Zebras", text="Zebras graze on the savanna.")
    stderr = served("crawl", site.url, "--max-pages", 2).stderr
    assert "stopped at --max-pages 2" in stderr
    job_id = re.search(r"longline resume (\w+) --max-pages 12", stderr)[1]
    assert "higher --max-pages" in served("resume", job_id, code=5).stderr
    assert len(served("resume", job_id, "--max-pages", 9, "--jsonl").stdout.splitlines()) == 6
    assert re.search(rf"{job_id} +crawl +completed +6", served("jobs").stdout)
    assert f"{site.url}/p0" in served("docs", "savanna", "--job", job_id).stdout
    served("export", job_id, "-o", tmp_path / "site.zip")
    assert len([name for name in zipfile.ZipFile(tmp_path / "site.zip").namelist() if name.endswith(".md")]) == 6
    served("delete", job_id)
    served("status", job_id, code=3)


def test_status_says_why_a_crawl_is_short_and_what_changed(served, site):
    site.fan(4)
    del site.pages["/p1"]
    first = served.json("crawl", site.url, "--exclude", "/p2")["job"]["id"]
    told = served("status", first).stdout
    assert f"1 link matching --exclude, such as {site.url}/p2" in told and f"1 http_404, such as: {site.url}/p1" in told
    site["/p0"] = html("/p0", "/", text="This sentence has taken the place of the first one.")
    again = served("crawl", site.url, "--since", first, "--changes-only")
    assert f"Since {first}: 1 new, 1 changed, 0 removed, 2 same." in again.stderr and "+This sentence" in again.stdout


def test_a_copy_that_was_written_before_its_original_is_not_left_behind(served, site, tmp_path):
    async def original(_):
        await asyncio.to_thread(until, lambda: list(out.rglob("a-copy.md")))
        return html("A", "/")

    out = tmp_path / "out"
    site.pages |= {"/": html("Front", "/a", "/a-copy", "/b"), "/a": original, "/a-copy": html("A", "/")}
    site["/b"] = html("B", "/a-copy")
    done = served("crawl", site.url, "-o", out, "--json")
    assert sorted(path.name for path in out.rglob("*.md")) == ["a.md", "b.md", "index.md"]
    assert "](a.md)" in next(out.rglob("b.md")).read_text() and "Wrote 3 pages" in done.stderr
    assert sorted(result["outcome"] for result in json.loads(done.stdout)["results"]) == ["ok"] * 3 + ["skipped"]


def test_a_filter_does_not_make_a_folder_lose_a_page_that_failed(served, site, tmp_path):
    site.fan(2)
    served("crawl", site.url, "--since", "last", "-o", tmp_path)
    site.reply("/p1", 400)
    job = served.json("crawl", site.url, "--since", "last")["job"]
    assert (job["status"], job["counts"]["failed"]) == ("completed", 1)
    served("results", job["id"], "--outcome", "ok", "-o", tmp_path)
    assert sorted(path.name for path in tmp_path.rglob("*.md")) == ["index.md", "p0.md", "p1.md"]


def test_a_search_of_a_job_waits_for_the_whole_index(served, site, monkeypatch):
    site.fan(2)
    site["/p1"] = html("Zebras", text="Zebras graze on the savanna.")
    job_id = served.json("crawl", site.url)["job"]["id"]
    monkeypatch.setattr(passages, "_REPORT_SECONDS", 0)  # So the first reply comes before any of the index.
    done = served("docs", "savanna", "--job", job_id)
    assert f"{site.url}/p1" in done.stdout and "0 of 3" in done.stderr


def test_a_crawl_of_one_page_says_what_to_try(served, site):
    site["/"] = html("Alone")
    stderr = served("crawl", site.url).stderr
    assert "add --render always" in stderr


def test_a_resumed_jobs_time_leaves_out_the_pause():
    job = {"id": "j", "kind": "crawl", "status": "completed", "summary": {"paused_seconds": 3_590}}
    job |= {"started_at": "2027-01-01T10:00:00Z", "finished_at": "2027-01-01T11:00:00Z"}
    assert "in 10.0 s" in report.headline(job | {"counts": {"ok": 1, "failed": 0, "skipped": 0, "queued": 0}})


def test_the_webhook_secret_is_the_one_that_the_api_gives(served):
    secret = httpx.get(f"{served.server.url}/v1/webhook-secret", trust_env=False).json()["secret"]
    assert served("webhook-secret").stdout == f"{secret}\n"


def test_detach_shows_a_hosts_wait_and_cancels(served, site):
    site.reply("/", 429, retry_after="100")
    job_id = served("crawl", site.url, "--detach").stdout.strip()
    until(lambda: "which has asked for a pause" in served("status", job_id).stdout)
    assert served.json("cancel", job_id)["status"] == "cancelled"


def test_a_crawl_that_its_site_cut_short_says_so_and_is_an_upstream_error(served, site):
    async def last_good_page(_):
        site.stand_in = outages.FAULTS["502"]
        return html("Front", "/a", "/b", "/c")

    site["/"] = last_good_page
    done = served("crawl", site.url, "--outage-timeout", 0, code=4)
    assert "Front" in done.stdout and "is down" in done.stderr and "To go on: longline resume" in done.stderr


def test_a_dead_start_url_is_an_upstream_error(served, site):
    assert json.loads((done := served("map", site.url, "--json", code=4)).stdout)["job"]["status"] == "failed"
    assert "404" in done.stderr


def test_a_closed_pipe_is_quiet_and_ends_the_job(served, site):
    site.fan(500)
    site.latency = 0.1
    process = served.start("crawl", site.url, "--concurrency", 1, "--quiet")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, "")
    assert httpx.get(f"{served.server.url}/v1/jobs", trust_env=False).json()["jobs"][0]["status"] == "cancelled"


def test_several_questions_give_an_array_in_their_order(served, site):
    site["/"] = html("Animals", text="Zebras graze. Otters swim.")
    found = served.json("research", "zebras", "otters", "--seed", site.url, "--scorer", "words")
    assert [(one["job"]["request"]["query"], len(one["results"])) for one in found] == [("zebras", 1), ("otters", 1)]


def test_lookups_show_hits_and_a_failed_provider(served, doubles):
    doubles.reset()
    doubles.give([Item("https://example.org/a?api_key=hush", "A title", "A snippet")])
    doubles["kagi"].fail("rate_limit", times=100)
    done = served("search", "q", "--backends", "brave,kagi", "--search-timeout", 5)
    assert "A snippet" in done.stdout and "hush" not in done.stdout and "Provider kagi" in done.stderr
    doubles.reset()
    assert served("code", "gather").stdout.startswith("1. ")
    assert served("docs", "flask", "--resolve").stdout.startswith("1. ")


def test_doctor_checks_parts_and_services(served, doubles):
    doubles.reset()
    checks = {check["name"]: check["status"] for check in served.json("doctor")["checks"]}
    assert {"database", "browser", "server", "brave"} <= checks.keys() and set(checks.values()) == {"ok"}
    assert re.search("failed +brave", served("doctor", code=4, env={"BRAVE_API_KEY": "wrong"}).stdout)


def test_flower_on_files(served, site):
    password = (served.data / "flower-password").read_text().strip()
    with httpx.Client(base_url=served.server.url, trust_env=False) as api:
        check_flower(served.server.flower, password, api, site)
    assert password not in served.server.log.read_text()
