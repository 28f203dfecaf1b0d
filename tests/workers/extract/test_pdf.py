import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import limits
from models.errors import PageError
from tests.support.documents import make_pdf, scanned
from tests.workers.extract.pages import markdown, read
from tests.workers.extract.test_types import code_of
from workers.extract.pdf import bidi
from workers.extract.pdf.lines import Span

FILES = Path(__file__).with_name("documents")
PROSE = "The ferry leaves the north quay twice a day and waits for the tide."
FEES = [("Boat", "Length", "Fee"), ("Tern", "3.6", "120"), ("Puffin", "4.1", "150"), ("Gannet", "5.4", "210")]
FEE_TABLE = "| Boat | Length | Fee |\n| --- | --- | --- |\n| Tern | 3.6 | 120 |\n| Puffin | 4.1 | 150 |\n"
FEE_TABLE += "| Gannet | 5.4 | 210 |"


def link(box, url):
    return f"<</Subtype/Link/Rect[{box}]/A<</S/URI/URI({url})>>>>"


def headings(text):
    return re.findall(r"^#+ .*", text, re.M)


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html", ""])
def test_pdf(content_type):
    first = [
        ("B", 20, 72, 720, "Tide tables"),
        ("R", 10, 72, 690, "The well-known harbour publishes its pre-"),
        ("R", 10, 72, 678, "dictions each spring, after a well-"),
        ("R", 10, 72, 666, "known <b>method</b>."),
        ("B", 14, 72, 630, "Steps"),
        ("R", 10, 72, 600, "• Read the gauge"),
        ("R", 10, 90, 588, "1. At dawn"),
        ("R", 10, 72, 576, "• Write it down"),
        ("M", 10, 72, 550, "if low:"),
        ("M", 10, 84, 538, "wait"),
        ("R", 10, 72, 510, "This sentence goes on"),
        ("R", 10, 300, 40, "1"),
    ]
    second, info = [("R", 10, 72, 720, "over the page.")], "/Author(Ada)/CreationDate(D:20240302)"
    pdf = make_pdf(first, second, info=info, page=f"/Annots[{link('0 0 9 9', 'https://other.test/')}]")
    page = read(pdf, content_type=content_type)
    assert page.formats["markdown"] == (
        "# Tide tables\n\nThe well-known harbour publishes its predictions each spring, after a well-known "
        "\\<b>method\\</b>.\n\n## Steps\n\n- Read the gauge\n  1. At dawn\n- Write it down\n\n```\nif low:\n  wait\n```"
        "\n\nThis sentence goes on over the page."
    )
    assert (page.title, page.links) == ("Tide tables", ["https://other.test/"])
    assert page.metadata.pop("page_offsets") == [0, page.formats["markdown"].index("over the page")]
    assert page.metadata == {"author": "Ada", "published": "2024-03-02", "pages": 2, "content_type": "application/pdf"}


@pytest.mark.parametrize("last_line", ["Total {} EUR", "{}"])
def test_a_last_line_whose_number_is_no_page_number_is_kept(last_line):
    totals = (120, 2024, 75, 310)
    pages = [
        [("R", 10, 72, 760, f"Harbour fees, sheet {number} of 4"), ("R", 10, 72, 700, PROSE), ("R", 10, 72, 60, last)]
        for number, last in enumerate(map(last_line.format, totals), 1)
    ]
    assert markdown(make_pdf(*pages)) == "\n\n".join(f"{PROSE}\n\n{last_line.format(total)}" for total in totals)


@pytest.mark.parametrize("halves", [("https://example.org/on-and-", "on/more"), ("state-of-", "the-art")])
def test_a_hyphen_in_an_address_or_a_chain_of_words_stays(halves):
    assert "".join(halves) in markdown(make_pdf([("R", 10, 72, 700 - 12 * n, half) for n, half in enumerate(halves)]))


@pytest.mark.parametrize("after", ["", " litres a day"])
def test_an_exponent_that_pdfium_puts_on_a_line_of_its_own_is_raised(after):
    pieces = [("R", 11, 72, 700, "It is 10"), ("R", 9, 104.4, 706, "3"), ("R", 11, 109.4, 700, after)]
    assert markdown(make_pdf(pieces)) == f"It is 10³{after}"


