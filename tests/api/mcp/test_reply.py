"""A reply keeps its bounds and loses nothing, whatever it is given."""

from hypothesis import given, settings
from hypothesis import strategies as st

from api.mcp import entries
from api.mcp.reply import Reply, call_of
from api.mcp.text import clean
from tests.api.mcp.conftest import Said

texts = st.builds(str.__mul__, st.text('a \n\r"\\\x00\x85\u2028潮🌊<>/', max_size=5), st.sampled_from([1, 900, 30_000]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(text=texts, noise=texts, chars=st.sampled_from([1, 6_000, 10**9]))
def test_bounds_hold_and_each_reply_gets_further(text, noise, chars):
    result = dict.fromkeys(("url", "title", "excerpt", "published"), noise) | {"requested_url": noise + "x"}
    result |= {"seq": 1, "markdown": text, "metadata": {}, "error": {"code": "timeout", "message": noise}}
    entry, reply = entries.of_result(result, "research"), Reply("Summary.")
    for _ in range(50):
        reply.note("A provider notes:", noise + "x")
    ends = [reply.add(entry, 0, chars, call_of("results")) for _ in range(4)]
    reply.overflow(call_of("docs", query="🌊" * 500))
    said = Said(reply.finish())
    assert ends[0] or not text
    assert [item.get("text", "") for item in said.results] == [clean(text)[:end] for end in ends if end is not None]
    assert "潮" not in said.ours


def test_masking_spares_the_markdown_around_a_url():
    link = "[https://example.org/?token={0}](https://example.org/?token={0}) and `x&token=y`"
    assert clean(link.format("abc")) == link.format("***")
    assert clean(r"https://example.org/?a=1\&api\_key=abc") == "https://example.org/?a=1&api_key=***"
