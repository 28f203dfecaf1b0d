import orjson
import pytest

from models.errors import PageError
from tests.workers.extract.records.pages import URL, linked, read

BODY = "<title>Lamp | Shop</title><h1>Lamp</h1><p>A lamp for the chart table."
MICRODATA = """<div itemscope itemtype="http://schema.org/Product" itemref=code><h2 itemprop=name>Lamp</h2>
<img itemprop=image src=1.png><p itemprop=offers itemscope itemtype=https://schema.org/Offer>
<span itemprop=price content=19.5>19,50</span></div><span id=code itemprop=sku>L-1</span>"""


def declared(markup):
    return read(BODY + markup, formats=["data"])


def filled(markup):
    return [{name: value for name, value in row.items() if value is not None} for row in declared(markup)["records"]]


def test_every_syntax_has_one_shape_and_one_thing_has_one_record():
    graph = [
        {"@type": "https://schema.org/Product", "name": "Lamp", "brand": {"@id": "#b"}},
        {"@type": "Brand", "@id": "#b", "name": "Fish &amp; Ships"},
    ]
    tags = "<meta property=og:type content=product><meta property=og:title content='Buy a Lamp'>"
    tags += "<meta property=product:price:currency content=EUR>"
    markup = linked({"@context": "https://schema.org", "@graph": graph}) + MICRODATA + tags
    offer = {"@type": "Offer", "price": "19.5"}
    assert declared(markup)["data"] == [
        graph[0] | {"@type": "Product", "@source": "json-ld"},
        graph[1] | {"@source": "json-ld"},
        {
            "@type": "Product",
            "name": "Lamp",
            "image": f"{URL}1.png",
            "offers": offer,
            "sku": "L-1",
            "@source": "microdata",
        },
        {"@type": "product", "title": "Buy a Lamp", "product:price:currency": "EUR", "@source": "opengraph"},
    ]
    lamp = {"name": "Lamp", "price": 19.5, "currency": "EUR", "sku": "L-1", "brand": "Fish & Ships"}
    assert filled(markup) == [{"type": "product", "url": URL, "image": f"{URL}1.png", **lamp}]


def test_broken_json_ld_costs_only_itself():
    sloppy = '//<![CDATA[\n{"@type": "Event", /* a */ "name": "Two\nlines, ]", "url": "https://e.test/a;b",};\n//]]>'
    blocks = ['{"@type": "Product", "name": "Cut", "offers": {"price": 12', "[" * 5_000, sloppy, "7", ""]
    page = declared("".join(map(linked, blocks)) + MICRODATA)
    assert [(row["name"], row["url"]) for row in page["records"]] == [
        ("Two lines, ]", "https://e.test/a;b"),
        ("Lamp", URL),
    ]
    assert [error["message"][:15] for error in page["record_errors"]] == ["JSON-LD block 1", "JSON-LD block 2"]


def test_items_that_refer_to_each_other_end():
    loop = "<p itemscope itemref=a><p id=a itemprop=x itemscope itemref=b><p id=b itemprop=y itemscope itemref=a>"
    assert declared(loop)["data"][0]["x"] == {"y": {}}
    circle = {"@type": "Product", "@id": "#p", "name": "Lamp", "brand": {"@id": "#p"}}
    assert filled(linked(circle))[0]["brand"] == "Lamp"


PLACE = {"@type": "Place", "name": "Quay", "address": {"addressLocality": "Kiel", "addressCountry": {"name": "DE"}}}
PRICES = [{"price": "30", "priceType": "https://schema.org/ListPrice"}, {"price": "1.299,50", "priceCurrency": "EUR"}]


