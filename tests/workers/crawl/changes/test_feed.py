"""A store and a folder that are fed only by changes end up equal to a fresh crawl."""

import random
from copy import deepcopy
from hashlib import sha256

import pytest
from aiohttp import web

from tests.support.site import html
from tests.workers.crawl.changes.support import applied, chunks, contents, pages_in, write_folder


class ChangingSite:
    """Pages that link to each other at random, so that one edit may cut off many others."""

    def __init__(self, site, chance):
        self.chance, self.count = chance, 0
        self.pages, self.moved, self.failing = {"/": self.page()}, {}, set()
        site.fallback = self.answer
        for _ in range(12):
            self.add()

    def words(self):
        return " ".join(f"w{self.chance.getrandbits(16):x}" for _ in range(12)) + "."

    def page(self):
        return {"title": self.words(), "sections": [self.words() for _ in range(3)], "links": []}

    def path(self):
        self.count += 1
        return f"/{self.chance.choice(['a', 'b'])}/page-{self.count}"

    def any(self):
        return self.chance.choice(list(self.pages))

    def inner(self):
        return self.chance.choice(list(self.pages)[1:] or ["/missing"])

    async def answer(self, request):
        path = request.path
        if path in self.failing:
            return web.Response(status=400)
        if path in self.moved:
            return web.Response(status=301, headers={"Location": self.moved[path]})
        if not (page := self.pages.get(path)):
            return web.Response(status=404)
        text = "".join(f"</p><h2>{section[:5]}</h2><p>{section}" for section in page["sections"])
        body = html(page["title"], *page["links"], text=f"Start.{text}")
        etag = f'"{sha256(body.encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304)
        return web.Response(text=body, content_type="text/html", headers={"ETag": etag})

    def add(self):
        parent, path = self.any(), self.path()
        self.pages[parent]["links"].append(path)
        self.pages[path] = self.page()

    def edit(self):
        sections = self.pages[self.any()]["sections"]
        start = self.chance.randint(0, len(sections))
        sections[start : start + self.chance.randint(0, 2)] = [self.words()][: self.chance.randint(0, 2)]

    def retitle(self):
        self.pages[self.any()]["title"] = self.words()

    def link(self):
        self.pages[self.any()]["links"].append(self.chance.choice([*self.pages, *self.moved]))

    def unlink(self):
        del self.pages[self.any()]["links"][-1:]

    def move(self):
        if (old := self.inner()) in self.pages:
            self.moved[old] = self.path()
            self.pages[self.moved[old]] = self.pages.pop(old)

    def remove(self):
        self.pages.pop(self.inner(), None)

    def copy(self):
        """A crawl keeps one of the two, until either is edited."""
        original, parent, path = self.inner(), self.any(), self.path()
        self.pages[parent]["links"].append(path)
        self.pages[path] = deepcopy(self.pages.get(original) or self.page())

    def change(self):
        steps = [self.add, self.add, self.edit, self.edit, self.retitle, self.link, self.unlink, self.move, self.remove]
        for step in self.chance.choices([*steps, self.copy], k=self.chance.randint(0, 5)):
            step()


@pytest.mark.parametrize(("backend", "seed"), [("embedded", 19), ("servers", 3)])
def test_after_any_history_one_healthy_run_makes_the_copies_equal_a_fresh_crawl(request, backend, seed, site, tmp_path):
    stack, chance = request.getfixturevalue(backend), random.Random(seed)
    model, store, earlier = ChangingSite(site, chance), {}, None
    for trouble in (None, *chance.choices([None, "failures", "max_pages", "max_depth", "cancel"], k=7), None):
        model.change()
        model.failing = {model.any() for _ in range(3)} if trouble == "failures" else set()
        bound = {trouble: chance.randint(1, 4)} if trouble in ("max_pages", "max_depth") else {}
        job_id = stack.submit("crawl", url=site.url, since=earlier or "none", changes_only=True, **bound)
        if trouble == "cancel":
            stack.http.get(f"/v1/jobs/{job_id}/results", params={"wait": chance.choice([0, 5])})
            stack.http.post(f"/v1/jobs/{job_id}/cancel")
        job = stack.finish(job_id)
        if earlier and chance.random() < 0.5:
            stack.http.delete(f"/v1/jobs/{earlier}").raise_for_status()
        earlier = job_id
        applied(store, chunks(stack, job))
        if job["counts"]["ok"]:
            assert store == applied({}, chunks(stack, job, changes_only=False))
        write_folder(stack, job, tmp_path / "kept")

    fresh = stack.run("crawl", url=site.url)
    assert store == applied({}, chunks(stack, fresh))
    assert pages_in(tmp_path / "kept") == pages_in(write_folder(stack, fresh, tmp_path / "fresh"))


def test_an_edit_gives_only_the_chunks_that_it_touched(embedded, site):
    sections = [f"<h2>Part {number}</h2><p>The text of part {number}.</p>" for number in range(4)]
    site["/"] = f"<title>Page</title><main>{''.join(sections)}</main>"
    old = chunks(embedded, embedded.run("crawl", url=site.url))
    site["/"] = f"<title>Page</title><main>{sections[0]}<h2>Added</h2><p>More text.</p>{''.join(sections[1:3])}</main>"
    added, deleted = chunks(embedded, embedded.run("crawl", url=site.url, since="last", changes_only=True))
    assert added["text"] == "## Added\n\nMore text."
    assert deleted == {"id": old[-1]["id"], "url": f"{site.url}/", "deleted": True}


def test_a_folder_loses_only_files_that_longline_wrote_and_nobody_edited(embedded, site, tmp_path, capfd):
    def refresh():
        job = embedded.run("crawl", url=site.url, since="last", changes_only=True, formats=["markdown", "text"])
        return write_folder(embedded, job, tmp_path)

    site.fan(4)
    (host,) = refresh().iterdir()
    (host / "mine.md").write_text("Mine.")
    for name in ("p0.md", "p3.md"):
        (host / name).write_text("Edited.")
    del site.pages["/p0"], site.pages["/p1"]
    site.reply("/p2", 400)
    refresh()
    pages = {"index.md", "p2.md", "p3.md"}
    assert set(contents(host)) == {".longline.jsonl", "mine.md", "p0.md", *pages, *(f"{name}.txt" for name in pages)}
    assert "p0.md: its page is gone" in capfd.readouterr().err and (host / "p3.md").read_text() == "Edited."
    assert "](p2.md)" in contents(host)["index.md"] and f"{site.url}/p1" in contents(host)["index.md"]


def test_a_folder_catches_up_with_a_run_that_it_missed_and_trusts_no_listed_path(embedded, site, tmp_path):
    site.fan(2)
    (host,) = write_folder(embedded, embedded.run("crawl", url=site.url), tmp_path / "out").iterdir()
    (outside := tmp_path / "p1.md").write_bytes((host / "p1.md").read_bytes())
    listed = (host / ".longline.jsonl").read_text()
    (host / ".longline.jsonl").write_text(listed + listed.replace("/p1.md", "/../../p1.md") + '["cut off')
    del site.pages["/p1"]
    embedded.run("crawl", url=site.url, since="last")
    write_folder(embedded, embedded.run("crawl", url=site.url, since="last"), tmp_path / "out")
    fresh = write_folder(embedded, embedded.run("crawl", url=site.url), tmp_path / "fresh")
    assert contents(tmp_path / "out") == contents(fresh) and outside.exists()
