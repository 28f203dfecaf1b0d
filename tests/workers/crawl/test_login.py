"""`login` signs in once for a job, and again when the session ends."""

import secrets

import pytest
from aiohttp import web

from tests.support.servers import until
from tests.support.site import html


def login(url, success, username="ann", password="hush-hush", fields=("#user", "#pass", "button")):
    typed = [
        {"type": "type", "selector": f, "text": text} for f, text in zip(fields, (username, password), strict=False)
    ]
    return {"url": url, "actions": [*typed, {"type": "click", "selector": fields[2]}], "success": success}


class Members:
    """A site that gives no sign when a session ends: odd pages show their public version, and even ones a 404."""

    def __init__(self, site, count):
        self.site, self.count, self.password, self.sessions, self.attempts = site, count, "hush-hush", set(), 0
        self.login = login(f"{site.url}/login", "#account")
        self.on_page = lambda number: None
        self.is_down = False
        site.fallback = self._answer

    async def _answer(self, request):
        if self.is_down:
            return html("Back soon")
        if request.path == "/login":
            return await self._sign_in(request)
        if request.path == "/":
            number, links = 1, [f"/p{number}" for number in range(self.count)]
        elif request.path.startswith("/p"):
            self.on_page(number := int(request.path[2:]))
            links = ["/"]
        else:
            return web.Response(status=404)
        if request.cookies.get("sid") in self.sessions:
            marker = "" if number % 5 == 0 else "<b id=account></b>"
            return html(request.path, *links, text=f"For members. {'Words of a page. ' * 130}") + marker
        return html(request.path, *links, text="For all. " * 250) if number % 2 else web.Response(status=404)

    async def _sign_in(self, request):
        if request.method == "POST":
            self.attempts += 1
            if (await request.post())["pass"] == self.password:
                self.sessions.add(session := secrets.token_hex())
                return web.Response(status=302, headers={"Location": "/", "Set-Cookie": f"sid={session}; HttpOnly"})
        return "<form method=post><input id=user><input id=pass name=pass type=password><button>Go</button></form>"

    def at_page(self, wanted, event):
        def once(number):
            if number == wanted:
                self.on_page = lambda number: None
                event()

        self.on_page = once


def assert_whole(job, count):
    assert (job["status"], job["counts"]["ok"], job["counts"]["failed"]) == ("completed", count, 0)
    assert all("For members" in result["markdown"] for result in job["results"] if result["outcome"] == "ok")


def test_a_session_that_ends_without_a_sign_is_renewed_once_for_all_workers(stack, site):
    members, site.latency = Members(site, 120), 0.03
    members.at_page(70, members.sessions.clear)
    job = stack.run("crawl", url=site.url, login=members.login, max_age=60)
    assert_whole(job, 121)
    assert members.attempts == job["summary"]["login"]["sign_ins"] == 2
    assert "hush" not in str(job)
    assert stack.run("scrape", urls=[f"{site.url}/p2"], max_age=60)["counts"]["ok"] == 0


def test_without_actions_it_notices_when_the_given_cookies_expire(embedded, site):
    members, check = Members(site, 30), {"url": site.url, "success": "#account"}
    members.sessions.add("first")
    members.at_page(15, members.sessions.clear)
    job = embedded.run("crawl", url=site.url, cookies={"sid": "first"}, login=check)
    assert (job["status"], job["stop_reason"]) == ("partial", "login_required")
    members.sessions.add("second")
    embedded.http.post(f"/v1/jobs/{job['id']}/resume", json={"cookies": {"sid": "second"}, "login": check})
    assert_whole(embedded.finish(job["id"]), 31)


def test_a_wrong_password_is_tried_once_and_a_resume_asks_for_the_login(embedded, site):
    members = Members(site, 3)
    job = embedded.run("scrape", urls=[f"{site.url}/p2"], login=login(f"{site.url}/login", "#account", password="no"))
    assert (job["status"], job["error"]["code"], members.attempts) == ("failed", "login_failed", 1)
    assert "password" in job["error"]["message"] and "/p2" not in site.fetched
    resume = f"/v1/jobs/{job['id']}/resume"
    assert "`login`" in embedded.http.post(resume, json={}).text
    embedded.http.post(resume, json={"login": members.login})
    assert_whole(embedded.finish(job["id"]), 1)


def test_a_password_that_changes_ends_the_job_as_partial(embedded, site):
    members = Members(site, 40)
    members.at_page(25, lambda: (members.sessions.clear(), setattr(members, "password", "new")))
    job = embedded.run("crawl", url=site.url, login=members.login)
    assert (job["status"], job["stop_reason"], members.attempts) == ("partial", "login_required", 2)
    renewed = login(f"{site.url}/login", "#account", password="new")
    embedded.http.post(f"/v1/jobs/{job['id']}/resume", json={"login": renewed})
    assert_whole(embedded.finish(job["id"]), 41)
    assert members.attempts == 3


def test_a_site_that_is_down_is_not_taken_for_a_wrong_password(embedded, site):
    members = Members(site, 40)
    members.at_page(25, lambda: setattr(members, "is_down", True))
    job_id = embedded.submit("crawl", url=site.url, login=members.login)
    until(lambda: embedded.job(job_id)["summary"].get("waiting", {}).get("reason") == "site_unavailable")
    members.is_down = False
    assert_whole(embedded.finish(job_id), 41)


def test_an_application_that_refuses_the_password_is_not_asked_again(embedded, site):
    site[
        "/login"
    ] = """<input id=user><input id=pass><button>Go</button><script>document.querySelector('button').onclick =
        () => fetch('/session', {method: 'POST'}).then(() => document.body.append('Wrong password'))</script>"""
    site.reply("/session", 401)
    job = embedded.run("scrape", urls=[site.url], login=login(f"{site.url}/login", "#account"))
    assert (job["error"]["code"], site.fetched.count("/session")) == ("login_failed", 1)


@pytest.mark.parametrize("start", ["/products/", "/admin/"])
def test_django(embedded, catalogue, start):
    form, success = {"/products/": ("/accounts/login/", "#account"), "/admin/": ("/admin/login/", "#user-tools")}[start]
    fields = ("#id_username", "#id_password", "[type=submit]")
    steps = login(catalogue.url + form, success, catalogue.username, catalogue.password, fields)
    urls = [catalogue.url + path for path in (start, *catalogue.products[:5])]
    job = embedded.run("scrape", urls=urls, login=steps)
    assert sorted(result["url"] for result in job["results"] if result["outcome"] == "ok") == sorted(urls)


def test_wordpress(embedded, wordpress):
    fields = ("#user_login", "#user_pass", "#wp-submit")
    steps = login(f"{wordpress.url}/wp-login.php", "#wpadminbar", wordpress.username, wordpress.password, fields)
    urls = [*list(wordpress.posts.values())[:3], f"{wordpress.url}/wp-admin/edit.php"]
    job = embedded.run("scrape", urls=urls, login=steps, formats=["raw_html"], respect_robots=False)
    assert ["wpadminbar" in (result["raw_html"] or "") for result in job["results"]] == [True] * 4
