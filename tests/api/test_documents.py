"""Documents through the whole service."""

import json

import pytest

from common import limits
from models.store.callers import uploads
from tests.support.documents import make_docx, make_pdf, make_xlsx
from tests.support.site import html

PDF = make_pdf(*([("B", 16, 72, 720, f"Part {name}"), ("R", 10, 72, 690, "High water at noon.")] for name in "AB"))
OCTETS = "application/octet-stream"


def upload(stack, name, body):
    reply = stack.http.post("/v1/uploads", params={"name": name}, content=body)
    assert reply.status_code == 201, reply.text
    return reply.json()["url"]


def test_a_crawl_reads_attachments_and_follows_their_links(stack, site):
    site["/"] = html("Front", "/tides.pdf", "/get?id=1", "/fees.csv", "/broken.docx")
    site.reply("/tides.pdf", body=PDF, content_type=OCTETS)
    site.reply("/get?id=1", body=make_docx("Minutes", links=[("Fees", "/fees.xlsx")]), content_type=OCTETS)
    site.reply("/fees.xlsx", body=make_xlsx(Fees=[["Boat", "Fee"], ["Tern", 120]]), content_type=OCTETS)
    site.reply("/fees.csv", body="Boat;Fee\nPuffin;150", content_type=OCTETS)
    site.reply("/broken.docx", body=make_docx("Cut")[:-50], content_type=OCTETS)
    job = stack.run("crawl", url=site.url)
    found = {result["url"].removeprefix(site.url): result for result in job["results"]}
    assert found["/get?id=1"]["title"] == "Minutes"
    assert "| Tern | 120 |" in found["/fees.xlsx"]["markdown"] and "| Puffin | 150 |" in found["/fees.csv"]["markdown"]
    assert found["/broken.docx"]["error"]["code"] == "bad_document"

    export = stack.http.get(f"/v1/jobs/{job['id']}/export", params={"format": "chunks"})
    chunks = [json.loads(line) for line in export.text.splitlines()]
    assert [(chunk["headings"], chunk["page"]) for chunk in chunks if "page" in chunk] == [
        (["Part A"], 1),
        (["Part B"], 2),
    ]


def test_uploads_are_scraped_like_pages(stack):
    urls = [upload(stack, "../Tide tables #1.pdf", PDF), upload(stack, "fees.csv", b"Boat,Fee\nTern,120")]
    assert urls[0].endswith("/Tide%20tables%20%231.pdf") and urls[0] == upload(stack, "Tide tables #1.pdf", PDF)
    results = stack.run("scrape", urls=urls, render="always")["results"]
    texts = {result["url"]: result["markdown"] for result in results}
    assert texts[urls[0]].startswith("# Part A") and texts[urls[1]].endswith("| Tern | 120 |")


def test_an_upload_expires(stack, monkeypatch):
    url = upload(stack, "old.txt", b"Read me soon.")
    monkeypatch.setattr(limits, "UPLOAD_SECONDS", -1)
    with stack.db.transaction() as conn:
        uploads.expire(conn)
    assert stack.run("scrape", urls=[url])["results"][0]["error"]["code"] == "upload_expired"


def test_an_uploaded_shell_is_not_rendered(embedded):
    url = upload(embedded, "app.html", b'<!doctype html><div id="root"></div><script src="/app.js"></script>')
    assert embedded.run("scrape", urls=[url])["results"][0]["error"]["code"] == "needs_browser"


@pytest.mark.parametrize("form", ["{}", "file://{}"])
def test_no_request_names_a_file_on_the_server(embedded, tmp_path, form):
    (tmp_path / "own.pdf").write_bytes(PDF)
    assert embedded.http.post("/v1/scrape", json={"urls": [form.format(tmp_path / "own.pdf")]}).status_code == 422
