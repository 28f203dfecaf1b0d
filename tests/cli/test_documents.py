import pytest

from tests.support.documents import make_docx, make_pdf, scanned
from tests.support.site import html


def test_own_files_are_read_beside_urls(longline, site):
    site["/"] = html("Front")
    (longline.folder / "Tide tables.pdf").write_bytes(make_pdf([("R", 10, 72, 720, "High water at noon.")]))
    (longline.folder / "minutes").write_bytes(make_docx("Minutes"))
    (longline.folder / "fees.csv").write_text("Boat,Fee\nTern,120\n")
    printed = longline("scrape", "Tide tables.pdf", site.url, "minutes", "--file", "fees.csv").stdout
    assert all(text in printed for text in ("High water at noon.", "# Front", "# Minutes", "| Tern | 120 |"))


def test_own_files_keep_their_names_in_a_folder(served, tmp_path):
    for name in ("a/minutes.docx", "b/minutes.docx", "b/fees.docx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(make_docx(name))
    for _ in range(2):
        served("scrape", tmp_path / "a/minutes.docx", tmp_path / "b/fees.docx", "-o", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.glob("out/uploads/*.md")) == ["fees.docx.md", "minutes.docx.md"]
    served("scrape", *tmp_path.glob("?/minutes.docx"), "-o", tmp_path / "both")
    assert len(list(tmp_path.glob("both/uploads/minutes*.md"))) == 2


def test_pages_that_could_not_be_read_are_named(longline):
    line = ("R", 10, 72, 720, "High water at noon.")
    (longline.folder / "half.pdf").write_bytes(make_pdf([line], scanned(line)))
    ended = longline("scrape", "half.pdf", env={"LONGLINE_OCR_LANGUAGES": "zzz"})
    assert "half.pdf: page 2 could not be read: Tesseract lacks the language `zzz`" in ended.stderr


def test_a_selector_that_leaves_a_page_empty_is_named(served, site):
    site["/"] = html("Front")
    assert "matched nothing" in served("scrape", site.url, "--keep-selector", "#absent", "--quiet").stderr


@pytest.mark.parametrize("arguments", [["gone.pdf"], ["papers/gone.docx"], ["./gone.PDF"], ["--file", "gone.csv"]])
def test_a_missing_file_is_not_taken_for_a_host(longline, capfd, arguments):
    (longline.folder / "papers").mkdir()
    assert "There is no file" in longline.inline(capfd)("scrape", *arguments, code=2).stderr
