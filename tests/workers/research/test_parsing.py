"""Passages, mentions and word matching."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.document import Page
from workers.research.keywords import keywords, specific_keywords
from workers.research.pages import Mention, Passage
from workers.research.parsing import PASSAGE_CHARS, parse_page
from workers.research.scorers.lexical import LexicalRelevance

A, B = "https://example.org/a_(b)", "https://example.org/b"


def read(markdown, **fields):
    return parse_page(Page(formats={"markdown": markdown}, **fields))


def described(markdown, url=B):
    return [mention.text for mention in read(markdown, links=[url]).links[url]]


def test_passages_are_plain_text_under_their_heading():
    parsed = read(f"## 2.1. Tides\n\n**High** `water` is \\_early\\_, says [the chart]({B}).\n\n```\n# a * b\n```")
    assert parsed.passages == [Passage("Tides", "High water is _early_, says the chart. # a * b")]


def test_code_and_escapes_keep_their_signs():
    text = read("*Try* `count(*) | a &lt; b`, \\&amp; &lt;x>\n\n| a\\|b | c |\n| --- | --- |").passages[0].text
    assert text == "Try count(*) | a &lt; b, &amp; <x> a|b c"


@pytest.mark.parametrize("form", ["[{}]({})\n: {}", "### [{}]({})\n\n{}"])
def test_the_line_under_a_lone_link_describes_it(form):
    assert "ebb: Tide tables" in described(form.format("ebb", B, "Tide tables. And more."))


def test_a_list_of_links_gives_mentions_but_no_passages():
    parsed = read(f"- [1.1. Neap tides]({A}#neap)\n- [Spring tides]({A}#spring)", links=[A])
    assert parsed.links[A] == [Mention("", "Neap tides", True), Mention("", "Spring tides", True)]
    assert (parsed.passages, parsed.link_share) == ([], 1)


def test_a_nested_entry_has_the_subject_of_the_one_above():
    index = f"- tides\n  - neap, [Tables]({B})\n    - [Old]({B})\n  - [spring]({B})\n\n# Sky\n\n  - [Rain]({B})"
    assert described(index) == ["tides: neap, Tables", "neap: Old", "tides: spring", "Rain"]


@pytest.mark.parametrize("form", ["- [{}]({}) {}", "| [{}]({}) | {} |"])
def test_all_of_an_entry_describes_the_link_that_opens_it(form):
    assert described(form.format("Ebb", B, "A tool. It gives tide tables.")) == ["Ebb A tool. It gives tide tables."]


@pytest.mark.parametrize("target", [A, f"<{A}>", A.replace("(", "\\(").replace(")", "\\)"), f'{A} "Title"'])
def test_a_mention_is_the_link_within_its_sentence(target):
    parsed = read(f"We bake. For tides see [this]({target}) first. We brew.", links=[A, B], anchors={B: "Menu"})
    assert parsed.links == {
        A: [Mention("this", "For tides see this first", False)],
        B: [Mention("Menu", "Menu", True)],
    }


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["tide", " ", ". ", "\n", "\n\n", "潮" * 90, "x" * 400]), max_size=60).map("".join))
def test_passages_are_short_and_lose_no_letter(text):
    passages = [passage.text for passage in read(text).passages]
    assert all(len(passage) <= 1.25 * PASSAGE_CHARS + 1 for passage in passages)
    assert list(filter(str.isalpha, "".join(passages))) == list(filter(str.isalpha, text))


@pytest.mark.parametrize(
    "unit", ["[", "[a](", "![a](b ", "[a](b(", "[a](b[a]", "a`", "&", "*", "> ", "1.", "\\[", '[a](b "']
)
def test_long_runs_of_markup_are_read(unit):
    assert read(unit * 50_000 + "\n\n# Tides\n\nHigh water.").passages[-1] == Passage("Tides", "High water.")


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("How do I sort lists?", "Sorting a list"),
        ("GRÖSSE", "Die Größe"),
        ("潮汐表", "今日の潮汐表です"),
        ("the who", "The Who"),
    ],
)
def test_words_match_across_forms_and_scripts(query, match):
    matched, other = LexicalRelevance(query).estimate([match, "How do I bake a cake?"])
    assert matched > 0.9
    assert other == 0


@pytest.mark.parametrize(("query", "text"), [("Konten", "Die Benutzerkonten"), ("installations", "Installer")])
def test_compounds_and_other_languages_endings_match_in_part(query, text):
    matched, other = LexicalRelevance(query).estimate([text, "Die Prüfung du paquet"])
    assert matched > 0.6
    assert other == 0


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Wie stelle ich die Uhr des Servers?", "stelle Uhr Servers"),
        ("Où sont les marées dans le port ?", "marées port"),
        ("Why does the test die with an index error?", "test die index error"),
        ("os module", "os module"),
    ],
)
def test_stop_words_are_those_of_the_querys_language(query, expected):
    assert keywords(query) == expected.split()


def test_long_uncommon_words_are_the_most_specific():
    assert specific_keywords("How do I moor something without an anchor?") == ["anchor", "moor"]


def test_rare_words_count_for_more():
    *_, common, rare = LexicalRelevance("harbour tide").estimate([*(f"harbour {n}" for n in range(50)), "tide 0"])
    assert rare > common
