"""Keeps records on disk between two passes."""

import struct
from collections.abc import Iterator
from typing import IO, Any

import msgspec

_LENGTH = struct.Struct("<I")


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._encode = msgspec.msgpack.Encoder().encode
        self.count = 0

    def add(self, record: object) -> None:
        packed = self._encode(record)
        self._file.write(_LENGTH.pack(len(packed)) + packed)
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        read, decode = self._file.read, msgspec.msgpack.Decoder().decode
        self._file.seek(0)
        for _ in range(self.count):
            yield decode(read(*_LENGTH.unpack(read(_LENGTH.size))))
