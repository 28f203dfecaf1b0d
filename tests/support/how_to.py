"""Follows a page of docs/how-to as a reader would, with loopback servers in place of its example hosts."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.schedules import RARELY

HOW_TO = Path(__file__).parents[2] / "docs/how-to"
_BLOCK = re.compile(r"(?:Save \w+ as `(?P<file>[\w.]+)`[^\n]*\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.S)


def saved_file(page, name):
    """The code that a page tells its reader to save under this name."""
    return next(block["code"] for block in _BLOCK.finditer((HOW_TO / page).read_text()) if block["file"] == name)


class HowTo:
    """Calling it runs the page's next block of commands. Leaving it checks that all ran and printed what it shows.

    `replacements` maps the page's placeholders to the test's values. `serve` stands in for `longline serve`.
    """

    def __init__(self, page, folder, env, replacements, serve=lambda: None):
        self.folder, self.replacements, self._serve = folder, replacements, serve
        self._env = env | {"PATH": f"{Path(sys.executable).parent}:{env['PATH']}"}
        self._blocks = list(_BLOCK.finditer((HOW_TO / page).read_text()))
        self._commands = [block["code"] for block in self._blocks if block["language"] == "sh"]
        self._printed = ""

    def __enter__(self):
        (self.folder / ".variables").touch()
        for block in self._blocks:
            if block["file"]:
                (self.folder / block["file"]).write_text(self._filled(block["code"]))
        return self

    def __exit__(self, error, *_):
        if not error:
            assert not self._commands
            for shown in self.shown("text"):
                assert set(_without_numbers(shown)) <= set(_without_numbers(self._printed)), self._printed

    def __call__(self, *, extra=""):
        """`extra` is added to the end of the block's last command."""
        if self._commands[0] == "longline serve\n":
            self._commands.pop(0)
            self._serve()
        self._last = f"{self._commands.pop(0).rstrip()} {extra}"
        return self.again()

    def again(self):
        return self.run(self._last)

    def run(self, commands):
        """The standard output. Shell variables last from one call to the next."""
        script = f"set -aeo pipefail; source .variables\n{self._filled(commands)}\nexport -p >.variables"
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 120}
        ended = subprocess.run(["bash", "-c", script], cwd=self.folder, env=self._env, check=False, **options)
        assert ended.returncode == 0, (commands, ended.stdout, ended.stderr)
        self._printed += ended.stdout + ended.stderr
        return ended.stdout

    def shown(self, language):
        """The page's examples of output in this language."""
        blocks = (block for block in self._blocks if block["language"] == language and not block["file"])
        return [self._filled(block["code"]) for block in blocks]

    def _filled(self, text):
        for placeholder, value in self.replacements.items():
            text = text.replace(placeholder, value)
        assert "example.org" not in text, f"This would reach the internet: {text}"
        return re.sub(r"--cron ('.*?'|\S+)", f"--cron '{RARELY}'", text)  # No run may fall due during a test.


def _without_numbers(text):
    return [re.sub(r"[0-9a-f]{16}|\d+", "N", line).strip() for line in text.splitlines()]
