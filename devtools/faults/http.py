"""The least HTTP/1.1 that Taskbus and its sink need. A full library would take most of the processor."""

import asyncio
import re

HOST = "127.0.0.1"
CONNECTION_FAULTS = (OSError, asyncio.IncompleteReadError)
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """Its head and its body."""
    head = await reader.readuntil(b"\r\n\r\n")
    length = _LENGTH.search(head)
    return head, await reader.readexactly(int(length[1])) if length else b""


class Connection:
    """Opens when it is first used, and again after any fault."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, method: str, path: str, headers: str, body: bytes) -> tuple[int, bytes]:
        try:
            reader, writer = self._streams = self._streams or await asyncio.open_connection(HOST, self._port)
            if writer.is_closing():
                raise ConnectionResetError
            head = f"{method} {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
            writer.write(head.encode() + body)
            reply_head, reply = await read_message(reader)
        except BaseException:
            self.close()
            raise
        return int(reply_head[9:12]), reply

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
            self._streams = None