def test_rows_of_a_pdf_keep_their_lines():
    rows = ["Quay North", "Tide Low", "Ferry Twice a day, unless the water is too low for the crossing", "to be safe"]
    pdf = make_pdf([("R", 10, 72, 700 - 12 * number, row) for number, row in enumerate(rows)])
    assert read(pdf).formats["markdown"] == f"{rows[0]}  \n{rows[1]}  \n{rows[2]} {rows[3]}"


def grid(*rows, font="R"):
    """The Markdown of a PDF that has these rows in columns."""
    cells = [
        ("B" if text.isupper() else font, 10, 72 + 100 * column, 700 - 12 * number, text)
        for number, row in enumerate(rows)
        for column, text in enumerate(row.split(","))
        if text
    ]
    return read(make_pdf(cells)).formats["markdown"]


def test_columns_of_a_pdf_become_a_table():
    assert grid("QUAY,DEPTH,FERRY", "North end,4,Twice a", ",,day", "South,,Never", "East,7,No", ",19", "The end.") == (
        "| QUAY | DEPTH | FERRY |\n| --- | --- | --- |\n| North end | 4 | Twice a day |\n| South |  | Never |\n"
        "| East | 7 | No |\n|  | 19 |  |\n\nThe end."
    )


def test_a_row_of_a_pdf_goes_on_after_a_cell_that_wraps():
    row = [(72, 0, "Ferry"), (172, 0, "Twice a"), (172, 12, "day"), (272, 0, "1999")]
    pdf = make_pdf([("R", 10, x, top - down, text) for top in (700, 670, 640) for x, down, text in row])
    assert read(pdf).formats["markdown"].count("| Ferry | Twice a day | 1999 |") == 3


def test_lists_and_code_in_columns_are_no_table():
    assert grid("1.,One", "2.,Two", "3.,Three") == "1. One\n2. Two\n3. Three"
    assert grid("a,= 1", "b,= 2", "c,= 3", font="M").startswith("```")


def test_pdfs_that_cannot_be_read_say_why(monkeypatch):
    assert code_of(make_pdf([])) == "no_text"
    assert code_of(b"%PDF-1.7\n1 0 obj") == "bad_pdf"
    monkeypatch.setattr(limits, "PDF_PAGES", 2)
    assert code_of(make_pdf([], [], [])) == "too_large"


@pytest.mark.parametrize(
    ("turn", "rotate"),
    [
        ("1 0 0 1 0 0", 0),
        ("0 1 -1 0 792 0", 90),
        ("0 1 -1 0 792 0", 0),
        ("-1 0 0 -1 612 792", 180),
        ("0 -1 1 0 -300 792", 270),
    ],
)
@pytest.mark.parametrize("step", [14, 45])
def test_a_table_reads_the_same_when_turned_or_padded(turn, rotate, step):
    cells = [("R", 11, 72 + 150 * c, 660 - step * r, cell) for r, row in enumerate(FEES) for c, cell in enumerate(row)]
    pdf = make_pdf([f"{turn} cm", ("R", 18, 72, 700, "Fees"), *cells], page=f"/Rotate {rotate}")
    assert markdown(pdf) == f"# Fees\n\n{FEE_TABLE}"


def test_a_padded_table_from_a_browser():
    assert "| Boat | Length | Fee |\n| --- | --- | --- |\n| Gull | 3.6 | 120 |" in markdown(
        (FILES / "roomy-table.pdf").read_bytes()
    )


@pytest.mark.parametrize("style", ["lines", "boxes", "bars"])
def test_rules_divide_cells_that_touch_and_wrap(style):
    xs, ys = (70, 112, 200), (712, 696, 668, 640)
    rules = {
        "lines": [f"{x} 640 m {x} 712 l S" for x in xs] + [f"70 {y} m 200 {y} l S" for y in ys],
        "boxes": [
            f"{x} {y} {w} {h} re S" for x, w in ((70, 42), (112, 88)) for y, h in ((696, 16), (668, 28), (640, 28))
        ],
        "bars": [f"{x} 640 0.5 72 re f" for x in xs] + [f"70 {y} 130 0.5 re f" for y in ys],
    }
    rows = [
        (700, "Harbour", "Rule"),
        (684, "North of", "No fires on"),
        (672, "the pier", "the quay"),
        (656, "South", "None"),
    ]
    lines = [
        ("B" if y == 700 else "R", 10, x, y, text) for y, *row in rows for x, text in zip((72, 114), row, strict=True)
    ]
    assert markdown(make_pdf([*rules[style], *lines, ("R", 10, 72, 625, "The end.")])) == (
        "| Harbour | Rule |\n| --- | --- |\n| North of the pier | No fires on the quay |\n| South | None |\n\nThe end."
    )


