"""CSV that Excel reads as UTF-8, and in which it finds no formula."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from typing import IO, Any

from taskbus.files.writing.columns import Number
from taskbus.model.results import Separator

# With the full-width forms, which Excel accepts in some languages.
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
_FORMULA = re.compile(rf"[\t\r\n]|\s*[{_SIGNS}]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)*")
# Excel in Spain splits a comma file at semicolons and line breaks, even inside quotes.
_INNER_FORMULA = re.compile(rf'(?<=;)(?="?[{_SIGNS}])|(?<=[\r\n])(?="?=)')


def _defused(text: str) -> str:
    if text.isalnum():
        return text
    if ";" in text or "=" in text:
        text = _INNER_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def write_csv(
    out: IO[bytes], names: list[str], rows: Iterable[list[Any]], zone: tzinfo, separator: Separator
) -> None:
    delimiter, decimal_mark = (";", ",") if separator == "semicolon" else (",", ".")
    as_text: dict[type, Callable[[Any], str]] = {
        str: _defused,
        int: str,
        bool: lambda truth: "true" if truth else "false",
        Number: lambda number: number.replace(".", decimal_mark),
        float: lambda number: str(number).replace(".", decimal_mark),
        datetime: lambda moment: moment.astimezone(zone).isoformat(timespec="milliseconds"),
        list: lambda items: _defused("|".join(items)),
    }
    text = io.TextIOWrapper(out, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(_defused, names))
    writer.writerows([cell if cell is None else as_text[type(cell)](cell) for cell in row] for row in rows)
    text.detach()
