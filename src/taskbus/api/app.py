"""The RSGI application: authenticate, decode, run the use case, encode.

It sits straight on Granian. With bodies and OpenAPI already coming from msgspec, a web framework
would only add routing, and four times the cost per request.
"""

import asyncio
import logging
import signal
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from granian.rsgi.types import RSGIProtocolClosed, RSGIReadError

from taskbus.access.authenticator import Authenticator, Principal
from taskbus.api.requests import read_body, read_query, read_repeat
from taskbus.api.route import Content, Route
from taskbus.api.router import Router
from taskbus.model.base import Created
from taskbus.model.errors import TaskbusError
from taskbus.model.user_json import decode_body
from taskbus.service.context import Backends, Call

log = logging.getLogger(__name__)

_encode = msgspec.json.Encoder().encode
_JSON = [("content-type", "application/json"), ("cache-control", "no-store")]
_PROBLEM_HEADERS = {
    "unauthenticated": [("www-authenticate", "Bearer")],
    "unavailable": [("retry-after", "1")],
}


def _authorize(principal: Principal, route: Route, ids: tuple[str, ...]) -> None:
    if principal.scope not in route.scopes:
        allowed = ", ".join(sorted(route.scopes))
        raise TaskbusError(
            "forbidden", f"The scope `{principal.scope}` does not allow this; these do: {allowed}"
        )
    own_id = principal.credential.worker_id
    if own_id is not None and route.path_parameter == "workerId" and ids[0] != own_id:
        raise TaskbusError("forbidden", "A worker token reaches only its own worker")


def _write_problem(protocol: Any, error: TaskbusError, *headers: tuple[str, str]) -> None:
    problem = error.problem()
    all_headers = [
        ("content-type", "application/problem+json"),
        *_PROBLEM_HEADERS.get(error.code, ()),
        *headers,
    ]
    protocol.write_bytes(problem.status, all_headers, _encode(problem))


async def _write_content(protocol: Any, content: Content, known_tags: str | None) -> None:
    headers = [("content-type", content.media_type), ("x-content-type-options", "nosniff"), *content.headers]
    if known_tags and any(name == "etag" and value in known_tags for name, value in content.headers):
        protocol.write(304, list(content.headers))
        return
    if isinstance(content.body, bytes):
        protocol.write_bytes(200, headers, content.body)
        return
    writer = protocol.writer(200, headers)
    try:
        async for chunk in content.body:
            await writer.write_bytes(chunk)
    except Exception:
        # The status is sent, so only a broken connection can tell the client that the rest is missing.
        writer.abort()
        raise


class Application:
    def __init__(self, backends: Backends, routes: Iterable[Route]) -> None:
        self._backends = backends
        self._router = Router(routes)
        self._authenticator = Authenticator(backends.engine)

    def __rsgi_init__(self) -> None:
        """Granian waits for open requests before it stops, and tells the application only afterwards."""
        loop = asyncio.get_event_loop()
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            # Granian's own handler still runs: the event loop learns of signals through a pipe.
            signal.signal(stop_signal, lambda *_: loop.call_soon_threadsafe(self._backends.stopping.set))

    async def __call__(self, scope: Any, protocol: Any) -> None:
        try:
            await self._answer(scope, protocol)
        except (RSGIProtocolClosed, RSGIReadError):
            pass
        except Exception as error:
            if not isinstance(error, TaskbusError):
                log.exception("A %s request failed", scope.method)
                error = TaskbusError("internal", "The service log has the cause")
            with suppress(RuntimeError):
                _write_problem(protocol, error)

    async def _answer(self, scope: Any, protocol: Any) -> None:
        routes, ids = self._router.methods(scope.path)
        route = routes.get("GET" if scope.method == "HEAD" else scope.method)
        if route is None:
            allowed = ", ".join(routes)
            _write_problem(protocol, TaskbusError("method_not_allowed", f"Use {allowed}"), ("allow", allowed))
            return
        if route.scopes:
            answer = await self._call(route, ids, scope, protocol)
        else:
            answer = await route.handler(self._backends, *ids)
        if answer is None:
            protocol.write(204, [])
        elif isinstance(answer, Created):
            protocol.write_bytes(201, _JSON, _encode(answer.item))
        elif isinstance(answer, Content):
            await _write_content(protocol, answer, scope.headers.get("if-none-match"))
        else:
            protocol.write_bytes(200, _JSON, _encode(answer))

    async def _call(self, route: Route, ids: tuple[str, ...], scope: Any, protocol: Any) -> Any:
        headers = scope.headers
        principal = await self._authenticator.principal(headers.get("authorization"))
        _authorize(principal, route, ids)
        call, arguments = Call(self._backends, principal, headers.get, protocol.watch), {}
        if route.query_type:
            arguments["query"] = read_query(route, scope.query_string)
        elif scope.query_string:
            read_query(route, scope.query_string)
        if route.method not in ("GET", "DELETE"):
            content = await read_body(headers, protocol)
            body = decode_body(route.body_decoder, content or b"{}")
            if route.body_type:
                arguments["body"] = body
            if route.method == "POST" and (key := headers.get("idempotency-key")) is not None:
                call.repeat = read_repeat(key, principal, scope.path, content)
        return await route.handler(call, *ids, **arguments)
