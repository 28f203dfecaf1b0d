"""Hubs: pages that list other pages. They seldom share a subject with the query, yet lead to most answers."""

import re
from urllib.parse import unquote, urlsplit

from workers.research.pages import Candidate, SourcePage

SITE_INDEX = 0.5
NEXT_PAGE = 0.4
OVERVIEW = 0.15
DECAY = 0.85  # For each hop from the first page: a deeper index covers less of the site.

_WIDE = "alphabetical|complete|full|general|global|keyword|module|site|subject|table of|website"
_SITE_INDEX = re.compile(
    rf"(({_WIDE}) )*(contents|index|site ?map|archives?)|(all|alle|tous les|toutes les|todas las|todos los) \w+"
    r"|special pages|spezialseiten|pages spéciales|páginas especiales"  # A wiki's way to its list of all pages.
    r"|(inhalts|stichwort)verzeichnis|archiv|sommaire|table des matières|plan du site|[íi]ndice|mapa del sitio"
    r"|sumário|inhoudsopgave|spis treści|содержание|оглавление|карта сайта|目次|索引|サイトマップ|目录|目錄|목차",
    re.I,
)
_OVERVIEW = re.compile(r"(\S+ ){0,3}(index|reference|documentation|docs|manual|guides?|faqs?|help|api)", re.I)
# Addresses keep these words on sites in most languages.
_PAGE_NUMBER = re.compile(r"[/?&]paged?[/=-]?\d+(/|&|$)", re.I)
_CATEGORY = re.compile(r"/([ck]at[eé]gor\w+|tags?|topics?)[/:]", re.I)
_WIKI_TOOL = re.compile(r"[/=](Special|Spezial|Sp%C3%A9cial|Especial|Speciale|Speciaal|Specjalna)(:|%3A)")


def hub_score(link: Candidate, label: str, source: SourcePage) -> float:
    """How likely a link is to lead to a useful list of pages, whatever the query."""
    if _SITE_INDEX.fullmatch(label):
        return SITE_INDEX * DECAY ** (link.depth - 1)
    # Only a list that was worth reading is paged through, and not an article's comments.
    if _PAGE_NUMBER.search(link.url) and (source.candidate.hub_score >= NEXT_PAGE or not source.candidate.depth):
        return NEXT_PAGE
    return OVERVIEW if link.depth == 1 and _OVERVIEW.fullmatch(label) else 0


def is_wiki_tool(url: str) -> bool:
    """Whether it is one of a wiki's special pages, whose names ("Export pages", "Block list") sound like articles."""
    return bool(_WIKI_TOOL.search(url))


def is_listing(url: str) -> bool:
    """Whether the address is that of a category, a tag or a later page of posts, which only repeat other pages."""
    return bool(_PAGE_NUMBER.search(url) or _CATEGORY.search(unquote(urlsplit(url).path)))
