"""What code providers share: one hit for each file, showing its first match."""

from typing import Any

from models.requests.search import CodeRequest
from workers.search.hit import SNIPPET_LENGTH, Hit
from workers.search.provider import Provider

OTHER_MATCHES = 10

# File extensions and short names that people use for a language.
_LANGUAGE_ALIASES = {
    **{"py": "python", "js": "javascript", "ts": "typescript", "rs": "rust", "rb": "ruby", "kt": "kotlin"},
    **{"cs": "c#", "csharp": "c#", "fs": "f#", "fsharp": "f#", "cpp": "c++", "cc": "c++", "objc": "objective-c"},
    **{"sh": "shell", "bash": "shell", "zsh": "shell", "ps1": "powershell", "golang": "go", "pl": "perl"},
    **{"hs": "haskell", "ex": "elixir", "erl": "erlang", "clj": "clojure", "jl": "julia", "ml": "ocaml"},
    **{"md": "markdown", "yml": "yaml", "tf": "hcl", "terraform": "hcl"},
}


class CodeProvider(Provider[CodeRequest]):
    bucket = "code"

    @property
    def language(self) -> str | None:
        """The full name of the language that was asked for."""
        given = self.request.language
        return given and _LANGUAGE_ALIASES.get(given.lower(), given)

    def accepts(self, hit: Hit) -> bool:
        """Services match names loosely: `acme/tide` also finds `acme/tidepool`."""
        repository = f"/{hit.fields['repository']}".lower()
        wanted = self.request.repository
        in_repository = not wanted or repository.endswith(f"/{wanted}".lower())
        return in_repository and (self.request.path or "").lower() in hit.fields["path"].lower()


def code_hit(repository: str, path: str, url: str, matches: list[tuple[int | None, str]], **metadata: Any) -> Hit:
    """`matches` holds the line of each match, from 1, and the text around it."""
    (line, snippet), *others = matches or [(None, "")]
    metadata["other_matches"] = [{"line": n, "snippet": text[:SNIPPET_LENGTH]} for n, text in others[:OTHER_MATCHES]]
    return Hit(
        f"{url.partition('#')[0]}#L{line}" if line else url,
        f"{repository}/{path}",
        snippet,
        metadata=metadata,
        fields={"repository": repository, "path": path, "line": line},
        identity=f"{repository.lower()}/{path}",
    )
