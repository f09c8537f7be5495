"""A line with numbers in it that names the columns all the same, or may."""

import re
from collections.abc import Sequence

from gdcli.data.cells.kinds import PLAIN_NUMBER, Kind, kind
from gdcli.data.layout.names import Header, header_of
from gdcli.data.layout.rows import Row
from gdcli.data.layout.shape import Shape, is_label
lazy from gdcli.data.cells.spellings import DATE, WITH_UNIT

_YEARS = range(1801, 2200)


def labelled_header(row: Row, shape: Shape, rows: Sequence[Row]) -> Header | None:
    """`Time,1,2` has names, `Gain:,10` is a setting, and `ERR,4.9` could be anything."""
    label, *others = (row.cells[i].strip() for i in shape.numeric if i < len(row.cells))
    if is_label(label) or len(row.cells) < shape.width:
        return None
    header = header_of(row, row.cells, "header", is_sure=True)
    if (len(others) > 1 and _rise(others)) or _is_unlike_data(row, shape, rows):
        return header
    return header._replace(question="has a word among its numbers: it could be names or data")


def numbered_header(row: Row, shape: Shape, rows: Sequence[Row]) -> Header | None:
    """A first row of whole numbers may be names: 2020, 2021, or pandas' 0, 1, 2."""
    cells = [row.cells[index].strip() for index in shape.numeric]
    has_corner = not row.cells[0].strip()
    cells = cells[1:] if not cells[0] else cells
    if len(rows) > 1 and _is_unlike_data(row, shape, rows):
        return header_of(row, row.cells, "header", is_sure=True)
    if len(cells) < 2 or not _rise(cells):
        return None
    first = int(cells[0])
    counts_up = int(cells[-1]) - first == len(cells) - 1
    header = header_of(row, row.cells, "header", is_sure=True)
    below = (cell.strip() for later in rows[1:] for cell in later.cells)
    stands_out = len(rows) > 1 and not any(map(str.isdecimal, below))
    is_long, has_labels = len(cells) > 2, 0 not in shape.numeric
    if has_corner or (counts_up and (first in _YEARS or (is_long and stands_out))):
        return header
    if counts_up and first == 0 and (is_long or stands_out):
        return header._replace(question="counts up from 0: it could be column numbers or data")
    if stands_out and (is_long or has_labels):
        return header._replace(question="alone has whole numbers: it could be names or data")
    return None


def _is_unlike_data(row: Row, shape: Shape, rows: Sequence[Row]) -> bool:
    """Whether it has only words, dates and the like of `450 nm` over plain numbers."""
    below = rows[-1].cells
    return all(
        PLAIN_NUMBER.fullmatch(below[index])
        and (kind(cell := row.cells[index].strip()) is Kind.TEXT or _is_dated_or_sized(cell))
        for index in shape.numeric
        if index < min(len(below), len(row.cells))
    )


def _is_dated_or_sized(cell: str) -> bool:
    return bool(DATE.fullmatch(cell) or WITH_UNIT.fullmatch(cell))


def _rise(cells: Sequence[str]) -> bool:
    """Whether they are whole numbers, each above the last."""
    if not all(re.fullmatch(r"[0-9]{1,9}", cell) for cell in cells):
        return False
    numbers = [*map(int, cells)]
    return numbers == sorted(set(numbers))
