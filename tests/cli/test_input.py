"""Flags, lists of URLs, settings and the output folder."""

import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from cli import main, urllist
from cli.commands.config import VARIABLES
from cli.flags import flag
from cli.output.files import save
from cli.output.folder import Folder
from cli.output.terminal import as_json
from models.errors import Invalid, Precondition
from models.requests import KINDS
from models.requests.crawl import ResumeRequest

A, B = "https://example.org/a", "https://example.org/b?x=1,2"


def command(name):
    return typer.main.get_command(main.app).get_command(None, name)


@pytest.mark.parametrize(("name", "schema"), [*KINDS.items(), ("resume", ResumeRequest)])
def test_every_field_has_a_flag_with_help(name, schema):
    flags = {option: param.help for param in command(name).params for option in param.opts}
    assert all(flags[flag(field)] for field in schema.model_fields.keys() - {"url", "urls", "query"})


def test_every_command_and_setting_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    for name in (name for section in main.COMMANDS.values() for name in section):
        assert command(name).help
    assert [name for name in VARIABLES if f"`{name}`" not in (docs / "settings.md").read_text()] == []


def test_help_imports_nothing_heavy():
    script = "import sys, cli.main; cli.main._run(['--help']); print('pydantic' in sys.modules, 'rich' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False False\n")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["crawl", "ftp://example.org"], "URL: 'ftp://example.org'"),
        (["crawl", A, "--max-pages", "0"], "--max-pages"),
        (["crawl", A, "--max-page", "1"], "--max-page"),
        (["crawl", A, "--include", "re:("], "--include"),
        (["crawl", A, "--changes-only"], "--changes-only needs --since"),
        (["crawl", A, "--json", "--jsonl"], "--jsonl"),
        (["scrape", A, "--keep-selector", "a["], "--keep-selectors"),
        (["scrape", A, "-H", "hush"], "--headers"),
        (["scrape", A, "--action", "{"], "--actions: not valid JSON"),
        (["scrape", A, "--format", "markdown,pdf"], "--formats"),
        (["scrape", A, "--format", "screenshot"], "-o DIR"),
        (["scrape", A, "-o", __file__], "it is a file"),
        (["scrape", A, "-o", "page.md"], "redirect the output"),
        (["crawl", A, "-o", "no/such.csv"], "in a folder that exists"),
        (["export", "1", "-o", "."], "is not a file"),
        (["crawl", A, "--detach", "-o", "out"], "--detach gives no results"),
        (["resume", "1", "--detach", "--jsonl"], "--detach gives no results"),
        (["scrape", "urls.txt"], "no file 'urls.txt'"),
        (["search", " "], "QUERY"),
        (["docs", "q", "--job", "1", "--resolve"], "--resolve"),
        (["jobs"], "LONGLINE_CACHE_MB"),
        (["config", "set", "alow_hosts", "a"], "LONGLINE_ALLOW_HOSTS?"),
        (["config", "set", "flower_port", "x"], "LONGLINE_FLOWER_PORT"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, named, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("LONGLINE_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("LONGLINE_CACHE_MB", "many")  # So that nothing here could go on to start a job.
    assert main._run(arguments) == 2
    assert named in (message := capsys.readouterr().err) and "hush" not in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# Saved\r\n\r\n {A}  # first\r\n\u200b{B}\xa0\r\n",
        f"{A}\r{B}\r",
        f"\"{A}\"\n'{B}'\n",
        f"url\nexample.org/a\n{B}\n",
        f'Title,URL\n"A, too",{A}\n,\nB,"{B}"\n',
        f"Export of example.org\n\nName;Link\nA;{A}\nB;{B}\n",
        f'sep=,\nreferrer,url\n{A},{A}\n{A},"{B}"\n',
        f'note,url\n"two\nlines",{A}\n,"{B}"\n',
        f"1\t{A}\n2\t{B}\n",
        f"Reading list\n- [A]({A})\n2. <{B}>\n",
        f'[\n "{A}",\n "{B}"\n]',
        f"{A}, {B}\n",
        f'// Saved from https://example.org, twice\n[\n "{A}",\n "{B}"\n]',
        f'//saved\n["{A}",\n"{B}"]',
        f'# Saved\r\n["{A}", "{B}"]\r\n',
        f'/* Saved\n today */\n[ // two\n "{A}", // first\n // "{A}/old",\n /* last */ "{B}",\n]',
        f'Reading list\n["{A}", "{B}"]',
        f'["{A}"]\n["{B}"]\n'.replace("/", "\\/"),
        f'["A"]({A})\n[B]({B})\n',
        f'```json\n["{A}", "{B}"]\n```\n',
    ],
)
def test_lists_as_people_save_them(text, encoding):
    assert urllist.parse(text.encode(encoding), "list") == [A, B]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"# nothing\n", "no URL"),
        (f"{A}\noops\n".encode(), "line 2"),
        (f"//saved\n//example.org/a\n{B}\n".encode(), "line 2"),
        (f'// Saved\n[\n"{A}",\n"oops"\n]'.encode(), "line 4"),
        (f'// Saved\n[\n"{A}",\n'.encode(), "cut short"),
        (f'[{{"url": "{A}"}},\n{{"url": "{B}"}}]'.encode(), "only URLs"),
        (f"['{A}',\n'{B}']".encode(), "double quotes"),
        (f'{{"urls": ["{A}",\n"{B}",\n"{B}"]}}'.encode(), "only URLs"),
        (f"htps://example.org\n{A}\n".encode(), "line 1"),
        (f"{A},First\n{A},Second\n".encode(), "another column"),
        (f"from,to\n{A},{A}\n".encode(), "several columns"),
        (f"name,url\nB,{B}\n".encode(), "more cells"),
        (f"{A}é\n".encode("cp1252"), "UTF-8"),
        (b"PK\x03\x04\x14\x01\x00\x00\x08x", "not text"),
    ],
)
def test_an_unclear_list_is_refused(data, named):
    with pytest.raises(Invalid, match=named):
        urllist.parse(data, "list")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([A, B, "url", "a", *',;\t|"\n\n\n #-[]']), max_size=14))
