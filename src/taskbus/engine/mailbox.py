"""Where a process receives the work that lua/lib/hand_off.lua gives to its waiting requests."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from redis.exceptions import RedisError

from taskbus.engine import keys
from taskbus.engine.connection import SILENCE_SECONDS, Connect
from taskbus.engine.engine import Engine
from taskbus.engine.replies import HoldView
from taskbus.model.errors import TaskbusError

Letter = asyncio.Future[HoldView | bool]

_read_letter = msgspec.msgpack.Decoder(tuple[str, HoldView | bool]).decode


class Mailbox:
    """One subscription. A letter is an assignment, False if the wait was ended, or True if the mailbox
    broke, as it also does when the process is asked to stop."""

    def __init__(self, connect: Connect, workspace: str, stopping: asyncio.Event) -> None:
        self.channel = keys.key(workspace, "channel", secrets.token_hex(8))
        self._letters: dict[str, Letter] = {}
        self._subscribed = asyncio.Event()
        self.is_broken = False
        self._listening = asyncio.create_task(self._listen(connect))
        stopped = asyncio.create_task(stopping.wait())
        stopped.add_done_callback(lambda _: self._listening.cancel())
        self._listening.add_done_callback(lambda _: stopped.cancel())

    async def open(self) -> None:
        await self._subscribed.wait()
        if self.is_broken:
            raise TaskbusError("unavailable", "Redis is unavailable: its messages cannot be received")

    @contextmanager
    def expecting(self, hold: str) -> Iterator[Letter]:
        letter = self._letters[hold] = asyncio.get_running_loop().create_future()
        try:
            yield letter
        finally:
            self._letters.pop(hold, None)

    async def _listen(self, connect: Connect) -> None:
        connection = None
        try:
            with suppress(RedisError, OSError):
                connection = await connect()
                await connection.send_command("SSUBSCRIBE", self.channel)
                was_pinged = True
                while (message := await connection.read_response(timeout=SILENCE_SECONDS)) or not was_pinged:
                    was_pinged = message is None
                    if message is None:
                        await connection.send_command("PING")
                    elif message[0] == b"sunsubscribe":
                        break
                    else:
                        self._receive(message)
        finally:
            self.is_broken = True
            self._subscribed.set()
            for letter in self._letters.values():
                if not letter.done():
                    letter.set_result(True)
            if connection:
                await connection.disconnect(nowait=True)

    def _receive(self, message: list[bytes]) -> None:
        self._subscribed.set()
        if message[0] == b"smessage":
            hold, content = _read_letter(message[2])
            if (letter := self._letters.get(hold)) and not letter.done():
                letter.set_result(content)


class Mailboxes:
    """One per workspace, opened on first use and again after a fault."""

    def __init__(self, engine: Engine, stopping: asyncio.Event) -> None:
        self._engine, self._stopping = engine, stopping
        self._open: dict[str, Mailbox] = {}

    async def of(self, workspace: str) -> Mailbox:
        mailbox = self._open.get(workspace)
        if mailbox is None or mailbox.is_broken:
            mailbox = self._open[workspace] = Mailbox(self._engine.connect, workspace, self._stopping)
        await mailbox.open()
        return mailbox
