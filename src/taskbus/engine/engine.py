"""Runs verbs on Redis."""

import asyncio
import secrets
from functools import cache
from typing import Any, cast

import msgspec
from redis.exceptions import NoPermissionError, OutOfMemoryError, ReadOnlyError, ResponseError

from taskbus.engine import keys
from taskbus.engine.calls import SYSTEM, Answer, Credential, Refusal, Repeat, Verb, encode
from taskbus.engine.connection import Command, SharedConnection, connector
from taskbus.engine.library import library
from taskbus.engine.steps import SharedSteps
from taskbus.model.errors import TaskbusError

_read_refusal = msgspec.msgpack.Decoder(Refusal).decode
_PASSING_STATES = ("MISCONF", "BUSY", "NOREPLICAS", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN")


@cache
def _function_and_reader(verb: type[Verb[Any]]) -> tuple[bytes, Any]:
    return f"{library().name}_{verb.file}".encode(), msgspec.msgpack.Decoder(verb.answer).decode


def _head(function: bytes, workspace: str) -> Command:
    return b"FCALL", function, b"1", keys.workspace_prefix(workspace)


def _translated(error: ResponseError) -> Exception:
    if isinstance(error, OutOfMemoryError):
        return TaskbusError("unavailable", "Redis is full; work already queued can still be finished")
    if isinstance(error, NoPermissionError):
        return TaskbusError("unavailable", f"Redis's access rules forbid what Taskbus needs: {error}")
    if isinstance(error, ReadOnlyError) or str(error).startswith(_PASSING_STATES):
        return TaskbusError("unavailable", f"Redis is unavailable: {error}")
    return error


class Engine:
    def __init__(self, url: str) -> None:
        self.connect = connector(url)
        self._connection = SharedConnection(self.connect)
        self._shared_steps: dict[tuple[bytes, str], SharedSteps] = {}
        self._loading: asyncio.Future[Any] | None = None

    async def run(
        self,
        workspace: str,
        verb: Verb[Answer],
        credential: Credential = SYSTEM,
        repeat: Repeat | None = None,
    ) -> Answer:
        function, read = _function_and_reader(type(verb))
        # The nonce, the caller, their Idempotency-Key if any, and the request: see lua/lib/run.lua.
        arguments = (
            secrets.token_urlsafe(12),
            encode(credential),
            encode(repeat) if repeat else b"",
            encode(verb),
        )
        if not verb.shares_steps:
            (reply,) = await self._step((*_head(function, workspace), *arguments))
        else:
            if (steps := self._shared_steps.get((function, workspace))) is None:
                steps = self._shared_steps[function, workspace] = SharedSteps(
                    self._step, _head(function, workspace)
                )
            reply = await steps.join(arguments)
        if type(reply) is list:
            raise _read_refusal(reply[0]).error()
        return cast(Answer, read(reply))

    async def _step(self, command: Command) -> Any:
        try:
            return await self._connection.send(command)
        except ResponseError as error:
            if "Function not found" not in str(error):
                raise _translated(error) from None
        await self._load_library()
        return await self.command(command)

    async def command(self, command: Command) -> Any:
        """For the engine's own modules, where no rule is involved."""
        try:
            return await self._connection.send(command)
        except ResponseError as error:
            raise _translated(error) from None

    async def close(self) -> None:
        await self._connection.close()

    async def _load_library(self) -> None:
        if self._loading is None or self._loading.done():
            self._loading = asyncio.ensure_future(
                self.command(("FUNCTION", "LOAD", "REPLACE", library().source))
            )
        await asyncio.shield(self._loading)
