from pydantic import BaseModel

from tests.support.site import html


class Item(BaseModel):
    name: str
    price: float


def test_json_and_summary_come_from_the_language_model(sdk, site, doubles):
    site["/"] = html("Lamp", text="name: lamp, price: 5")
    document = sdk.scrape(site.url, formats=[{"type": "json", "schema": Item}, "summary"])
    assert document.json == {"name": "lamp", "price": 5} and document.summary and document.markdown is None
    listed = {"type": "json", "schema": {"type": "array", "items": Item.model_json_schema()}}
    assert sdk.batch_scrape([site.url], formats=[listed], poll_interval=0.1).data[0].json == [document.json]

    doubles["llm"].fail("no_quota")
    failed = sdk.scrape(site.url, formats=[{"type": "json", "prompt": "The product"}])
    assert failed.json is None and "name: lamp" in failed.markdown and "quota" in failed.warning
