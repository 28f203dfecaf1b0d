"""The `longline` command: its subcommands, error messages and exit codes."""

import gc
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from cli.group import Commands, lazy_group, new_app
from common import __version__
from models.errors import LonglineError

COMMANDS: Commands = {
    "Start a job": {
        "crawl": ("submit:crawl", "Read a whole site into Markdown."),
        "scrape": ("submit:scrape", "Read pages into Markdown."),
        "map": ("submit:map_", "List a site's URLs."),
        "search": ("submit:search", "Search the web."),
        "research": ("submit:research", "Gather evidence for a question by following links."),
        "code": ("submit:code", "Search public code."),
        "docs": ("submit:docs", "Search a library's docs, or the pages of a crawl."),
    },
    "Look after jobs": {
        "jobs": ("jobs:jobs", "List jobs, newest first."),
        "status": ("jobs:status", "Show a job's status."),
        "results": ("jobs:results", "Print or save a job's results."),
        "export": ("jobs:export", "Export a job as JSONL, CSV, a zip, llms.txt or chunks."),
        "cancel": ("jobs:cancel", "Stop jobs and keep what they saved."),
        "resume": ("jobs:resume", "Go on with a job that ended early."),
        "delete": ("jobs:delete", "Delete jobs and their results."),
        "schedules": ("schedules:app", "List, run, edit, pause and delete the schedules that --cron creates."),
    },
    "Run the service": {
        "serve": ("serving:serve", "Run the API, the workers and Flower together."),
        "api": ("serving:api", "Run the API alone; needs Redis."),
        "worker": ("serving:worker", "Run one worker alone; needs Redis."),
        "flower": ("serving:flower", "Run Flower alone; needs Redis."),
        "migrate": ("serving:migrate", "Bring the database's schema up to date."),
        "mcp": ("mcp:mcp", "Serve the tools for agents over MCP, on stdio."),
    },
    "Set up": {
        "doctor": ("doctor:doctor", "Check that each part and each configured service works."),
        "config": ("config:app", "Show or change settings."),
        "browser": ("browser:app", "Install Chromium, or show which one is used."),
        "cache": ("cache:app", "Show or clear the page cache."),
        "keys": ("keys:app", "Create, list and revoke API keys."),
        "webhook-secret": ("webhooks:secret", "Print the secret that signs your webhooks."),
    },
}
EXIT_CODES = {"validation": 2, "not_found": 3, "upstream": 4, "precondition": 5, "cancelled": 6}

app = new_app(cls=lazy_group(COMMANDS))


@app.callback(invoke_without_command=True)
def longline(
    ctx: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False
) -> None:
    """Crawl, scrape and research the web into clean Markdown. Try: longline crawl example.org -o out/"""
    if version or not ctx.invoked_subcommand:
        typer.echo(f"longline {__version__}" if version else ctx.get_help())
        raise typer.Exit


def main() -> NoReturn:
    gc.disable()  # Imports make no garbage, yet looking for it slows them. Whatever runs for long turns it on again.
    # httpx imports its own command line, with Rich and Pygments, unless that fails. It would add a fifth to start-up.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = _run(sys.argv[1:])
    os._exit(code)  # All output is flushed as it is written, and unloading the modules would take 0.2 s.


def _run(arguments: list[str]) -> int:
    try:
        command = typer.main.get_command(app)
        with command.make_context("longline", arguments) as ctx:
            command.invoke(ctx)
    except typer.Exit as error:
        return error.exit_code
    except typer.TyperException as error:
        usage = getattr(error, "ctx", None)
        hint = f"\nTry `{usage.command_path} --help`." if usage else ""
        return _fail(error.format_message() + hint, error.exit_code)
    except LonglineError as error:
        return _fail(f"{error.message} [{error.code}]", EXIT_CODES[error.kind])
    except (KeyboardInterrupt, typer.Abort):
        return EXIT_CODES["cancelled"]
    except BrokenPipeError:
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error), 1)
    except Exception as error:
        if os.environ.get("LONGLINE_LOG_LEVEL", "").upper() == "DEBUG":
            raise
        return _fail(f"{error!r}. This is a fault in Longline; LONGLINE_LOG_LEVEL=DEBUG shows where", 1)
    return 0


def _fail(message: str, code: int) -> int:
    from cli.output.terminal import say

    say(f"Error: {message}")
    return code