def test_rows_stay_apart_under_a_single_rule():
    cells = [("R", 10, 72 + 60 * c, 700 - 14 * r, cell) for r, row in enumerate(FEES) for c, cell in enumerate(row)]
    assert markdown(make_pdf(["70 696 m 240 696 l 125 654 m 125 712 l 185 654 m 185 712 l S", *cells])) == FEE_TABLE


@pytest.mark.parametrize("count", [2, 3])
def test_columns_drawn_row_by_row_are_read_in_turn(count):
    rows = [
        "Column {} met in the loft and",
        "agreed that the slip should be",
        "rebuilt in oak before the tides",
        "stop it.",
    ]
    lines = [("R", 10, 50 + 180 * c, 700 - 12 * r, row.format(c)) for r, row in enumerate(rows) for c in range(count)]
    assert markdown(make_pdf(lines)) == "\n\n".join(" ".join(rows).format(column) for column in range(count))


def sections(*titles):
    """Lines in which each (font, size, title) is followed by a paragraph."""
    return [
        line
        for number, (font, size, title) in enumerate(titles)
        for line in [(font, size, 72, 750 - 60 * number, title), ("R", 10, 72, 730 - 60 * number, PROSE)]
    ]


def test_headings_of_a_paper_are_smaller_than_its_text():
    titles = [("B", 12, "On Tides"), ("B", 9, "I. INTRODUCTION"), ("B", 9, "A. The moon"), ("I", 9, "1. Its pull")]
    titles += [("B", 9, "FIGURE 1: A TIDE"), ("B", 9, "ACKNOWLEDGMENTS")]
    assert headings(markdown(make_pdf(sections(*titles)))) == [
        "# On Tides",
        "## I. INTRODUCTION",
        "### A. The moon",
        "#### 1. Its pull",
        "## ACKNOWLEDGMENTS",
    ]


def test_bookmarks_name_headings_that_look_like_text():
    outline = [
        "<</First 5 0 R>>",
        "<</Title(Method)/Dest[7 0 R/Fit]/First 6 0 R>>",
        "<</Title(Scope)/Dest[7 0 R/Fit]>>",
    ]
    lines = sections(("R", 10, "2 Method"), ("R", 10, "2.1 Scope. It is narrow."))
    text = markdown(make_pdf(lines, catalog="/Outlines 4 0 R", objects=outline))
    assert text.startswith(f"# 2 Method\n\n{PROSE}\n\n## 2.1 Scope\n\nIt is narrow.")


def test_links_keep_their_labels():
    lines = [("R", 10, 72, 700, "the tide and the tide"), ("R", 10, 72, 688, "table, or not this.")]
    links = (
        link("125 697 165 710", "/tides") + link("70 685 94 696", "/tides") + link("124 685 145 696", "javascript:x")
    )
    pdf = make_pdf(lines, page=f"/Annots[{links}]")
    assert markdown(pdf) == "the tide and [the tide table](https://site.test/tides), or not this."
    assert markdown(pdf, links=False) == "the tide and the tide table, or not this."


def test_a_filled_form_gives_its_values_but_no_password():
    fields = ["/FT/Tx/V(Kittiwake)", "/FT/Tx/Ff 8192/V(secret)", "/FT/Tx/F 2/V(hidden)"]
    fields += ["/FT/Ch/Ff 131072/Opt[[(n)(North)][(s)(South)]]/V(s)", "/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 3 0 R>>>>"]
    widgets = [
        f"<</Subtype/Widget/T(f{n}){field}/Rect[110 {696 - 90 * n} 300 {712 - 90 * n}]>>"
        for n, field in enumerate(fields)
    ]
    labels = [
        ("R", 10, 72, 700 - 90 * n, label) for n, label in enumerate(["Boat:", "PIN:", "Code:", "Quay:", "Paid:"])
    ]
    names = " ".join(f"{4 + number} 0 R" for number in range(len(fields)))
    pdf = make_pdf(labels, page=f"/Annots[{names}]", catalog=f"/AcroForm<</Fields[{names}]>>", objects=widgets)
    assert markdown(pdf).split("\n\n") == ["Boat: Kittiwake", "PIN:", "Code:", "Quay: South", "Paid: ☒"]


