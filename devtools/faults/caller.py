"""One client's way to the service: it tries any host, again and again, until it has a definite answer."""

import asyncio
from itertools import count
from random import Random
from typing import Any, NamedTuple

import msgspec

from devtools.faults.http import CONNECTION_FAULTS, Connection
from devtools.faults.record import Record

KEY = "the-fault-harness-key-0123456789"
_REPLY_SECONDS = 30
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.01, 0.3


class Reply(NamedTuple):
    body: Any
    refusal: str | None  # the problem's `code`
    is_whole_story: bool  # no earlier attempt can have done something that this reply does not show


class Caller:
    def __init__(self, name: str, seed: int, ports: list[int], record: Record) -> None:
        self.name, self.random, self._record = name, Random(f"{seed} {name}"), record
        # Apart from `random`, so that the number of retries does not change the client's choices.
        self._retry_random = Random(f"{seed} {name} retries")
        self._connections, self._serials = [Connection(port) for port in ports], count()

    def mark(self) -> str:
        return f"{self.name}-{next(self._serials)}"

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    async def call(
        self, verb: str, request: str, body: object = None, *, may_refuse: str = "", needs_key: bool = False
    ) -> Reply:
        """`request` is a method and a path under /v1, and `may_refuse` the codes that are no surprise."""
        method, path = request.split()
        headers = f"Authorization: Bearer {KEY}\r\nContent-Type: application/json\r\n"
        if is_keyed := method == "POST" and (needs_key or self.random.random() < 0.5):
            headers += f"Idempotency-Key: {self.mark()}\r\n"
        content = b"" if body is None else msgspec.json.encode(body)
        pause, is_first = _FIRST_PAUSE_SECONDS, True
        while not (answered := await self._attempt(method, f"/v1{path}", headers, content)):
            self._record.retries["with a key" if is_keyed else "without a key"] += 1
            await asyncio.sleep(pause * self._retry_random.random())
            pause, is_first = min(2 * pause, _LONGEST_PAUSE_SECONDS), False
        status, text = answered
        reply: Any = msgspec.json.decode(text) if text else None
        refusal = reply["code"] if status >= 400 else None
        if refusal and refusal not in may_refuse.split():
            self._record.surprises.append(f"{request} got {status}: {reply['detail']}")
        self._record.operations[verb] += 1
        return Reply(reply, refusal, is_keyed or is_first)

    async def _attempt(self, method: str, path: str, headers: str, body: bytes) -> tuple[int, bytes] | None:
        connection = self._retry_random.choice(self._connections)
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                status, text = await connection.send(method, path, headers, body)
        except TimeoutError:
            self._record.surprises.append(f"{method} {path} got no reply in {_REPLY_SECONDS} s")
            return None
        except CONNECTION_FAULTS:
            return None
        if status >= 500 and status != 503:
            self._record.surprises.append(f"{method} {path} got {status}: {text[:200]!r}")
        return None if status >= 500 or status == 429 else (status, text)
