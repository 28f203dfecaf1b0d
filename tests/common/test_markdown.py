import re
import unicodedata
from pathlib import PurePosixPath

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from common.markdown.passages import split
from common.markdown.tree import Target, Tree, front_matter, relink

seeded = settings(derandomize=True, deadline=None, max_examples=150)
PARTS = ["", "a", "A", "a.md", "A.MD", "a.html", "index", "index.html", "..", "%2e%2e", "%2F", "\\", "CON", "nul.txt"]
PARTS += ["%00", "é", "e\u0301", "ß", "SS", "x" * 400, "語" * 200, "?q=1", "?Q=1", "#/route", "a.", ".git", "-rf", "c:"]
urls = st.lists(st.sampled_from(PARTS) | st.text(max_size=4), max_size=5).map(lambda p: "https://e.org/" + "/".join(p))


def noted(*results, **request):
    """A tree of these results, and their files."""
    tree = Tree(request)
    results = [{"seq": seq, "outcome": "ok", **result} for seq, result in enumerate(results)]
    for result in results:
        tree.note(result)
    return tree, [tree.file(result) for result in results]


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("https://e.org/", "e.org/index.md"),
        ("https://e.org/guide/Intro.html", "e.org/guide/Intro.md"),
        ("http://localhost:80/a/?page=2", "localhost-80/a/index-page-2.md"),
        ("https://e.org/%E0%A4%B9%E0%A4%BF%20x", "e.org/हि-x.md"),
        ("https://e.org/#/one/two", "e.org/one/two.md"),
    ],
)
def test_paths_are_readable(url, path):
    assert noted({"url": url})[0].find(url).path == path


@seeded
@given(st.lists(urls, max_size=20, unique=True))
def test_paths_are_safe_and_distinct(urls):
    paths = [PurePosixPath(path) for path, _ in noted(*({"url": url} for url in urls))[1]]
    folded = {PurePosixPath(unicodedata.normalize("NFD", str(path)).casefold()) for path in paths}
    assert len(folded) == len(urls)
    assert not folded & {folder for path in folded for folder in path.parents}
    for path in paths:
        assert path.suffix == ".md" and not path.is_absolute() and len(str(path).encode()) < 250
        for part in path.parts:
            assert not re.search(r'^[.-]|[. ]$|[\x00-\x20<>:"\\|?*#%()]|^(con|nul)(\.|$)', part, re.I)


@seeded
@given(st.text(min_size=1), st.sampled_from(["no", "1", "\n---\n", "!!python/object", "\x85\u2028😀\x7f"]))
def test_front_matter_reads_back(title, description):
    text = front_matter({"url": "https://e.org/", "title": title, "metadata": {"description": description}})
    assert text.startswith("---\n") and text.count("\n---\n") == 1
    assert yaml.safe_load(text[4:-5]) == {"title": title, "url": "https://e.org/", "description": description}


FILES = {"https://e.org/b": "e/b.md", "https://e.org/c_(d)": "e/x/c.md", "https://e.org/#/r": "e/r.md"}
FILES = {url: Target(path, {"é 1": "title"}) for url, path in FILES.items()}
LINK = "[b](https://e.org/b)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[b](https://e.org/b#part) [o](https://o.org/b)", "[b](../b.md#part) [o](https://o.org/b)"),
        (r'[c](https://e.org/c_\(d\)#f\(x) [c](https://e.org/c_(d) "t")', r'[c](c.md#f\(x) [c](c.md "t")'),
        ("[`b`](https://e.org/b) <https://e.org/b>", "[`b`](../b.md) [https://e.org/b](../b.md)"),
        ("[b](https://e.org/b#%C3%A9%201) [b](https://e.org/b#)", "[b](../b.md#title) [b](../b.md)"),
        ("[r](https://e.org/#/r)", "[r](../r.md)"),
        ("[r](https://e.org/#/r#x) [r](https://e.org/#/r?id=x)", "[r](../r.md#x) [r](../r.md#x)"),
        ("[1]: https://e.org/b\nsee [1]: https://e.org/b", "[1]: ../b.md\nsee [1]: https://e.org/b"),
    ],
)
def test_links_become_relative(before, after):
    assert relink(before, "e/x/a.md", FILES.get) == after


