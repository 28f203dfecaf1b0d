"""URL shapes, and telling listings from articles."""

import random

import pytest

from common.markdown.listings import is_listing
from common.urls.shapes import parameters, shape_of, without
from tests.support.software.base import prose

SITE = "https://example.org"


def test_a_shape_ignores_values_and_their_order_and_a_parameter_goes_alone():
    pick = random.Random(0)
    for _ in range(200):
        names = pick.sample(["a", "ab", "b", "sid", "s.id"], pick.randint(1, 5))
        one, other = (
            f"{SITE}/shop/{pick.randrange(99)}?" + "&".join(f"{name}={pick.randrange(99)}" for name in order)
            for order in (names, names[::-1])
        )
        assert shape_of(one) == shape_of(other) != shape_of(without(one, names[0]))
        assert parameters(without(one, names[0])) == parameters(one)[1:]


@pytest.mark.parametrize(
    ("first", "second"),
    [("/wiki/Tides", "/wiki/Special:Log"), ("/a.php?id=1", "/b.php?id=1"), ("/edit/1", "/post/1"), ("/a/b", "/a/b/c")],
)
def test_different_templates_have_different_shapes(first, second):
    assert shape_of(SITE + first) != shape_of(SITE + second)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (f"# Tag\n\n## [One]({SITE}/1)\n\n{prose(1)}\n\n## [Two]({SITE}/2)\n\n{prose(2)}", True),
        (f"# Shop\n\n- [Rope]({SITE}/1) $5\n- [Sail]({SITE}/2) $70", True),
        (f"# Post\n\n[Tides]({SITE}/1) matter. {prose(1)}\n\n- [Related]({SITE}/2)", False),
        (f"## [Use]({SITE}/page#use)\n\n{prose(1)}", False),
        (f"## [1.2](https://other.example/v1.2)\n\n{prose(1)}", False),
    ],
)
def test_listings(markdown, expected):
    assert is_listing(markdown, f"{SITE}/page") == expected