def test_any_list_gives_urls_or_a_clear_error(pieces):
    try:
        assert all(url.startswith("https://") for url in urllist.parse("".join(pieces).encode(), "list"))
    except Invalid as error:
        assert error.message.startswith("list: ")


def test_a_row_that_looks_like_a_comment_is_not_dropped_silently(capsys):
    assert urllist.parse(f"name,url\nOne,{A}\n#1 seller,{A}x\n# Old,{A}y\n#{A}z".encode(), "list") == [A]
    assert re.findall(r"line (\d) is taken as a comment", capsys.readouterr().err) == ["3"]


def test_a_replaced_file_stays_private(tmp_path):
    (path := tmp_path / "items.csv").touch(mode=0o600)
    save(path, [b"new"])
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_json_holds_no_raw_control_character():
    assert as_json("\x1b\x9bé") == '"\\u001b\\u009bé"'.encode()


def test_links_in_the_folder_are_not_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "mine").write_text("mine")
    (host := tmp_path / "out/example.org").mkdir(parents=True)
    (host / "a.md").symlink_to(outside / "mine")
    (host / "dir").symlink_to(outside)
    folder = Folder(tmp_path / "out")
    folder.begin({"kind": "crawl", "request": {}})
    folder.add([{"seq": 1, "url": A, "outcome": "ok", "markdown": "page", "links": [B]}])
    with pytest.raises(Precondition, match="is a link"):
        folder.add([{"seq": 2, "url": "https://example.org/dir/b", "outcome": "ok", "markdown": "page"}])
    assert (host / "a.md").read_text().endswith("page\n") and (host / "a.md.links.txt").read_text() == f"{B}\n"
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]


def test_config_set_is_private_and_never_shown(longline, capfd):
    longline = longline.inline(capfd)
    longline("config", "set", "exa_api_key", input="hu'sh #1\n")
    longline("config", "set", "allow-hosts=a.test,10.0.0.0/8")
    found = longline.json("config")
    assert found["settings"]["LONGLINE_ALLOW_HOSTS"] == {"value": "a.test,10.0.0.0/8", "source": "config"}
    assert found["settings"]["EXA_API_KEY"] == {"value": "**********", "source": "config"}
    assert stat.S_IMODE(Path(found["file"]).stat().st_mode) == 0o600


def test_config_names_a_saved_line_that_has_no_effect(longline, capfd):
    longline = longline.inline(capfd)
    longline("config", "set", "log_level", "debug")
    with Path(longline.json("config")["file"]).open("a") as file:
        file.write("ALLOW_HOSTS=a.test\n")
    shown = longline("config")
    assert "ALLOW_HOSTS is not one of the settings" in shown.stderr and "DEBUG" in shown.stdout


def test_the_cache_is_shown_and_cleared(served, site):
    site.fan(1)
    served("scrape", site.url, "--max-age", 60)
    assert "Cleared 1 page" in served("cache", "clear").stderr and served.json("cache", "show")["pages"] == 0


def test_the_browser_is_named_and_not_fetched_twice(served, tmp_path):
    assert "Chrom" in served("browser", "status").stdout
    assert "is not a program" in served("browser", code=5, env={"LONGLINE_BROWSER_PATH": str(tmp_path / "no")}).stderr
    assert "already" in served("browser", "install", env={"LONGLINE_BROWSER_PATH": sys.executable}).stderr


@pytest.mark.parametrize(("name", "scheme"), [("LONGLINE_DATABASE_URL", "postgres"), ("LONGLINE_BROKER_URL", "redis")])
def test_a_malformed_address_is_named_without_its_password(longline, capfd, name, scheme):
    message = longline.inline(capfd)("migrate", code=2, env={name: f"{scheme}://me:hush/1@127.0.0.1:1/0"}).stderr
    assert name in message and "hush" not in message
