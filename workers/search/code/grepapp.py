"""grep.app, through its hosted MCP server."""

import re

import re2

from workers.search.client import present
from workers.search.code.base import CodeProvider, code_hit
from workers.search.hit import Hit

_FILE = re.compile(r"^Repository: (.+)\nPath: (.+)\nURL: (.+)(?:\nLicense: (.+))?", re.M)
_SNIPPET = re.compile(r"^--- Snippet \d+ \(Line (\d+)\) ---\n", re.M)

# It knows a language only by GitHub's spelling. These are the common ones that are not simply capitalised.
_SPELLED = """
    JavaScript TypeScript JSX TSX PHP HTML CSS SCSS SQL PLpgSQL JSON YAML TOML XML HCL MDX OCaml PowerShell CMake MATLAB
    GraphQL CoffeeScript Objective-C GDScript GLSL VHDL SystemVerilog TeX WebAssembly reStructuredText
"""
_LANGUAGES = {name.lower(): name for name in _SPELLED.split()}


class GrepApp(CodeProvider):
    name = "grepapp"

    async def search(self) -> None:
        request, language = self.request, self.language
        if language:
            language = _LANGUAGES.get(language.lower(), language.title() if language.islower() else language)
        arguments = {
            "query": request.query,
            "useRegexp": request.regex,
            "repo": request.repository,
            "path": request.path,
            "language": language and [language],
        }
        for text in await self.call_tool(self.url, "searchGitHub", present(arguments)):
            if file := _FILE.search(text):
                self.found([self._hit(file, text)])
            else:
                self.note(text)

    def _hit(self, file: re.Match[str], text: str) -> Hit:
        _, *parts = _SNIPPET.split(text)
        snippets = [snippet.rstrip() for snippet in parts[1::2]]
        lines = [int(first) + self._lines_before_match(text) for first, text in zip(parts[::2], snippets, strict=True)]
        return code_hit(file[1], file[2], file[3], list(zip(lines, snippets, strict=True)), license=file[4])

    def _lines_before_match(self, snippet: str) -> int:
        """It numbers a snippet's first line, not the line that matched."""
        query = self.request.query
        match = re2.search("(?im)" + (query if self.request.regex else re2.escape(query)), snippet)
        return snippet.count("\n", 0, match.start()) if match else 0
