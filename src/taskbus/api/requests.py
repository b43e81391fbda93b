"""Reads the parts of a request, within their limits."""

from typing import Any
from urllib.parse import parse_qsl

import msgspec

from taskbus.access.authenticator import Principal
from taskbus.api.route import NoFields, Route
from taskbus.engine.calls import Repeat, encode
from taskbus.model import limits
from taskbus.model.errors import TaskbusError, invalid
from taskbus.model.user_json import decode_exactly, digest, encode_canonically

_MOST_QUERY_FIELDS = 50
_TOO_LARGE = f"The request is larger than {limits.REQUEST_BYTES // limits.MIB} MiB"


async def read_body(headers: Any, protocol: Any) -> bytes:
    declared = headers.get("content-length")
    if declared is not None and "transfer-encoding" not in headers:
        if int(declared) > limits.REQUEST_BYTES:
            raise TaskbusError("too_large", _TOO_LARGE)
        body: bytes = b"" if declared == "0" else await protocol.read()
        return body
    received = bytearray()
    async for chunk in protocol.reader():
        received += chunk
        if len(received) > limits.REQUEST_BYTES:
            raise TaskbusError("too_large", _TOO_LARGE)
    return bytes(received)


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
    try:
        content = encode_canonically(decode_exactly(body or b"{}"))
    except (ValueError, ArithmeticError, RecursionError, msgspec.DecodeError):
        # A bulk call goes on despite an entry that cannot be read; then only the same bytes are the same.
        content = body
    # One person may have tokens with different limits, or sign in to several workspaces.
    caller = encode(
        (principal.workspace, principal.scope, principal.credential.actor, principal.credential.reach, key)
    )
    return Repeat(digest(caller), digest(f"{path}\0".encode() + content))
