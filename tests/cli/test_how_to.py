"""The commands of docs/how-to, taken from the pages themselves."""

import json
import sqlite3
from contextlib import closing

import httpx
import pytest
from aiohttp import web

from tests.support.how_to import HOW_TO, HowTo
from tests.support.servers import until
from tests.support.site import Site, html
from tests.support.software.wordpress import POSTS
from tests.workers.crawl.test_login import login
from tests.workers.extract.records.pages import parse_csv


@pytest.fixture
def follow(serving, tmp_path):
    """Opens a page beside the shared server. Each keyword is a host under example.org, and gives its stand-in."""

    def open_page(page, replacements=None, **sites):
        hosts = {f"https://{name}.example.org": site.url for name, site in sites.items()}
        return HowTo(page, tmp_path, serving.env | {"LONGLINE_URL": serving.server.url}, hosts | (replacements or {}))

    return open_page


def saved_text(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*.md"))


def test_every_page_has_a_test():
    assert all(f"test_{page.stem.replace('-', '_')}" in globals() for page in HOW_TO.iterdir())


def test_docs_for_retrieval(follow, site, tmp_path):
    def stored():
        with closing(sqlite3.connect(tmp_path / "store.db")) as db:
            return " ".join(text for (text,) in db.execute("SELECT text FROM chunks"))

    site["/"] = html("Manual", "/logs", "/install", "/faxes")
    site["/logs"] = html("Logs", text="Rotate the logs weekly.")
    site["/install"] = html("Install", text="Unpack the archive.")
    site["/faxes"] = html("Faxes", text="Dial the number.")
    with follow("docs-for-retrieval.md", docs=site) as step:
        step()
        assert "Dial the number." in saved_text(tmp_path / "site")
        del site.pages["/faxes"]
        site["/logs"] = html("Logs", text="Rotate the logs daily.")
        step.again()
        kept = saved_text(tmp_path / "site")
        assert "daily" in kept and "weekly" not in kept and "Dial the number." not in kept
        step()
        assert "Rotate the logs daily." in step()
        step()
        assert "Unpack the archive." in stored()
        site["/install"] = html("Install", text="Run the installer.")
        step.run("longline schedules run $schedule; python refresh.py $schedule; longline schedules delete $schedule")
        assert "Run the installer." in stored() and "daily" in stored() and "Unpack" not in stored()


def test_behind_a_login(follow, wordpress, tmp_path):
    account = {"YOUR_NAME": wordpress.username, "YOUR_PASSWORD": wordpress.password}
    with httpx.Client(cookies={"wordpress_test_cookie": "1"}) as browser:
        browser.post(f"{wordpress.url}/wp-login.php", data={"log": wordpress.username, "pwd": wordpress.password})
        lines = [f"{c.domain}\tFALSE\t{c.path}\tFALSE\t0\t{c.name}\t{c.value}" for c in browser.cookies.jar if c.domain]
    (tmp_path / "cookies.txt").write_text("\n".join(lines))
    post = wordpress.add("Minutes", "<p>The board has resolved to dredge the inner basin.</p>", post_status="private")
    try:
        with follow("behind-a-login.md", account, blog=wordpress) as step:
            for way in ("form", "cookies"):
                step()
                assert "dredge the inner basin" in saved_text((tmp_path / "out").rename(tmp_path / way))
    finally:
        wordpress.delete(post)


def test_prices_to_csv(follow, catalogue, wordpress, tmp_path):
    form = ("#id_username", "#id_password", "[type=submit]")
    steps = login(f"{catalogue.url}/accounts/login/", "#account", catalogue.username, catalogue.password, form)
    (tmp_path / "login.json").write_text(json.dumps(steps))
    rows = catalogue.sql("SELECT name, price, id FROM shop_product")
    products = {(name, price, f"{catalogue.url}/products/{number}/") for name, price, number in rows}
    with follow("prices-to-csv.md", shop=catalogue, blog=wordpress) as step:
        tried = [json.loads(line) for line in step(extra="--login login.json").splitlines()]
        assert tried and {(record["name"], record["price"], record["link"]) for record in tried} < products
        step(extra="--login login.json")
        step()
    items = parse_csv((tmp_path / "items.csv").read_bytes())
    assert sorted((row["name"], float(row["price"]), row["link"]) for row in items) == sorted(products)
    posts = sorted(parse_csv((tmp_path / "posts.csv").read_bytes()), key=lambda row: row["published"])
    assert [(row["name"], row["url"]) for row in posts] == list(zip(POSTS, wordpress.posts.values(), strict=False))
    assert (posts[0]["published"], posts[0]["author"]) == ("2024-01-01T12:00:00+00:00", wordpress.username)


def test_watch_pages(follow, site):
    calls = []

    async def hook(request):
        calls.append(await request.json())
        return web.Response()

    def set_price(euros):
        site["/pricing"] = html("Pricing", text=f"The basic plan costs {euros} euros a month.")

    site["/hook"], site["/terms"] = hook, html("Terms")
    set_price(10)
    with follow("watch-pages.md", shop=site, app=site) as step:
        assert "# Terms" in step()
        set_price(12)
        assert "Terms" not in step.again()
        step()
        step.run("longline schedules run $schedule")
        set_price(15)
        step.run("longline schedules run $schedule")
        until(lambda: any(call["data"]["summary"]["changes"]["changed"] for call in calls))
        assert [call["type"] for call in calls] == ["job.changed"] * 2
        assert "+The basic plan costs 15 euros" in step.run(f"longline results {calls[-1]['job_id']}")
        assert step().count("completed") == 3
        step.run("longline schedules delete $schedule")


def test_broken_links(follow, site, tmp_path):
    with Site() as other, follow("broken-links.md", www=site) as step:
        other["/"] = html("Partner", "/not-ours")
        site["/"] = html("Front", "/about", "/old-prices", other.url)
        site["/about"] = html("About", "/old-prices", f"{other.url}/gone")
        assert f"{site.url}/old-prices\thttp_404" in step()
        step()
        found = {row["url"]: row for row in map(json.loads, (tmp_path / "broken.jsonl").read_text().splitlines())}
        assert found.keys() == {f"{site.url}/old-prices", f"{other.url}/gone"}
        assert [found[f"{site.url}/old-prices"]] == list(map(json.loads, step.shown("json")))


def test_poll_from_python(follow, site):
    site.fan(3)
    site["/p0"] = html("First", "/missing")
    with follow("poll-from-python.md", docs=site) as step:
        urls = [line.split()[0] for line in step().splitlines()[:-1]]
    assert sorted(urls) == [site.url + path for path in ("/", "/missing", "/p0", "/p1", "/p2")]


def test_run_for_a_team(longline, site):
    def serve():
        addresses["https://longline.example.org"] = longline.serve("--workers", 1).url

    site.fan(2)
    addresses = {"https://wiki.example.org": site.url, "wiki.example.org": site.host}
    with HowTo("run-for-a-team.md", longline.folder, longline.env, addresses, serve) as step:
        step()
        step()
        assert "completed" in step()
        assert len(list((longline.folder / "wiki").rglob("*.md"))) == 3
        printed = step()
        assert site.url in printed and 'longline_jobs{status="completed"} 1' in printed
        assert not step.run("LONGLINE_API_KEY=$(longline keys create bob) longline jobs")
