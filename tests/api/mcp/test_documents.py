"""Documents on a server with keys."""

from tests.api.mcp.conftest import new_key
from tests.support.documents import make_pdf, scanned

LINE = ("R", 10, 72, 720, "High water at noon.")


def test_an_agent_is_told_of_unread_pages(call, site):
    site.reply("/half.pdf", body=make_pdf([LINE], scanned(LINE)), content_type="application/pdf")
    said = call("scrape", {"urls": [f"{site.url}/half.pdf"]})
    assert said.results[0]["warning"].startswith("page 2 could not be read")
    assert "warning: page 2 could not be read" in said.text


def test_only_the_key_that_uploaded_a_file_can_read_it(service, site):
    owner, other = ({"Authorization": f"Bearer {new_key(service)}"} for _ in range(2))
    url = service.http.post("/v1/uploads?name=notes.txt", content=b"High water.", headers=owner).json()["url"]
    site.redirect("/", url)

    def scrape(target, headers):
        reply = service.http.post("/v1/scrape?wait=60", json={"urls": [target]}, headers=headers)
        return reply.json()["results"][0]

    assert scrape(url, owner)["markdown"].strip() == "High water."
    assert [scrape(target, other)["error"]["code"] for target in (url, site.url)] == ["upload_expired"] * 2