BLOCKS = [LINK, f"`{LINK}`", f"`` ` {LINK} ``", f"\\`{LINK}\\`", f"a ` {LINK}", "# One", "## Two", "Three\n====="]
BLOCKS += [f"```sh\n# no\n\n{LINK}\n```", f"````\n```\n# no\n{LINK}\n````", f"~~~\n```\n# no\n{LINK}\n~~~"]
BLOCKS += [f"- ```\n  # no\n  {LINK}\n  ```", f"> ```\n> {LINK}\n> ```", f"text\n\n    {LINK}", f"- a\n\n    {LINK}"]
BLOCKS += ["```\n    ```\n# no\n```", "word " * 90, "語" * 500, "```py\n" + "# no\nx = 1\n" * 60 + "```"]
documents = st.lists(st.sampled_from(BLOCKS), max_size=8).map("\n\n".join)


@seeded
@given(documents)
def test_relinking_changes_what_a_parser_calls_links_and_nothing_else(markdown):
    render = MarkdownIt().render
    expected = render(markdown).replace('href="https://e.org/b"', 'href="b.md"')
    assert render(relink(markdown, "e/a.md", FILES.get)) == expected


@seeded
@given(documents, st.integers(200, 600))
def test_passages_keep_all_text_within_the_cap_and_code_as_code(markdown, cap):
    passages = list(split(markdown, cap))

    def bare(text):
        return re.sub(r"[`~]{3,}(py|sh)?|[\s>-]", "", text)

    assert bare("\n".join(passage.text for passage in passages)) == bare(markdown)
    for passage in passages:
        assert 0 < len(passage.text) <= cap
        assert markdown[passage.start :].split()[0][:20] in passage.text
        assert set(passage.headings) <= {"One", "Two", "Three"}
        assert "<h1>no" not in MarkdownIt().render(passage.text)


@pytest.mark.parametrize("link", ["[a. b c]({})", "![a \\] b]({})", "[![a b](/logo.png) c d]({})", "[ab]({})"])
@pytest.mark.parametrize("gap", [" and ", ""])
def test_a_long_line_is_not_cut_inside_a_link(link, gap):
    links = [link.format(f"https://e.org/{'x' * (number % 40)}\\(") for number in range(200)]
    texts = [passage.text for passage in split(gap.join(links), 200)]
    assert sum(text.count(one) for text in texts for one in set(links)) == len(links)


def test_passages_carry_their_heading_path():
    markdown = "intro\n\n# A\n\n## [`b_c`](https://e.org/) \\*\n\none\n\n### D\n\ntwo\n\n## C# ##\n\nthree"
    assert [passage.headings for passage in split(markdown, 500)] == [
        [],
        ["A", "b_c *"],
        ["A", "b_c *", "D"],
        ["A", "C#"],
    ]


def test_results_with_one_url_get_a_file_each():
    assert len({path for path, _ in noted(*[{"url": "https://e.org/a"}] * 2)[1]}) == 2


@pytest.mark.parametrize(
    ("link", "rules", "is_found"),
    [
        ("https://e.org/~a/?b=1&c=2&utm_source=news", {}, True),
        ("https://e.org/%7ea/?c=2&b=1", {}, True),
        ("https://e.org/~a/?b=2", {}, False),
        ("https://e.org/~a/?b=2", {"ignore_query": True}, True),
        ("http://www.e.org/~a?b=1&c=2", {}, False),
        ("http://www.e.org/~a?b=1&c=2", {"fold_similar": True}, True),
    ],
)
def test_a_link_finds_the_page_that_the_crawl_took_it_for(link, rules, is_found):
    tree, _ = noted({"url": "https://e.org/~a/?b=1&c=2"}, **rules)
    assert bool(tree.find(link)) == is_found


def test_a_folder_and_its_index_share_a_file_only_if_they_say_the_same():
    folder, index = ({"url": url, "markdown": f"[a]({url}#a)"} for url in ("http://e.org/", "http://e.org/index.html"))
    tree, (file, twin) = noted(folder, index)
    assert file[1].endswith("[a](#a)\n") and twin is None
    assert tree.find(index["url"]).path == file[0] == "e.org/index.md"
    assert all(noted(folder, index | {"markdown": "Other."})[1])