@pytest.mark.parametrize(
    ("item", "row"),
    [
        (
            {
                "@type": "Product",
                "offers": [{"priceSpecification": PRICES, "availability": "http://schema.org/InStock"}],
            },
            {"type": "product", "price": 1299.5, "currency": "EUR", "availability": "InStock"},
        ),
        (
            {"@type": ["NewsArticle"], "author": [{"name": "A"}, "B"], "datePublished": "March 5, 2024"},
            {"type": "article", "author": "A, B", "published": "2024-03-05"},
        ),
        (
            {
                "@type": "MusicEvent",
                "startDate": "2024-03-05T20:00",
                "location": PLACE,
                "description": "<p>a</p><p>b</p>",
            },
            {
                "type": "event",
                "start": "2024-03-05T20:00:00",
                "location": "Quay",
                "address": "Kiel, DE",
                "description": "a b",
            },
        ),
        (
            {
                "@type": "JobPosting",
                "hiringOrganization": {"name": "Port"},
                "jobLocation": PLACE,
                "baseSalary": {"currency": "EUR", "value": {"minValue": 40, "maxValue": "50"}},
            },
            {
                "type": "job",
                "employer": "Port",
                "location": "Kiel, DE",
                "salary_min": 40,
                "salary_max": 50,
                "currency": "EUR",
            },
        ),
        (
            {"@type": "Recipe", "recipeIngredient": ["oil", "wick"], "recipeInstructions": [{"text": "Fill."}]},
            {"type": "recipe", "ingredients": ["oil", "wick"], "instructions": ["Fill."]},
        ),
    ],
)
def test_each_kind_has_its_usual_columns(item, row):
    assert filled(linked({"name": "Lamp", **item})) == [{"url": URL, "name": "Lamp", **row}]


def test_lists_and_variants_give_rows_but_related_things_do_not():
    variants = [{"@type": "Product", "sku": sku, "offers": {"price": 5}} for sku in "SM"]
    group = {
        "@type": "ProductGroup",
        "name": "Lamp",
        "hasVariant": variants,
        "isRelatedTo": {"@type": "Product", "name": "X"},
    }
    entries = [{"@type": "ListItem", "url": "/rope", "item": {"@type": "Product", "name": "Rope"}}]
    rows = filled(linked([group, {"@type": "ItemList", "itemListElement": entries}]))
    assert [(row["name"], row.get("sku")) for row in rows] == [("Lamp", "S"), ("Lamp", "M"), ("Rope", None)]
    assert rows[2]["url"] == "https://shop.test/rope"


@pytest.mark.parametrize(
    "variants",
    [
        {"sku": "S", "offers": [{"sku": "S", "price": 5}, {"sku": "M", "price": 7}]},
        {"sku": "LAMP", "hasVariant": [{"offers": {"price": 5}}, {"offers": {"price": 7}}]},
    ],
)
def test_each_variant_keeps_its_price(variants):
    assert [row["price"] for row in filled(linked({"@type": "Product", "name": "Lamp", **variants}))] == [5, 7]


def test_open_graph_alone_makes_an_article_only_with_a_date():
    tags = "<meta property=og:type content=article><meta property=og:title content=Lamp>"
    assert filled(tags) == []
    assert filled(tags + "<meta property=article:published_time content=2024-03-05>")[0]["published"] == "2024-03-05"


def test_what_json_cannot_store_is_mended_and_endless_repeats_are_refused():
    page = declared(linked(r'{"@type": "Product", "name": "Lamp \ud83d", "sku": 100000000000000000000000,}'))
    assert orjson.loads(orjson.dumps(page))["records"][0]["name"] == "Lamp ?"
    with pytest.raises(PageError, match="50,000,000"):
        declared("<p itemscope itemref=a></p>" * 600 + f"<meta id=a itemprop=x content={'x' * 100_000}>")


def test_what_only_crawlers_are_shown_is_read():
    search = "<form itemscope><input itemprop=query-input name=q required></form>"
    data = declared(f"<p>{'Words. ' * 100}<noscript>{linked({'@type': 'Thing'})}{search}</noscript>")["data"]
    assert [data[0]["@type"], data[1]["query-input"]] == ["Thing", {"valueName": "q", "valueRequired": True}]
