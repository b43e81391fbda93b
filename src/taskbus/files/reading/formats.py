"""Tells a file's format from its content, since an upload has no name and names can be wrong."""

import io
import re
import sys
from collections.abc import Iterator, Set
from itertools import chain
from typing import IO

from taskbus.files.reading.delimited import read_delimited
from taskbus.files.reading.documents import is_json_lines, read_json, read_json_lines
from taskbus.files.reading.table import Table, quoted, too_large, unreadable
from taskbus.model.imports import FILE_BYTES, JSON_FILE_BYTES, ImportOptions

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Python's codecs include some that are no character sets, and that are slow or give broken text.
_CHARACTER_SET = re.compile(r"utf.?(8|16|32)|cp\d|windows|iso|latin|mac|ascii|gb|big5|euc|shift|koi8", re.I)
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$))')
_FIRST_LINES = 1000


def _detected_encoding(file: IO[bytes]) -> str:
    import chardet

    # All of it, because the first accent can be in the last row. Any lower cap makes chardet copy the bytes.
    found = chardet.detect(
        file.read(), max_bytes=sys.maxsize, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if found["encoding"] is None:
        raise unreadable(
            "The file is not XLSX, nor text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as CSV, XLSX, JSON or JSON Lines."
        )
    return found["encoding"]


def _lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    file.seek(0)
    try:
        if not _CHARACTER_SET.match(encoding):
            raise LookupError("name one such as utf-8, cp850 or mac-roman")
        with io.TextIOWrapper(file, encoding) as text:
            while line := text.readline(JSON_FILE_BYTES):
                if len(line) == JSON_FILE_BYTES:
                    raise too_large("A line", JSON_FILE_BYTES, "Write one row a line.")
                yield line
    except (LookupError, ValueError) as error:
        raise unreadable(f"The file cannot be read as {quoted(encoding)}: {error}") from None


def read_table(file: IO[bytes], known: Set[str], options: ImportOptions) -> Table:
    """`known` holds the keys of the column names that mark a header."""
    size = file.seek(0, io.SEEK_END)
    if size > FILE_BYTES:
        raise too_large("The file", FILE_BYTES, "Split it.")
    if not size:
        raise unreadable("The file is empty")
    file.seek(0)
    signature = file.read(len(_ZIP))
    file.seek(0)
    if signature == _OLD_OFFICE:
        raise unreadable("The file is an old .xls workbook, or has a password. Save it as plain XLSX or CSV.")
    if signature == _ZIP:
        from taskbus.files.reading.workbook import read_workbook

        return read_workbook(file, known, options.header_row, options.sheet)
    rest = _lines(file, options.encoding or _detected_encoding(file))
    start: list[str] = []
    for line in rest:
        start.append(line)
        if len(start) == _FIRST_LINES or (line.strip() and any(map(str.strip, start[:-1]))):
            break
    first, second, *_ = *filter(str.strip, start), "", ""
    if first.startswith(("```", "//", "/*")):
        raise unreadable(
            f"The file starts with a comment or a code fence, {quoted(first.strip())}. Remove it."
        )
    lines = chain(start, rest)
    if is_json_lines(first, second):
        return read_json_lines(lines)
    if not _JSON_START.match(first):
        return read_delimited(lines, known, options.header_row)
    if size > JSON_FILE_BYTES:
        raise too_large("The JSON document", JSON_FILE_BYTES, "Use JSON Lines, which streams.")
    return read_json("".join(lines))
