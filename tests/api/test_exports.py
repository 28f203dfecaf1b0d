import io
import json
import posixpath
import subprocess
import zipfile

import httpx
import pytest
from markdown_it import MarkdownIt

from api.exports import FORMATS
from api.exports.archive import Zip
from api.exports.job import ExportedJob
from api.service import Service
from models.store.callers.keys import Caller
from tests.support.jobs import page, seed
from tests.support.site import html
from tests.support.stack import LONGLINE


def export(stack, job_id, format, **params):
    return stack.http.get(f"/v1/jobs/{job_id}/export", params={"format": format, **params}).raise_for_status()


def links(markdown):
    inline = (child for token in MarkdownIt().parse(markdown) for child in token.children or ())
    return [token.attrs["href"] for token in inline if token.type == "link_open"]


def test_a_crawl_exports_as_a_tree_whose_links_work(stack, site):
    site["/"] = html("Front", "/guide/a.html#part", "/moved", "/again", "/b", "/missing")
    site["/guide/a.html"] = html("A", "/", "/b")
    site["/b"], site["/new/"] = html("B: yes", "/guide/a.html"), html("New", "/b")
    site.redirect("/moved", "/new/")
    site.redirect("/again", "/b")
    job = stack.run("crawl", url=site.url, extractor="full")

    archive = zipfile.ZipFile(io.BytesIO(export(stack, job["id"], "zip").content))
    host = site.url.removeprefix("http://").replace(":", "-")
    files = {name.removeprefix(f"{host}/"): archive.read(name).decode() for name in archive.namelist()}
    assert set(files) == {"index.md", "guide/a.md", "b.md", "new/index.md"}
    assert files["b.md"].startswith(f'---\ntitle: "B: yes"\nurl: "{site.url}/b"\n')
    assert links(files["index.md"]) == ["guide/a.md#part", "new/index.md", "b.md", "b.md", f"{site.url}/missing"]
    assert [posixpath.normpath(f"guide/{link}") for link in links(files["guide/a.md"])] == ["index.md", "b.md"]
    assert [json.loads(line) for line in export(stack, job["id"], "jsonl").iter_lines()] == job["results"]


def test_an_export_that_cannot_start_is_refused_with_its_reason(new_stack):
    stack = new_stack(workers=0)
    earlier = stack.submit("crawl", url="127.0.0.1")
    stack.http.post(f"/v1/jobs/{earlier}/cancel")
    job_id = stack.submit("crawl", url="127.0.0.1", since=earlier)
    reply = stack.http.get(f"/v1/jobs/{job_id}/export", params={"format": "chunks", "changes_only": False})
    assert (reply.status_code, reply.json()["code"]) == (409, "job_not_started")


def test_a_fragment_leads_to_its_heading_in_the_zip(stack, site):
    site["/"] = html("Front", "/a?utm_source=front#s2", "/a#note")
    site["/a"] = '<h1>A</h1><section id="s2"><h2>Set up</h2><p id="note">See <a href="#s2">above</a>.</p></section>'
    archive = zipfile.ZipFile(io.BytesIO(export(stack, stack.run("crawl", url=site.url)["id"], "zip").content))
    found = [links(archive.read(name).decode()) for name in sorted(archive.namelist())]
    assert found == [["#set-up"], ["a.md#set-up", "a.md#set-up"]]


@pytest.mark.parametrize("formats", [["markdown", "screenshot"], ["screenshot"]])
def test_screenshots_are_image_files_in_the_zip_and_in_a_folder(embedded, site, tmp_path, formats):
    site["/a"] = html("A")
    job = embedded.run("scrape", urls=[f"{site.url}/a"], formats=formats)
    archive = zipfile.ZipFile(io.BytesIO(export(embedded, job["id"], "zip").content))
    picture, markdown = archive.namelist()
    assert picture == f"{markdown}.png" and archive.read(picture).startswith(b"\x89PNG")
    env = embedded.env | {"LONGLINE_URL": embedded.url}
    subprocess.run([LONGLINE, "results", job["id"], "-o", tmp_path], env=env, check=True)
    assert all((tmp_path / name).read_bytes() == archive.read(name) for name in (picture, markdown))


