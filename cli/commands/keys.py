"""API keys. These commands use the database itself, so they run where the server's settings are."""

from typing import Annotated

import typer

from cli.database import erase_log, operator
from cli.group import default_of, new_app
from cli.options import AsJson
from cli.output.terminal import one_line, say, show, show_json, show_table
from models.errors import Invalid
from models.store.callers import keys

app = new_app(name="keys", help="Create, list and revoke API keys. Once a key exists, the server asks for one.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who or what the key is for.")],
    admin: Annotated[bool, typer.Option("--admin", help="Let it see every job, not only its own.")] = False,
    max_queued_jobs: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Unfinished jobs that it may have.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Create a key, and show it this once."""
    if not (name := one_line(name)).isprintable() or not 0 < len(name) <= 100:
        raise Invalid("invalid_request", "NAME: give 1 to 100 printable characters")
    with operator() as conn:
        key = keys.create(conn, name, admin=admin, max_queued_jobs=max_queued_jobs)
    if json:
        return show_json(key)
    show(key["key"])
    say(f"Key {key['id']} is shown only this once. The server now asks every caller for a key (LONGLINE_API_KEY).")


@default_of(app)
@app.command("list")
def list_(json: AsJson = False) -> None:
    """List the keys."""
    with operator() as conn:
        found = keys.listing(conn)
    if json:
        return show_json({"keys": found})
    if not found:
        return say("There are no keys. Create one with: longline keys create NAME")
    rows = [
        (
            key["id"],
            "admin" if key["admin"] else "user",
            key["max_queued_jobs"] or "-",
            key["created_at"][:10],
            (key["revoked_at"] or "-")[:10],
            key["name"],
        )
        for key in found
    ]
    show_table([("ID", "ROLE", "MAX JOBS", "CREATED", "REVOKED", "NAME"), *rows])


@app.command()
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID", help="As `longline keys list` shows it.")]) -> None:
    """Revoke a key, which stops its schedules. Its jobs stay."""
    with operator() as conn:
        keys.revoke(conn, key_id)
    erase_log()
    say(f"Revoked key {key_id}.")
