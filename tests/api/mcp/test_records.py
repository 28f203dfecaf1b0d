from tests.support.site import html


def test_an_agent_gets_records_and_their_fill_rates(call, site):
    site["/"] = html("Shop") + "<li class=item><a href=/a>Lamp</a> <b>$5</b>"
    fields = {"name": "a", "price": "b:number", "stock": ".stock"}
    said = call("scrape", {"urls": [site.url], "fields": fields, "each": ".item"})
    assert said.results[0]["text"] == 'records:\n{"name":"Lamp","price":5,"stock":null}'
    assert "price 100%, stock 0%" in said.text
