"""Finds a Chromium to render with, without importing Playwright."""

import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from common.settings import Settings

# Headless shells come first: they start sooner and render with less CPU.
_COMMANDS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
)
_PLAYWRIGHT_BUILDS = {
    "chromium-headless-shell": ("*/chrome-headless-shell", "*/headless_shell"),
    "chromium": ("*/chrome", "*/*.app/Contents/MacOS/*"),
}


def find(settings: Settings) -> Path | None:
    """LONGLINE_BROWSER_PATH if it is set, else a Chromium on PATH, else the one that Playwright installed."""
    if settings.browser_path:
        return settings.browser_path if shutil.which(settings.browser_path) else None
    on_path = next(filter(None, map(shutil.which, _COMMANDS)), None)
    return Path(on_path) if on_path else _installed_by_playwright()


def _installed_by_playwright() -> Path | None:
    spec = find_spec("playwright")
    if not spec or not spec.origin:
        return None
    driver = Path(spec.origin).parent / "driver" / "package"
    revisions = {b["name"]: b["revision"] for b in json.loads((driver / "browsers.json").read_bytes())["browsers"]}
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    root = driver / ".local-browsers" if chosen == "0" else Path(chosen or f"{cache}/ms-playwright").expanduser()
    for name, patterns in _PLAYWRIGHT_BUILDS.items():
        folder = root / f"{name.replace('-', '_')}-{revisions[name]}"
        for pattern in patterns:
            if path := next(filter(shutil.which, folder.glob(pattern)), None):
                return path
    return None
