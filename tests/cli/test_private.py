"""Commands with nothing running."""

import json
import signal
import stat

import psutil
import pytest

from tests.cli.conftest import family, gone
from tests.doubles import Item
from tests.support.servers import until
from tests.support.site import html


def test_a_crawl_leaves_a_linked_tree_even_from_a_crowded_folder(longline, site):
    for name in ("models/__init__.py", "api/__init__.py", "workers/__init__.py", "celeryconfig.py"):
        (longline.folder / name).parent.mkdir(exist_ok=True)
        (longline.folder / name).write_text("raise SystemExit('the user’s own code ran')")
    site["/"] = html("Front", "/guide/a.html", "/lost")
    site["/guide/a.html"] = html("A", "/", "b.html")
    site["/guide/b.html"] = html("B")
    deep = longline.folder / ("long" * 30)  # Too long for a socket's path.
    env = {"LONGLINE_DATA_DIR": str(deep), "LONGLINE_BROKER_URL": "redis://127.0.0.1:1", "HTTP_PROXY": site.url}
    done = longline("crawl", site.url, "-o", "out", "--extractor", "full", env=env)

    (host,) = (longline.folder / "out").iterdir()
    assert "](guide/a.md)" in (host / "index.md").read_text()
    assert "](../index.md)" in (text := (host / "guide/a.md").read_text()) and "](b.md)" in text
    assert done.stdout == "" and "3 pages, 1 failed" in done.stderr and f"failed {site.url}/lost" in done.stderr
    assert not list((deep / "stacks").iterdir())


def test_only_the_named_host_is_trusted(longline, site):
    site.redirect("/", site.url.replace("127.0.0.1", "localhost") + "/inner")
    assert "LONGLINE_ALLOW_HOSTS" in longline("scrape", site.url, code=5).stderr
    assert site.fetched == ["/"]


def test_ctrl_c_keeps_the_pages_and_resume_fetches_only_the_rest(longline, site):
    site.fan(60)
    site.latency = 0.3
    process = longline.start("crawl", site.url, "-o", "out", "--jsonl", "--concurrency", 1)
    lines = [process.stdout.readline()]
    children = family(process, 3)
    (folder,) = (longline.data / "stacks").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not [c for child in children for c in child.net_connections() if c.status == psutil.CONN_LISTEN]
    process.send_signal(signal.SIGINT)
    lines += process.stdout.readlines()
    assert process.wait() == 6 and gone(children) and not folder.exists()
    assert len(list(longline.folder.glob("out/*/*.md"))) == len(lines) < 61

    site.latency, site.hits = 0, []
    advice = process.stderr.read().partition("To go on: longline ")[2].splitlines()[0].split()
    longline(*advice)
    assert len(list(longline.folder.glob("out/*/*.md"))) == 61
    assert not {site.url + path for path in site.fetched} & {json.loads(line)["url"] for line in lines}


@pytest.mark.parametrize("victim", ["command", "supervisor"])
def test_a_kill_leaves_no_process_and_an_interrupted_job(longline, site, victim):
    site.fan(200)
    site.latency = 0.3
    process = longline.start("crawl", site.url, "--jsonl", "--concurrency", 1)
    process.stdout.readline()
    children = family(process, 3)
    (process if victim == "command" else psutil.Process(process.pid).children()[0]).kill()
    until(lambda: gone(children))
    assert process.wait(30) == (-9 if victim == "command" else 5)
    (job,) = longline.json("jobs")["jobs"]
    assert (job["status"], job["stop_reason"]) == ("partial", "interrupted")


def test_a_local_env_file_gives_keys_and_nothing_else(longline, doubles, site):
    doubles.give([Item("https://example.org/a", "Found", "Text")])
    (longline.folder / ".env").write_text(f"BRAVE_API_KEY={doubles['brave'].key}\nLONGLINE_URL={site.url}\n")
    done = longline("search", "two", "words", "--backend", "brave", env={"BRAVE_API_KEY": ""})
    assert "1. Found" in done.stdout and doubles["brave"].calls[-1].query["q"] == "two words" and not site.hits


def test_what_needs_a_server_says_so(longline, capfd):
    longline = longline.inline(capfd)
    assert "longline serve" in longline("crawl", "example.org", "--detach", code=5).stderr
    assert "needs Redis" in longline("worker", code=5).stderr
    assert not longline.data.exists()


def test_a_rendered_page_and_its_picture_leave_no_browser(longline, site):
    children = []

    async def app(_):
        children.extend(psutil.Process(process.pid).children(recursive=True))
        return "<title>App</title><main></main><script>document.querySelector('main').append('By script')</script>"

    site["/"] = app
    process = longline.start("scrape", site.url, "--format", "markdown,screenshot", "-o", "out", "--page-timeout", 120)
    assert process.wait(170) == 0 and len(children) > 4, process.stderr.read()
    (page,) = longline.folder.glob("out/*/index.md")
    assert "By script" in page.read_text() and page.with_suffix(".md.png").read_bytes().startswith(b"\x89PNG")
    until(lambda: gone(children))