def test_arabic_reads_from_right_to_left():
    text = markdown((FILES / "arabic.pdf").read_bytes())
    assert text.startswith("# ورشة الميناء\n\nتصلح الورشة القوارب الخشبية من شهر مارس")
    assert text.endswith("خلال الأسبوع. رسوم التخزين 120 دينارا في الشهر.")


@pytest.mark.parametrize(
    ("seen", "meant"),
    [
        ("דג Red Sea 12.5 גבא", "אבג Red Sea 12.5 גד"),
        ("דג )בא( בא", "אב (אב) גד"),
        ("02-03-2024 يف", "في 2024-03-02"),
        ("The word דג בא is short", "The word אב גד is short"),
    ],
)
def test_directions_mix_in_one_line(seen, meant):
    glyphs = [Span(5 * place, 5 * place + 5, letter) for place, letter in enumerate(seen)]
    assert [span.text for span in bidi.spans(glyphs[::-1], 10, lambda *_: False, [])] == [meant]


def test_an_exponent_is_no_digit_of_its_number():
    pdf = make_pdf(
        ["BT /R 10 Tf 72 700 Td (It holds 10) Tj /R 7 Tf 4 Ts (-3) Tj /R 10 Tf 0 Ts ( litres in 103 drops.) Tj ET"]
    )
    assert markdown(pdf) == "It holds 10⁻³ litres in 103 drops."


def test_control_bytes_stay_out():
    page = read(make_pdf([("R", 10, 72, 700, r"a\001b\0330m\020 c")], info=r"/Title(T\001)"))
    assert (page.title, page.formats["markdown"]) == ("T", "ab0m c")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["prose", "runs on", "item", "code", "heading", "blank"]), min_size=2, max_size=6))
def test_each_page_offset_is_where_the_page_starts(kinds):
    styles = {"prose": ("R", 10, "{} ends."), "runs on": ("R", 10, "{} and"), "item": ("R", 10, "• {}")}
    styles |= {"code": ("M", 10, "{}()"), "heading": ("B", 16, "{}")}
    words = [f"word{'abcdefg'[number]}" for number in range(len(kinds) + 1)]
    pages = [
        [(*styles[kind][:2], 72, 700, styles[kind][2].format(word))] if kind in styles else []
        for kind, word in zip([*kinds, "prose"], words, strict=True)
    ]
    for name in ("markdown", "text"):
        page = read(make_pdf(*pages), formats=[name, "html"])
        text, offsets = page.formats[name], page.metadata["page_offsets"]
        found = [
            re.findall(r"word\w", text[start:end]) for start, end in zip(offsets, [*offsets[1:], None], strict=True)
        ]
        assert found == [[word] if lines else [] for word, lines in zip(words, pages, strict=True)]
        assert "\ufdd0" not in text + page.formats["html"] and "\n\n\n" not in text


LETTER = [("B", 22, 72, 540, "Harbour notice"), ("R", 12, 72, 500, PROSE), ("R", 12, 72, 485, PROSE.lower())]
LETTER += [("R", 12, 72, 470 - 15 * number, PROSE.lower()) for number in range(3)]


@pytest.mark.parametrize("rotation", [0, 180])
def test_a_scan_is_read_by_tesseract(rotation):
    page = read(make_pdf([("R", 12, 72, 700, "Cover.")], scanned(*LETTER, rotation=rotation)))
    assert page.formats["markdown"].startswith(f"Cover.\n\n# Harbour notice\n\n{PROSE} {PROSE.lower()}")
    assert page.metadata["ocr_pages"] == [2] and "warning" not in page.metadata


def test_without_tesseract_scanned_pages_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    scan, text = scanned(*LETTER), [("R", 12, 72, 700, PROSE)]
    metadata = read(make_pdf(scan, text, scan, [*scan, ("R", 8, 72, 20, "Received")], [])).metadata
    assert metadata["unread_pages"] == [1, 3, 4]
    assert metadata["warning"].startswith("pages 1, 3-4 could not be read: scans need Tesseract")
    with pytest.raises(PageError, match="apt install tesseract-ocr") as caught:
        read(make_pdf(scan))
    assert caught.value.code == "no_text"


def test_a_missing_ocr_language_is_named(monkeypatch):
    monkeypatch.setenv("LONGLINE_OCR_LANGUAGES", "zzz")
    with pytest.raises(PageError, match="lacks the language `zzz`"):
        read(make_pdf(scanned(*LETTER)))
