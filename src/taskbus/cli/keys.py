from cyclopts import App

from taskbus.cli.output import Json, note, print_list, report, say
from taskbus.cli.remote import HERE, Remote
from taskbus.model.access import KeyScope

app = App(name="keys", help="Create, list and revoke API keys.")


@app.command
def create(name: str = "", *, scope: KeyScope, json: Json = False, remote: Remote = HERE) -> None:
    """Create a key and print it. It is shown this once.

    Parameters
    ----------
    name
        What the key is for.
    scope
        admin: everything. supervisor: all but keys and settings. producer: create, read and cancel tasks.
    """
    created = remote.client().create_key(scope, name)
    report(created, created.key, json=json)
    note(f"Created {scope} key {created.key_id}. Keep it now: only its hash is stored.")


@app.command(name="list")
def list_keys(*, json: Json = False, remote: Remote = HERE) -> None:
    """List keys, oldest first."""
    columns = {"Id": "key_id", "Scope": "scope", "Name": "name", "Created": "created_at"}
    print_list(remote.client().keys(), columns, json=json, if_none="There are no keys.")


@app.command
def revoke(key_id: str, /, *, remote: Remote = HERE) -> None:
    """Revoke a key at once, by the id that `keys list` shows."""
    remote.client().revoke_key(key_id)
    say(f"Revoked key {key_id}.")
