import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from models.requests import CrawlRequest, MapRequest
from models.requests.explain import explain
from tests.workers.extract.records.pages import URL, read
from workers.extract.records.values import read_date, read_number

LISTING = """<html lang=de><base href="/shop/"><nav><span class=price>0</span></nav><ul>
<li class=product data-id=7><a href="lamp?x=1">Lamp <b>one</b></a><img src=//cdn.test/1.png>
  <span class=price><del>1.500,00 €</del> <ins>1.299,50 €</ins></span><time datetime=2024-03-05>Dienstag</time>
  <div class=about><p>Very <em>bright</em>.</p><p>See <a href=/more>more</a><script>track()</script></div>
  <i class=tag>new</i><i class=tag hidden>sale</i>
<li class=product><a href=rope>Rope</a><span class=price>auf Anfrage</span><time>3. März 2024</time></ul>"""


def test_each_match_gives_a_record():
    fields = {
        "id": "@data-id",
        "name": "a::text",
        "link": "a@href",
        "image": "img::attr(src)",
        "price": {"css": ".price", "type": "number"},
        "day": "time:date",
        "about": ".about",
        "rich": ".about:markdown",
        "tags": ".tag:all",
    }
    page = read(LISTING, fields=fields, each="li.product")
    assert page["records"] == [
        {
            "id": "7",
            "name": "Lamp one",
            "link": "https://shop.test/shop/lamp?x=1",
            "image": "https://cdn.test/1.png",
            "price": 1299.5,
            "day": "2024-03-05",
            "about": "Very bright. See more",
            "rich": "Very *bright*.\n\nSee [more](https://shop.test/more)",
            "tags": ["new", "sale"],
        },
        dict.fromkeys(fields)
        | {"name": "Rope", "link": "https://shop.test/shop/rope", "day": "2024-03-03", "tags": []},
    ]
    assert page["record_urls"] == ["https://shop.test/shop/lamp?x=1", "https://shop.test/shop/rope"]
    (error,) = page["record_errors"]
    assert error == {"code": "bad_number", "message": "'auf Anfrage' holds no number", "record": 1, "field": "price"}
    assert "markdown" not in page


def test_selectors_see_the_page_before_its_clean_up_and_leave_the_markdown_alone():
    markup = f"<meta name=sku content=A1>{LISTING}"
    page = read(markup, fields={"menu": "nav .price", "sku": "meta", "text": ".about:markdown"}, formats=["markdown"])
    assert (page["records"][0]["menu"], page["records"][0]["sku"]) == ("0", "A1")
    assert page["markdown"] == read(markup)["markdown"]


@pytest.mark.parametrize(
    ("text", "locale", "value"),
    [
        *(("1.299,50 €", locale, 1299.5) for locale in ("", "en", "de")),
        *(("$1,020.00", locale, 1020) for locale in ("", "en", "de")),
        ("1\u202f299,50\xa0€", "fr", 1299.5),
        ("CHF 1’299.–", "de-CH", 1299),
        ("₹1,29,999", "en-IN", 129999),
        ("Rs.499", "", 499),
        ("￥１２，８００", "ja", 12800),
        ("19€99", "fr", 19.99),
        ("1.299 €", "", 1299),
        ("1.299", "de", 1299),
        ("1.299 kg", "en", 1.299),
        ("1,299 kg", "de", 1.299),
        ("1,234 reviews", "", 1234),
        ("1.234.567", "", 1234567),
        ("0.125", "", 0.125),
        ("$.99", "", 0.99),
        ("-5", "", -5),
        ("–5 °C", "", -5),
        ("5–10", "", 5),
        ("−€3.50", "", -3.5),
        ("$-3.50", "", -3.5),
        ("Lamp - $20", "", 20),
        ("A-12", "", 12),
        ("12.5%", "", 12.5),
        ("4.5 out of 5", "", 4.5),
        ("Save 20%: 2 for $15", "", 15),
        ("10 20", "", 10),
        ("85 m²", "", 85),
        ("Save 20% now 15,99 EUR", "de", 15.99),
        ("Rozmiar 42: 59,90 zł", "pl", 59.9),
        ("Ab 3 Stück CHF 12.50", "de-CH", 12.5),
        ("TOP 10: 2 $15", "", 15),
        ("١٢٣٫٥", "ar", 123.5),
    ],
)
def test_numbers(text, locale, value):
    assert read_number(text, locale) == value


