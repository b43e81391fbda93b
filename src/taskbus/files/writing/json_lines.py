"""JSON Lines, with each payload as it was sent."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import IO

import msgspec

from taskbus.files.writing.columns import Columns, Row
from taskbus.model.user_json import as_sent


def write_json_lines(out: IO[bytes], columns: Columns, rows: Iterable[Row], zone: tzinfo) -> None:
    names, encode = [*columns.fixed, *columns.payloads], msgspec.json.Encoder().encode
    for cells, payloads in rows:
        values = [cell.astimezone(zone) if type(cell) is datetime else cell for cell in cells]
        line = encode(dict(zip(names, [*values, *map(as_sent, payloads)], strict=True)))
        # JSON has raw line breaks only between its tokens.
        out.write(line.translate(None, b"\r\n") + b"\n")
