"""Debian's MediaWiki on SQLite, with short URLs such as `/wiki/Tides`."""

import contextlib
from xml.sax.saxutils import escape

from tests.support.software.base import UNPACKED, PhpServer, prose

TITLES = ["Tides", "Lighthouses", "Knots", "Charts", "Harbours", "Pilotage", "Überfahrt", "Deleting a waypoint"]
ROUTER = """<?php
if (!str_starts_with($_SERVER['REQUEST_URI'], '/wiki/')) return false;
$_SERVER['SCRIPT_NAME'] = '/index.php';
require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
"""
SETTINGS = """
$wgArticlePath = '/wiki/$1';
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgLocalisationCacheConf['store'] = 'array';
if (file_exists(__DIR__ . '/extra.php')) require __DIR__ . '/extra.php';
"""


def _revisions():
    """Each page's texts, oldest first. Articles have a history, a category and a link to a page that is missing."""
    pages = {"Main Page": [f"{prose('Main Page')}\n" + "".join(f"* [[{title}]]\n" for title in TITLES[:5])]}
    for title, following in zip(TITLES, [*TITLES[1:], "Unwritten"], strict=True):
        first = f"'''{title}''' is an article. {prose(title)}"
        second = f"{first}\n== Use ==\n{prose(title + ' use')} See [[{following}]].\n[[Category:Seamanship]]"
        pages[title] = [first, second]
    return pages | {"Tide": ["#REDIRECT [[Tides]]"]}


def _dump():
    def revision(day, text):
        author = "<contributor><username>Keeper</username></contributor>"
        return (
            f"<revision><timestamp>2024-03-0{day}T12:00:00Z</timestamp>{author}<text>{escape(text)}</text></revision>"
        )

    pages = "".join(
        f"<page><title>{title}</title>{''.join(revision(*each) for each in enumerate(texts, 1))}</page>"
        for title, texts in _revisions().items()
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">{pages}</mediawiki>'


class MediaWiki(PhpServer):
    """A wiki of nine articles, whose paths are `articles`."""

    root = UNPACKED / "usr/share/mediawiki"
    articles = tuple(f"/wiki/{title.replace(' ', '_')}" for title in ["Main Page", *TITLES])

    def __enter__(self):
        settings = self.folder / "LocalSettings.php"
        self.env = [f"MW_CONFIG_FILE={settings}"]
        (self.folder / "router.php").write_text(ROUTER)
        database = ["--dbtype=sqlite", f"--dbpath={self.folder}/data", f"--confpath={self.folder}"]
        site = [f"--server={self.url}", "--scriptpath=", "--skins=Vector", f"--pass={self.password}"]
        self._maintain("install", *database, *site, "Harbour Wiki", self.username)
        settings.write_text(settings.read_text() + SETTINGS)
        self._maintain("deleteBatch", input="Main Page")  # The installer's is newer than ours, and would hide it.
        self._maintain("importDump", input=_dump())
        return super().__enter__()

    @contextlib.contextmanager
    def configured(self, php):
        """With one more line of settings. It is a file of its own, since PHP keeps those that it has compiled."""
        (extra := self.folder / "extra.php").write_text(f"<?php {php}")
        try:
            yield
        finally:
            extra.unlink()

    def _maintain(self, script, *arguments, **options):
        self.run("env", *self.env, "php", self.root / f"maintenance/{script}.php", *arguments, **options)