@pytest.mark.parametrize(
    ("text", "locale", "cause"),
    [
        ("Free shipping", "", "no number"),
        ("12.05.2024", "", "no number"),
        *((text, "", "abbreviated") for text in ("1.2k", "2.5 bn", "10⁶", "½", "1½ cups", "1 1/2 cups")),
        ("1.299", "", "locale"),
        ("1.299 €", "en", "locale"),
    ],
)
def test_a_doubtful_number_is_not_guessed(text, locale, cause):
    with pytest.raises(ValueError, match=cause):
        read_number(text, locale)


def test_a_fields_own_locale_settles_a_doubt_and_raised_cents_are_decimals():
    fields = {"fuel": {"css": "b", "type": "number", "locale": "en"}, "price": "i:number"}
    page = read("<html lang=de><p><b>$3.459</b> <i>$19<sup>99</sup></i>", fields=fields)
    assert page["records"] == [{"fuel": 3.459, "price": 19.99}]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(-(10**9), 10**9), st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "pt_BR", "sv_SE"]))
def test_numbers_as_each_locale_writes_them_are_read_back(cents, locale):
    assert read_number(format_currency(abs(cents) / 100, "EUR", locale=locale), "") == abs(cents) / 100
    assert read_number(format_decimal(cents / 1000, locale=locale), locale) == cents / 1000


@pytest.mark.parametrize(
    ("text", "locale", "value"),
    [
        ("2024-03-05T12:00:00Z", "", "2024-03-05T12:00:00+00:00"),
        ("March 5, 2024", "de", "2024-03-05"),
        ("Posted on 5th March 2024 by Ann", "", "2024-03-05"),
        ("March 5, 2024 at 5:00 pm", "en", "2024-03-05T17:00:00"),
        ("Tue, 05 Mar 2024 10:00:00 GMT", "", "2024-03-05T10:00:00+00:00"),
        ("05.03.2024", "en", "2024-03-05"),
        ("05.03.2024 14:30", "de", "2024-03-05T14:30:00"),
        ("5 марта 2024 г.", "ru", "2024-03-05"),
        ("2024年3月5日", "ja", "2024-03-05"),
        ("2024/03/05", "", "2024-03-05"),
        ("05/03/2024", "en-GB", "2024-03-05"),
        ("Updated 03/05/2024", "en-US", "2024-03-05"),
        ("3/25/24", "", "2024-03-25"),
        ("24/03/05", "ja", "2024-03-05"),
        ("15/03/24", "en-ZA", "2024-03-15"),
    ],
)
def test_dates(text, locale, value):
    assert read_date(text, locale) == value


@pytest.mark.parametrize(
    ("text", "cause"), [("03/05/2024", "locale"), ("2 days ago", "no date"), ("2024-02-31", "no date")]
)
def test_a_doubtful_date_is_not_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_date(text, "en")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": {"price": "p >"}}, "fields.price.css: 'p >' is not a CSS selector"),
        ({"fields": {"price": ""}}, "fields.price.css"),
        ({"fields": {"price": {"css": "p", "type": "money"}}}, "fields.price.type"),
        ({"fields": {"a": "p"}, "each": "li["}, "each: 'li[' is not"),
        ({"each": "li"}, "`each` needs `fields`"),
        ({"formats": []}, "nothing would be stored"),
        ({"max_tokens": 5}, "`max_tokens` needs"),
        ({"extract": {}}, "extract: give a schema"),
        (
            {"extract": {"schema": {"properties": {"a": {"type": "text"}}}}},
            "extract.schema: not a JSON Schema at properties/a",
        ),
        ({"extract": {"schema": {"price": "number"}}}, "extract.schema: it describes no value"),
        ({"extract": {"schema": {"$ref": "#/$defs/none"}}}, "extract.schema: not a JSON Schema"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(ValidationError) as refusal:
        CrawlRequest(url=URL, **options)
    assert message in explain(refusal.value.errors()).message


def test_no_schema_makes_us_fetch_or_read_anything(site, tmp_path):
    (tmp_path / "s.json").write_text("{}")
    site.reply("/s.json", body="{}", content_type="application/json")
    for target in (f"{site.url}/s.json", (tmp_path / "s.json").as_uri()):
        for schema in ({"properties": {"a": {"$ref": target}}}, {"type": "object", "$schema": target}):
            with pytest.raises(ValidationError, match=r"extract\.schema"):
                CrawlRequest(url=URL, extract={"schema": schema})
    assert not site.hits


def test_a_stored_request_is_the_same_request_and_only_crawls_and_scrapes_have_records():
    for options in ({"fields": {"a": r"p.md\:text"}}, {"extract": {"schema": {"type": "object"}}}):
        request = CrawlRequest(url=URL, **options)
        assert CrawlRequest.model_validate(request.model_dump(mode="json")).model_dump() == request.model_dump()
        with pytest.raises(ValidationError):
            MapRequest(url=URL, **options)
