import json

from tests.support.site import html
from tests.workers.extract.records.pages import linked, table


def product(number, price):
    return f'<li class=product><a href="/p{number}">Item {number}</a> <span class=price>{price}</span></li>'


def test_a_crawl_gives_records_fill_rates_and_a_row_for_each_thing(stack, site):
    site["/"] = html("All", "/cheap") + product(1, "$5") + product(2, "$1,020.00") + product(3, "ask")
    site["/cheap"] = html("Cheap") + product(1, "$5") + product(4, "$5")
    fields = {"price": ".price:number", "stock": ".stock"}
    job = stack.run("crawl", url=site.url, fields=fields, each="li.product", exclude=["/p*"])
    assert job["status"] == "completed" and job["results"][0]["markdown"] is None
    assert job["summary"]["records"] == {
        "count": 5,
        "pages": 2,
        "fields": {"price": {"filled": 4, "rate": 0.8}, "stock": {"filled": 0, "rate": 0}},
        "errors": {"bad_number": 1},
        "examples": {"bad_number": "'ask' holds no number"},
    }
    front, cheap = f"{site.url}/", f"{site.url}/cheap"
    assert [tuple(row.values()) for row in table(stack, job["id"])] == [
        (front, "5", ""),
        (front, "1020.0", ""),
        (cheap, "5", ""),
    ]
    assert len(table(stack, job["id"], repeats=True)) == 4
    path = f"/v1/jobs/{job['id']}"
    first = stack.http.get(f"{path}/records", params={"limit": 1}).json()
    assert first == {"columns": ["url", *fields], "rows": [{"url": front, "price": 5, "stock": None}], "more": True}
    lines = stack.http.get(f"{path}/export", params={"format": "records"}).text.splitlines()
    assert [json.loads(line)["price"] for line in lines] == [5, 1020, 5]


def test_text_stays_text_in_a_spreadsheet(embedded, site):
    texts = ["=1+1", "+49 30", "-x", "@SUM(A1)", "＝1", 'a, "b"; c', "Größe 日本", "😀" * 20_000]
    site["/"] = html("Texts") + "".join(f"<p class=t>{text}<i data-n=-5></i></p>" for text in texts)
    job = embedded.run("scrape", urls=[site.url], fields={"=text": ":scope", "url": "i@data-n:number"}, each=".t")
    rows = table(embedded, job["id"])
    assert list(rows[0]) == ["page_url", "'=text", "url"] and {row["url"] for row in rows} == {"-5"}
    *cells, long = [row["'=text"] for row in rows]
    assert cells == [f"'{text}" for text in texts[:5]] + texts[5:7]
    assert long.endswith("[cut]") and len(long.encode("utf-16-le")) <= 2 * 32_767


def test_each_post_has_one_row_although_listings_declare_it_too(embedded, site):
    def post(number, **more):
        return {"@type": "BlogPosting", "headline": f"Post {number}", **more}

    listed = [post(number, url=f"/{number}/", description="Short") for number in (1, 2, 3)]
    site["/"] = html("Blog", "/1/", "/2/", "/1/?print", "/tag", "/last") + linked({"@type": "Blog", "blogPost": listed})
    card = (
        "<p itemscope itemtype=https://schema.org/BlogPosting><a href=/{0}/><b itemprop=headline>Post {0}</b></a></p>"
    )
    site["/tag"] = html("Tag") + card.format(1) + card.format(3)
    site["/last"] = html("Oldest") + linked(post(2))
    site["/1/"] = html("Post 1") + linked(post(1, author="Ann", mainEntityOfPage={"@id": f"{site.url}/1/"}))
    site["/2/"] = html("Post 2") + linked(post(2, author="Bob"))
    rows = table(embedded, embedded.run("crawl", url=site.url, formats=["data"])["id"])
    assert sorted((row["url"].removeprefix(site.url), row["author"], row["description"]) for row in rows) == [
        ("/1/", "Ann", ""),
        ("/2/", "Bob", ""),
        ("/3/", "", "Short"),
    ]


def test_a_job_without_records_says_how_to_get_them(embedded, site):
    site["/"] = html("Plain")
    job = embedded.run("scrape", urls=[site.url])
    assert "records" not in job["summary"] and "records" not in job["results"][0]
    reply = embedded.http.get(f"/v1/jobs/{job['id']}/export", params={"format": "csv"})
    assert reply.status_code == 409 and "`fields`" in reply.json()["detail"]
