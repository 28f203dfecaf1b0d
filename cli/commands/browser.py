"""The Chromium that workers render with."""

import subprocess
import sys

import typer

from cli.group import default_of, new_app
from cli.output.terminal import one_line, say, show
from cli.settings import settings as read_settings
from common import chromium
from common.settings import Settings
from models.errors import Precondition, Upstream

app = new_app(name="browser", help="Install Chromium, or show which one is used. Only script-built pages need it.")


def describe(settings: Settings) -> str:
    """The browser and its version. Raises if there is none that runs."""
    if settings.browser_endpoint:
        return "a remote Chrome (LONGLINE_BROWSER_ENDPOINT)"
    if not (path := chromium.find(settings)):
        if settings.browser_path:
            raise Precondition("browser_broken", f"LONGLINE_BROWSER_PATH: {settings.browser_path} is not a program")
        raise Precondition("browser_missing", "There is no Chromium. To get one, run `longline browser install`")
    try:
        run = subprocess.run([path, "--version"], capture_output=True, text=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Precondition("browser_broken", f"{path} does not run: {error}") from None
    if run.returncode:
        hint = "If it lacks a library, run `longline browser install --with-deps`"
        raise Precondition("browser_broken", f"{path} does not run: {one_line(run.stderr)[-300:]}. {hint}")
    return f"{one_line(run.stdout)} at {path}"


@default_of(app)
@app.command()
def status() -> None:
    """Show which Chromium is used."""
    show(describe(read_settings()))


@app.command()
def install(
    with_deps: bool = typer.Option(False, "--with-deps", help="Also install the system's libraries; needs root."),
    force: bool = typer.Option(False, "--force", help="Download it even if a Chromium is there."),
) -> None:
    """Download Playwright's headless Chromium."""
    settings = read_settings()
    if chromium.find(settings) and not (force or with_deps):
        return say(f"There is already {describe(settings)}. --force downloads Playwright's too.")
    options = ["--only-shell", *(["--with-deps"] if with_deps else []), *(["--force"] if force else [])]
    if subprocess.run([sys.executable, "-P", "-m", "playwright", "install", *options, "chromium"], stdout=2).returncode:
        raise Upstream("install_failed", "The download failed. Your system's `chromium` package works too")
    say(f"Ready: {describe(settings)}")
