"""The page cache. These commands use the database itself, so they run where the server's settings are."""

from cli.database import operator
from cli.group import default_of, new_app
from cli.options import AsJson
from cli.output import terminal
from cli.output.terminal import count, say, show_json
from cli.settings import settings
from common import limits
from models.store.crawl import cache

app = new_app(name="cache", help="Show or clear the page cache, which jobs with --max-age use.")


@default_of(app)
@app.command()
def show(json: AsJson = False) -> None:
    """Show how much the cache holds."""
    with operator() as conn:
        usage = cache.usage(conn)
    cap = settings().cache_mb
    if json:
        return show_json(usage | {"max_bytes": cap * limits.MIB})
    terminal.show(f"{count(usage['pages'], 'page')}, {usage['bytes'] / limits.MIB:,.1f} of {cap:,} MiB")


@app.command()
def clear() -> None:
    """Empty the cache. Jobs keep their results."""
    with operator() as conn:
        pages = cache.usage(conn)["pages"]
        cache.clear(conn)
    say(f"Cleared {count(pages, 'page')}.")
