"""One Redis connection shared by all concurrent calls.

redis-py gives each call a connection of its own. Sending while replies are still arriving lets Redis
run many calls per read and cover them all with one fsync.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import hiredis
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError, ResponseError

from taskbus.model.errors import SetupError, TaskbusError

MOST_PENDING_CALLS = 20_000
CONNECT_SECONDS = 3
SILENCE_SECONDS = 8

Connect = Callable[[], Awaitable[AbstractConnection]]
Command = tuple[bytes | str | int, ...]


def connector(url: str) -> Connect:
    """Nothing is ever resent behind the caller's back: a call that timed out may have run."""
    try:
        pool = ConnectionPool.from_url(
            url,
            protocol=2,
            socket_timeout=None,
            socket_connect_timeout=CONNECT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        # Only this finds an option in the URL that redis-py does not know. It opens no socket.
        pool.make_connection()  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, RedisError) as error:
        raise SetupError(f"The Redis URL cannot be used: {error}") from None

    async def connect() -> AbstractConnection:
        connection: AbstractConnection = pool.make_connection()  # type: ignore[no-untyped-call]
        await asyncio.wait_for(connection.connect(), CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        return connection

    return connect


class SharedConnection:
    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._unsent: list[bytes] = []
        self._pending: deque[asyncio.Future[Any]] = deque()
        self._has_unsent = asyncio.Event()
        self._replies = 0
        self._session: asyncio.Task[None] | None = None

    def send(self, command: Command) -> asyncio.Future[Any]:
        """Commands run in the order of these calls. The future fails with Redis's error, or `unavailable`."""
        if len(self._pending) >= MOST_PENDING_CALLS:
            raise TaskbusError("unavailable", "Too many calls are waiting for Redis")
        loop = asyncio.get_running_loop()
        reply = loop.create_future()
        self._unsent.append(hiredis.pack_command(command))  # type: ignore[arg-type]
        self._pending.append(reply)
        self._has_unsent.set()
        if self._session is None:
            self._session = loop.create_task(self._run())
        return reply

    async def close(self) -> None:
        if self._session:
            self._session.cancel()
            with suppress(asyncio.CancelledError):
                await self._session

    async def _run(self) -> None:
        cause, connection = "the connection was closed", None
        try:
            connection = await self._connect()
            async with asyncio.TaskGroup() as group:
                group.create_task(self._write(connection))
                group.create_task(self._read(connection))
                group.create_task(self._watch())
        except* (RedisError, OSError) as errors:
            cause = str(errors.exceptions[0]) or "it did not answer in time"
        finally:
            pending, self._pending, self._unsent, self._session = self._pending, deque(), [], None
            for reply in pending:
                if not reply.done():
                    reply.set_exception(TaskbusError("unavailable", f"Redis is unavailable: {cause}"))
            if connection:
                await connection.disconnect(nowait=True)

    async def _write(self, connection: AbstractConnection) -> None:
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            # redis-py would reconnect silently, and replies would then go to the wrong callers.
            if not connection.is_connected:
                raise ConnectionError("the connection was lost")
            commands, self._unsent = self._unsent, []
            await connection.send_packed_command(b"".join(commands), check_health=False)

    async def _read(self, connection: AbstractConnection) -> None:
        while True:
            try:
                answer = await connection.read_response()
            except ResponseError as error:
                answer = error
            self._replies += 1
            reply = self._pending.popleft()
            if reply.done():
                continue
            if isinstance(answer, ResponseError):
                reply.set_exception(answer)
            else:
                reply.set_result(answer)

    async def _watch(self) -> None:
        while True:
            replies, was_waiting = self._replies, bool(self._pending)
            await asyncio.sleep(SILENCE_SECONDS)
            if was_waiting and replies == self._replies:
                raise TimeoutError
