"""A stand-in for Core or Web that notes which events came, and in what order."""

import asyncio
from collections import defaultdict
from contextlib import closing, suppress

import msgspec

from devtools.faults.http import CONNECTION_FAULTS, HOST, read_message


class _CloudEvent(msgspec.Struct):
    id: str
    subject: str


class Sink:
    def __init__(self) -> None:
        self.arrivals: dict[str, list[str]] = defaultdict(list)  # event ids by task, repeats included
        self.url = ""
        self._refusals = 0

    async def listen(self) -> asyncio.Server:
        server = await asyncio.start_server(self._receive, HOST, 0)
        self.url = f"http://{HOST}:{server.sockets[0].getsockname()[1]}/"
        return server

    async def hang_up(self, requests: int) -> None:
        """On that many of the next requests, half of them after storing the event."""
        self._refusals += requests
        while self._refusals:
            await asyncio.sleep(0.05)

    async def _receive(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(*CONNECTION_FAULTS, asyncio.CancelledError):
            while True:
                event = msgspec.json.decode((await read_message(reader))[1], type=_CloudEvent)
                if self._refusals % 2 == 0:
                    self.arrivals[event.subject].append(event.id)
                if self._refusals:
                    self._refusals -= 1
                    return
                if writer.is_closing():
                    return
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
