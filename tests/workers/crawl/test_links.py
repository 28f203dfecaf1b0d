"""What a crawl says about its links: where each came from, which are dead, and which it did not follow."""

import json

from common import limits
from tests.support.site import html
from tests.support.traps import a, page


def test_results_name_their_referrer_and_dead_links_are_exported(stack, site):
    site.pages |= {
        "/": html("Front", "/a", "/b", "/moved"),
        "/a": html("A", "/gone?utm_source=a"),
        "/b": html("B", "/gone"),
    }
    site.redirect("/moved", "/nowhere")
    site.reply("/sitemap.xml", body=f"<urlset><url><loc>{site.url}/old</loc></url></urlset>", content_type="text/xml")
    job = stack.run("crawl", url=site.url)
    referrers = {result["requested_url"].removeprefix(site.url): result["referrer"] for result in job["results"]}
    assert (referrers["/"], referrers["/a"], referrers["/old"]) == (None, f"{site.url}/", f"{site.url}/sitemap.xml")
    assert referrers["/gone"] in (f"{site.url}/a", f"{site.url}/b")

    export = stack.http.get(f"/v1/jobs/{job['id']}/export", params={"format": "broken-links"}).text.replace(
        site.url, ""
    )
    dead = {
        row["url"]: (row["error"]["code"], sorted(row["linked_from"])) for row in map(json.loads, export.splitlines())
    }
    assert dead == {
        "/gone": ("http_404", ["/a", "/b"]),
        "/moved": ("http_404", ["/"]),
        "/old": ("http_404", ["/sitemap.xml"]),
    }


def test_left_out_links_are_counted_once_by_rule_and_pattern(stack, site):
    unwanted = ["/tmp/1", "/tmp/2", "/docs/a.pdf", "/blog", "https://example.org/"]
    site.pages |= {path: html(path, "/docs/a", "/docs/b", *unwanted) for path in ("/", "/docs/a", "/docs/b")}
    patterns = {"include": ["/", "/docs/*", "/guide/*"], "exclude": ["/tmp/*", "*.pdf", "/über*"]}
    summary = stack.run("crawl", url=site.url, **patterns)["summary"]
    assert {(row["rule"], row["pattern"]): row["count"] for row in summary["left_out_counts"]} == {
        ("excluded", "/tmp/*"): 2,
        ("excluded", "*.pdf"): 1,
        ("not_included", None): 1,
        ("out_of_scope", None): 1,
    }
    assert summary["unmatched_patterns"] == {"include": ["/guide/*"], "exclude": ["/über*"]}


def test_left_out_links_past_the_samples_count_once_in_any_spelling(stack, site):
    unwanted = [f"/tmp/{number}" for number in range(30)]
    site.pages |= {
        "/": html("Front", "/a", *unwanted[:20]),
        "/a": html("A", *(f"{path}?utm_source=a" for path in unwanted[10:])),
    }
    summary = stack.run("crawl", url=site.url, exclude=["/tmp/*"])["summary"]
    assert summary["left_out_counts"] == [{"rule": "excluded", "pattern": "/tmp/*", "count": 30}]
    assert summary["left_out"] == {"excluded": [site.url + path for path in unwanted[:5]]}


def test_with_credentials_no_link_or_redirect_signs_out_or_deletes(stack, site):
    links = [a("/logout", "Bye"), a("/x/1", "Abmelden"), '<a href="/x/2" title="Delete">×</a>', a("/leave", "More")]
    site["/"] = page("Front", " ".join([*links, a("/how-to-delete-files", "How to delete files")]))
    site["/how-to-delete-files"] = page("Deleting", a("/x/1", "Other words"))
    site.redirect("/leave", "/session/sign_out")
    job = stack.run("crawl", url=site.url, cookies={"session": "1"})
    assert set(site.fetched) == {"/", "/how-to-delete-files", "/leave"}
    skipped = {r["requested_url"].removeprefix(site.url): r["error"]["code"] for r in job["results"] if r["error"]}
    assert skipped == dict.fromkeys(["/logout", "/x/1", "/x/2", "/leave"], "unsafe_link")

    assert stack.run("scrape", urls=[f"{site.url}/leave"], cookies={"session": "1"})["error"]["code"] == "unsafe_link"
    assert "/session/sign_out" not in site.fetched
    stack.run("crawl", url=site.url)
    assert "/logout" in site.fetched


def test_no_link_of_a_very_long_page_is_lost(embedded, site):
    site["/"] = page("Front", "".join(f"<a href=/{n}>.</a> " for n in range(60_000)))
    job = embedded.run("map", url=site.url, max_pages=1, sitemap="skip")
    assert job["counts"]["queued"] == 60_000


def test_a_page_past_the_limit_of_links_keeps_the_job_from_completing(embedded, site):
    # Without scripts, these are all one page.
    files = "".join(f"<a href=#/{n}></a>" for n in range(limits.LINKS_PER_PAGE + 1))
    site["/"] = page("Front", f"<p>An index.</p>{files}")
    job = embedded.run("map", url=site.url, sitemap="skip", render="never")
    assert (job["status"], job["stop_reason"]) == ("partial", "links")
