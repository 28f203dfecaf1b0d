"""Finding and reading a job's results, in Chromium."""

from playwright.sync_api import expect

from tests.api.dashboard.conftest import on_both_stacks, rows
from tests.support.jobs import page as saved
from tests.support.jobs import seed

FILLER = "".join(f"## Part {n}\n\nA strategy, the last. See [a resort](/{n}). {'Word. ' * 200}\n\n" for n in range(160))


@on_both_stacks
def test_many_results_are_paged_and_found_and_the_place_is_kept(page, visit, team):
    pages = [saved(f"/{number}", title=f"Page {number}") for number in range(1, 2_100)]
    job = seed(team.db, [*pages, saved("/Caf%C3%A9", title="Menu")])
    assert len(team.http.get(f"/v1/jobs/{job}/insights").json()["progress"]) == 61
    visit(f"/jobs/{job}")
    rows(page).get_by_role("link", name="Page 25").click()
    title = page.get_by_role("dialog").locator("header h2")
    page.get_by_role("button", name="Next result").click()
    expect(title).to_have_text("Page 26")
    page.reload()
    page.get_by_role("button", name="Previous result").click()
    expect(title).to_have_text("Page 25")
    page.keyboard.press("Escape")
    expect(rows(page).first).to_contain_text("Page 1")

    for first in ("Page 26", "Page 51"):
        page.get_by_role("button", name="Next", exact=True).click()
        expect(rows(page).first).to_contain_text(first)
    page.reload()
    page.get_by_role("button", name="Previous", exact=True).click()
    expect(page.get_by_text("26–50 of 2,100")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("Café")
    expect(rows(page)).to_have_text(["Menue.example/Café"])
    page.get_by_label("Find pages").fill("page 2099")
    expect(rows(page)).to_have_text(["Page 2099e.example/2099"])


@on_both_stacks
def test_a_phrase_is_shown_in_its_excerpt_and_opens_at_its_passage(page, visit, team):
    passage = f"## Joins\n\n{'Other words. ' * 60}It is a *strategy* of last resort.\n\n"
    job = seed(team.db, [saved("/other", FILLER[:5_000]), saved("/long", FILLER + passage + FILLER[:9_000])])
    visit(f"/jobs/{job}")
    page.get_by_label("Where to look").select_option("by text")
    page.get_by_label("Find pages").fill('"strategy of last resort"')
    expect(rows(page).locator("mark")).to_have_text(["strategy of last resort"])
    rows(page).get_by_role("link").click()
    expect(page.get_by_role("article").get_by_text("of last resort")).to_be_in_viewport()
    assert page.evaluate("[...CSS.highlights.get('found')].map(String).at(-1)") == "strategy of last resort"


def test_a_long_page_is_read_in_parts_and_copied_whole(page, visit, team):
    markdown = f"| a |\n| --- |\n| one<br>two |\n\n{FILLER}The end."
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(f"/jobs/{seed(team.db, [saved('/', markdown)])}/1")
    assert page.get_by_role("cell").inner_text() == "one\ntwo"
    for part in (2, 3):
        page.get_by_role("button", name="Read on").click()
        expect(page.get_by_text(f"Part {part} of 3")).to_be_visible()
    expect(page.get_by_role("article")).to_contain_text("The end.")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == markdown


def test_a_long_address_keeps_its_end_and_results_come_first_on_a_phone(page, visit, team):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(f"/jobs/{seed(team.db, [saved('/folder' * 30 + '/the-end.html', title='Deep')])}")
    end = rows(page).get_by_text("the-end.html").bounding_box()
    assert (
        end["x"] + end["width"] <= 360 and end["y"] < page.get_by_role("heading", name="Settings").bounding_box()["y"]
    )
