import re2
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from api.firecrawl import paths
from api.firecrawl.bodies import CrawlBody
from common.urls.patterns import Matcher
from workers.crawl.scope import Scope

seeded = settings(derandomize=True, max_examples=250, deadline=None)
ATOMS = [*"ab/.=#", r"\?", r"\.", r"\$", r"\w", r"\W", r"\S", r"\D", r"\PL", r"\pP", r"\x3f", r"\077", r"\Q?a\E"]
ATOMS += ["[^/]", "[^a]", "[a?]", "[]$]", "[ -~]", "[[:punct:]]", "[^[:alpha:]]", r"[\W]", r"\Q.$\E"]
pieces = st.builds(str.__add__, st.sampled_from(ATOMS), st.sampled_from(["", "", "*", "+", "?", "*?", "{2}"]))
regexes = st.recursive(
    pieces | st.sampled_from(["^", "$", r"\z", r"\b"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "{}{}", "{}|{}", "({}){}", "(?:{})?{}", "(?i:{}){}"]), inner, inner
    ),
    max_leaves=5,
)
some_path = st.text("abA/.$", max_size=5).map("/".__add__)
tails = st.sampled_from(["", "?a", "?b=a/", "?a=.$", "#/a"])


@seeded
@given(regexes, some_path, tails)
def test_a_pattern_sees_the_path_alone(regex, path, tail):
    assume(not re2.search(r"(\$|\\z).*\\b", regex))  # A word's edge after the end is sought at the query's end.
    assert Matcher([paths.on_path(regex)])(f"https://x.test{path}{tail}") == bool(re2.search(regex, path))


@seeded
@given(some_path, some_path, tails)
def test_outside_is_all_that_lacks_the_prefix(prefix, path, tail):
    inside = path.startswith(prefix) or f"{path}/" == prefix
    assert Matcher(paths.outside(prefix))(f"https://x.test{path}{tail}") != inside


def admitted(start, urls, **options):
    request = CrawlBody(url=start, **options).request()
    scope = Scope(request, request.url)
    return [url for url in urls if scope.contains(url) and not scope.objection(url)]


def test_subdomains_keep_to_the_start_path_unless_the_entire_domain_is_asked_for():
    urls = ["https://a.x.test/blog/1", "https://x.test/blog-old", "https://a.x.test/shop", "https://y.test/blog"]
    assert admitted("https://x.test/blog", urls, allowSubdomains=True) == urls[:2]
    assert admitted("https://x.test/blog", urls, allowSubdomains=True, crawlEntireDomain=True) == urls[:3]


def test_only_regex_on_full_url_sees_the_host_and_query():
    urls = ["https://x.test/a?page=2", "https://x.test/b"]
    for pattern in ("page=2$", r"^https://x\.test/a"):
        assert admitted("https://x.test", urls, includePaths=[pattern]) == []
        assert admitted("https://x.test", urls, includePaths=[pattern], regexOnFullURL=True) == urls[:1]


def test_www_is_the_same_host():
    urls = ["http://www.x.test/a", "https://x.test/b", "https://a.x.test/"]
    assert admitted("https://x.test", urls) == admitted("https://www.x.test", urls) == urls[:2]
