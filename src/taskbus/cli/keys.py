import json as json_text
import sys
from typing import Literal
from urllib.parse import quote

from cyclopts import App

from taskbus.cli.remote import Remote

app = App(name="keys", help="Create, list and revoke API keys.")
HERE = Remote()


@app.command
def create(
    name: str = "",
    *,
    scope: Literal["admin", "supervisor", "producer"],
    json: bool = False,
    remote: Remote = HERE,
) -> None:
    """Create a key and print it. It is shown this once.

    Parameters
    ----------
    name
        What the key is for.
    scope
        admin: everything. supervisor: all but keys and settings. producer: create, read and cancel tasks.
    json
        Print the whole record as JSON.
    """
    created = remote.request("POST", "/keys", json={"name": name, "scope": scope})
    print(json_text.dumps(created) if json else created["key"])
    print(f"Created {scope} key {created['keyId']}. Keep it now: only its hash is stored.", file=sys.stderr)


@app.command(name="list")
def list_keys(*, json: bool = False, remote: Remote = HERE) -> None:
    """List keys, oldest first."""
    from rich.console import Console
    from rich.table import Table

    keys = remote.request("GET", "/keys", params={"limit": 1000})["items"]
    if json:
        print(json_text.dumps(keys))
        return
    table = Table("Id", "Scope", "Name", "Created", box=None)
    for key in keys:
        table.add_row(key["keyId"], key["scope"], repr(key["name"])[1:-1], key["createdAt"])
    Console(markup=False, emoji=False).print(table)


@app.command
def revoke(key_id: str, *, remote: Remote = HERE) -> None:
    """Revoke a key at once, by the id that `keys list` shows."""
    remote.request("DELETE", f"/keys/{quote(key_id, safe='')}")
    print(f"Revoked key {key_id}.")