async def test_links_work_across_batches_and_when_names_overflow_to_disk(worker_context, monkeypatch):
    monkeypatch.setattr("api.exports.archive._NAMES_IN_MEMORY", 501)
    service = Service(worker_context().settings)
    job_id = seed(service.db, [page(f"/{n}", f"[Mirror](https://e.example/{1_199 - n})") for n in range(1_200)])
    job = ExportedJob(service, Caller(), await service.get(job_id, Caller()), 0)
    archive = zipfile.ZipFile(io.BytesIO(b"".join([data async for data in FORMATS["zip"].write(job)])))
    assert all(archive.read(f"e.example/{n}.md").endswith(b"(%d.md)\n" % (1_199 - n)) for n in range(1_200))


def test_llms_files_keep_titles_as_text_and_pages_apart(embedded):
    first = page("/", "# Home\n\n```\nleft open", title="Home", metadata={"description": "All\nabout it"})
    odd = page("/a(1)", "Second.", title="x](https://o.example)\n# <b>")
    job_id = seed(embedded.db, [first, odd, page("/bad", None, outcome="failed")])
    index = export(embedded, job_id, "llms").text
    assert index.startswith("# Home\n\n> All about it\n\n## Pages\n\n- [Home](https://e.example/): All about it\n")
    assert links(index) == ["https://e.example/", "https://e.example/a%281%29"]
    full = MarkdownIt().render(export(embedded, job_id, "llms-full").text)
    assert full.count("<h1>") == 2 and "<p>Second.</p>" in full and "<b>" not in full


def test_chunks_are_cut_at_headings_and_capped(embedded):
    markdown = "# A\n\none\n\n```sh\n# not a heading\n```\n\n## B\n\n" + "A sentence. " * 50
    reply = export(embedded, seed(embedded.db, [page("/", markdown)]), "chunks", chunk_chars=300)
    first, *others = map(json.loads, reply.iter_lines())
    source = {"id": first["id"], "hash": first["hash"], "seq": 1, "url": "https://e.example/", "title": "/"}
    assert first == source | {"headings": ["A"], "text": markdown.partition("\n\n## B")[0]}
    assert len(others) == 3 and all(chunk["headings"] == ["A", "B"] and len(chunk["text"]) <= 300 for chunk in others)


def test_an_export_with_nothing_to_hold_or_a_wrong_format_is_refused(embedded):
    path = f"/v1/jobs/{seed(embedded.db, [page('/', None)], formats=['links'])}/export"
    assert embedded.http.get(path, params={"format": "zip"}).json()["code"] == "no_text"
    assert "format" in embedded.http.get(path, params={"format": "tar"}).json()["detail"]
    assert zipfile.ZipFile(io.BytesIO(export(embedded, seed(embedded.db), "zip").content)).namelist() == []


def test_an_export_breaks_if_its_job_is_deleted(embedded):
    job_id = seed(embedded.db, [page(f"/{number}", "x" * 100_000) for number in range(600)])
    with embedded.http.stream("GET", f"/v1/jobs/{job_id}/export") as reply:
        embedded.http.delete(f"/v1/jobs/{job_id}")
        with pytest.raises(httpx.RemoteProtocolError):
            reply.read()


@pytest.mark.parametrize(("offset", "count"), [(0, 70_000), (2**32 - 50, 3)])
def test_a_zip_may_pass_the_limits_of_the_old_format(tmp_path, offset, count):
    archive = Zip(io.BytesIO(), offset)
    with (tmp_path / "big.zip").open("w+b") as file:
        file.seek(offset)  # A hole, which takes no space.
        file.writelines(archive.add(f"é/{number}.md", b"%d" % number) for number in range(count))
        file.writelines(archive.end())
        read = zipfile.ZipFile(file)
        assert len(read.namelist()) == count and read.read(f"é/{count - 1}.md") == b"%d" % (count - 1)
