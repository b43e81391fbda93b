"""Reads the parts of a request, within their limits."""

from typing import Any
from urllib.parse import parse_qsl

import msgspec

from taskbus.access.authenticator import Principal
from taskbus.api.route import NoFields, Route
from taskbus.engine.calls import Repeat, encode
from taskbus.model import limits
from taskbus.model.errors import TaskbusError, invalid
from taskbus.model.user_json import comparable_body, digest

_MOST_QUERY_FIELDS = 50


def read_query(route: Route, query_string: str) -> Any:
    """An empty value counts as left out, which is how forms and templates send it."""
    try:
        pairs = parse_qsl(query_string, errors="strict", max_num_fields=_MOST_QUERY_FIELDS)
    except ValueError as error:
        raise TaskbusError("malformed", f"The query cannot be read: {error}") from None
    fields: dict[str, str] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise invalid(name, "is given twice in the query")
    try:
        return msgspec.convert(fields, route.query_type or NoFields, strict=False)
    except msgspec.ValidationError as error:
        raise TaskbusError("invalid", f"In the query: {error}") from None


def read_repeat(key: str, principal: Principal, path: str, body: bytes) -> Repeat:
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY_LENGTH:
        raise invalid("Idempotency-Key", f"must be 1 to {limits.IDEMPOTENCY_KEY_LENGTH} characters")
    content = comparable_body(body)
    # One person may have tokens with different limits, or sign in to several workspaces.
    caller = encode(
        (principal.workspace, principal.scope, principal.credential.actor, principal.credential.reach, key)
    )
    return Repeat(digest(caller), digest(f"{path}\0".encode() + content))
