"""The docs' links lead somewhere, and their flags, settings and request fields are those of the code."""

import re
from pathlib import Path

import pytest
import typer

from cli.main import app
from common.providers import ProviderSettings
from common.settings import Settings
from models.requests import KINDS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]}
MANUAL = "\n".join(text for path, text in PAGES.items() if path.name != "CHANGELOG.md")
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", PAGES[page], flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_and_anchors_exist(page):
    assert not [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_readme_links_to_every_page():
    assert {path for path, _ in links(ROOT / "README.md")} >= PAGES.keys() - {ROOT / "README.md"}


@each_page
def test_commands_and_their_flags_exist(page):
    root = typer.main.get_command(app)
    for line in re.findall(r"(?<![\w/-])longline ([a-z][^`|#)\n]*)", PAGES[page].replace("\\\n", "")):
        command, words = root, re.sub(r"'.*?'|\".*?\"", "", line).split()
        if words[0] not in root.commands:
            assert not re.search(rf"(^|`)longline {words[0]}\b", PAGES[page], re.M), line
            continue
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
            assert command, line
        flags = {name for param in command.params for name in (*param.opts, *param.secondary_opts)}
        assert {word for word in words if re.match(r"--?[a-zA-Z]", word)} <= flags, line


def test_settings_are_those_of_the_code():
    fields = {*Settings.model_fields, *ProviderSettings.model_fields} - {"stack", "stack_dir", "trust_command"}
    names = {f"LONGLINE_{name}".upper() for name in fields}
    assert set(re.findall(r"LONGLINE_[A-Z0-9_]+", MANUAL)) <= names
    listed = PAGES[ROOT / "docs/settings.md"]
    assert not [name for name in fields if name.upper() not in listed]


def test_every_request_field_is_documented():
    assert not {name for schema in KINDS.values() for name in schema.model_fields if f"`{name}" not in MANUAL}
