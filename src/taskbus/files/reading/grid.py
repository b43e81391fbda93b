"""Finds the header among the rows of a sheet or a delimited file, and names the cells below it."""

import re
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice, pairwise
from typing import NamedTuple

from taskbus.files.reading.table import (
    Place,
    Record,
    Spoiled,
    column_key,
    quoted,
    too_many_columns,
    unreadable,
)
from taskbus.model.imports import COLUMNS
from taskbus.model.limits import TEXT_LENGTH

SAMPLE_ROWS = 60
_TOTAL = re.compile(r"(grand |sub|suma )?total(s|es| general)?:?|suma?:?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class Row(NamedTuple):
    place: Place
    cells: list[str]
    fault: str | None = None

    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def named(self, known: Set[str]) -> int:
        return len(known & {column_key(cell[:TEXT_LENGTH]) for cell in self.cells[:COLUMNS]})


def header_index(rows: list[Row], known: Set[str]) -> int:
    """Titles are narrower than the table, and a row that names fields beats one that is merely wide."""
    widths = [row.filled() for row in rows]
    widest, second = sorted([0, *widths], reverse=True)[:2]
    # One row with stray cells must not set the table's width.
    usual = second if second > 1 else widest
    wide = next(index for index, width in enumerate(widths) if 3 * width >= 2 * usual)
    named = [row.named(known) for row in rows[: wide + 10]]
    if max(named) > 1:
        return named.index(max(named))
    if wide and not named[wide]:
        is_data = all(_NUMBER.fullmatch(cell) for cell in rows[wide].cells if cell)
        if named[wide - 1] or is_data:
            return wide - 1
    return named.index(1) if usual == 1 and 1 in named else wide


def _column_names(header: Row) -> list[str]:
    if header.fault:
        raise unreadable(f"Row {header.place.row}, which names the columns, {header.fault}")
    if any(header.cells[COLUMNS:]):
        raise too_many_columns()
    names: dict[str, int] = {}
    for number, cell in enumerate(header.cells[:COLUMNS], 1):
        if isinstance(cell, Spoiled):
            raise unreadable(f"In row {header.place.row}, which names the columns, {cell.value}")
        name = " ".join(cell.split()) or f"column {number}"
        if names.setdefault(name, number) != number:
            raise unreadable(
                f"Columns {names[name]} and {number} of row {header.place.row} are both named "
                f"{quoted(name)}. Rename one, or give the header row if this is not it."
            )
    return list(names)


def _records(rows: Iterable[Row], header: Row, names: list[str]) -> Iterator[Record]:
    width = len(names)
    unnamed = [name for name, cell in zip(names, header.cells, strict=False) if not cell]
    for place, cells, fault in rows:
        if cells == header.cells:
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif any(cells[width:]):
            stray = next(filter(None, cells[width:]))
            fault = f"has more cells than the header's {width}, starting with {quoted(stray)}"
        named = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if not named[name]:
                del named[name]
        yield Record(place, named, fault and f"The row {fault}")


def _without_totals(rows: Iterable[Row]) -> Iterator[Row]:
    for row, following in pairwise(chain(rows, [None])):
        assert row
        if following is None and "" in row.cells and _TOTAL.fullmatch(next(filter(None, row.cells), "")):
            row = row._replace(fault="looks like the totals of the rows above, and was left out")
        yield row


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row.fault or any(row.cells))


def below_header(
    rows: Iterable[Row], known: Set[str], header_row: int | None
) -> tuple[list[str], Iterator[Record], list[str]]:
    """The columns that have a name, the records, and notes on what was passed over."""
    rest = (row for row in filled_rows(rows) if row.place.row >= (header_row or 0))
    sample = list(islice(rest, SAMPLE_ROWS))
    if header_row and not (sample and sample[0].place.row == header_row):
        raise unreadable(f"Row {header_row} is empty, so it cannot be the header row")
    if not sample:
        raise unreadable("The file is empty")
    index = 0 if header_row else header_index(sample, known)
    header, names = sample[index], _column_names(sample[index])
    notes = (
        [f"Row {header.place.row} names the columns; the rows above it were passed over."] if index else []
    )
    shown = [name for name, cell in zip(names, header.cells, strict=False) if cell]
    return shown, _records(_without_totals(chain(sample[index + 1 :], rest)), header, names), notes
