"""Reads Core's answer as a change to a worker."""

from typing import Any

import msgspec

from taskbus.engine.calls import Change
from taskbus.engine.verbs.workers import profile_change
from taskbus.model.errors import TaskbusError
from taskbus.model.profile_source import ProfileSource
from taskbus.model.workers import ProfilePatch

_ABSENT = object()


def _follow(value: Any, path: list[str]) -> Any:
    """A path that meets a list goes on into each entry, so `roles.name` reads `[{"name": ...}, ...]`."""
    if isinstance(value, list):
        # Core may number its roles and branches.
        entries = (_follow(entry, path) for entry in value)
        return [str(entry) if type(entry) is int else entry for entry in entries]
    if not path or value is None:
        return value
    if not isinstance(value, dict):
        raise ValueError(f"expected an object with `{path[0]}`")
    return _follow(value[path[0]], path[1:]) if path[0] in value else _ABSENT


def read_change(body: bytes, source: ProfileSource) -> Change:
    """A mapped field that is absent or null goes back to its default. Raises ValueError for nonsense."""
    try:
        answer = msgspec.json.decode(body, type=dict[str, Any])
        found = {name: _follow(answer, path) for name, path in source.paths().items()}
        # An error page with status 200 must not pass for a worker who has lost every role.
        if all(value is _ABSENT for value in found.values()):
            raise ValueError("it has none of the mapped fields")
        fields = {name: None if value is _ABSENT else value for name, value in found.items()}
        # Where Core is known to send the flag, a wrong path or an omitted `false` must not let anyone in.
        if source.fields.get("active") and fields["active"] is None:
            fields["active"] = False
        return profile_change(msgspec.convert(fields, ProfilePatch))
    except (msgspec.MsgspecError, TaskbusError, RecursionError) as error:
        raise ValueError(str(error)) from None
