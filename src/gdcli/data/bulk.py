"""Large, regular files through a library's compiled reader."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv
lazy from pyarrow import compute

from gdcli.data.cells import DATE, MISSING
from gdcli.data.content import Content
from gdcli.data.layout import Layout
from gdcli.data.rows import SPACES
from gdcli.data.table import Column
from gdcli.data.totals import TOTAL, is_summary

_MICROSECONDS = 86_400e6  # in a day
_NULLS = [*MISSING, *map(str.upper, MISSING), "NaN", "None"]


def read_plain(
    content: Content, layout: Layout, indexes: list[int], mark: str
) -> list[Column] | None:
    """The columns, or None if any row needs a closer look than these readers give it."""
    columns = _by_arrow(content, layout, indexes, mark) if layout.separator != SPACES else None
    if columns is None and mark == "point" and len(layout.numeric) == layout.width:
        columns = _by_numpy(content, layout, indexes)
    return None if any(np.isinf(column.values).any() for column in columns or ()) else columns


def _by_arrow(
    content: Content, layout: Layout, indexes: list[int], mark: str
) -> list[Column] | None:
    # The first column is always read, so that a row that is commented out cannot slip through.
    labels = (index for index in range(layout.width) if index not in layout.numeric)
    types = {str(index): _type(layout, index) for index in (0, *labels, *indexes)}
    if any(types[str(index)] == pa.string() for index in indexes):
        return None
    names = [*map(str, range(layout.width))]
    try:
        table = csv.read_csv(
            content.for_arrow(),
            csv.ReadOptions(skip_rows=layout.first_line - 1, column_names=names),
            csv.ParseOptions(delimiter=layout.separator),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=_NULLS,
                decimal_point="," if mark == "comma" else ".",
                check_utf8=False,
            ),
        )
    except pa.ArrowException:
        return None
    if any(_has_odd_label(table[name]) for name in types if types[name] == pa.string()):
        return None
    columns = [_column(table[str(index)]) for index in indexes]
    del table
    pa.default_memory_pool().release_unused()
    return columns


def _by_numpy(content: Content, layout: Layout, indexes: list[int]) -> list[Column] | None:
    """Slower than Arrow, but it takes aligned columns, and comments between the rows."""
    separator = None if layout.separator == SPACES else layout.separator
    try:
        with content.open() as stream:
            table = np.loadtxt(
                stream,
                delimiter=separator,
                skiprows=layout.first_line - 1,
                ndmin=2,
                encoding="latin-1",
            )
    except ValueError:
        return None
    return (
        [Column(table[:, index].copy()) for index in indexes]
        if table.shape[1] == layout.width
        else None
    )


def _type(layout: Layout, index: int) -> Any:
    cell = max((row[index].strip() for row in layout.sample), key=len)
    if re.match(r"\d{4}-\d\d-\d\d", cell):
        return pa.timestamp("us", "UTC" if re.search(r":.*[-+Z]", cell) else None)
    return pa.float64() if index in layout.numeric and not DATE.fullmatch(cell) else pa.string()


def _has_odd_label(column: pa.ChunkedArray) -> bool:
    odd = compute.match_substring_regex(column, rf"{TOTAL}|\n|^\s*(#|%|//)", ignore_case=True)
    return compute.any(odd).as_py() or bool(
        is_summary(column[-1].as_buffer().to_pybytes().decode("latin-1"))
    )


def _column(column: pa.ChunkedArray) -> Column:
    values = to_floats(column)
    if not pa.types.is_timestamp(column.type):
        return Column(values)
    first = np.nanmin(values)
    origin = datetime(1970, 1, 1, tzinfo=UTC if column.type.tz else None) + timedelta(
        microseconds=int(first)
    )
    return Column((values - first) / _MICROSECONDS, origin)


def to_floats(column: pa.ChunkedArray) -> np.ndarray:
    """Straight from Arrow's buffers, since its own conversion imports pandas if it can."""
    values, start = np.empty(len(column)), 0
    stored = np.dtype(
        f"{'f' if pa.types.is_floating(column.type) else 'i'}{column.type.byte_width}"
    )
    for chunk in filter(len, column.chunks):
        validity, numbers = chunk.buffers()
        part, span = values[start:][: len(chunk)], slice(chunk.offset, chunk.offset + len(chunk))
        part[:] = np.frombuffer(numbers, stored, span.stop)[span]
        if chunk.null_count:
            valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span]
            part[valid == 0] = np.nan
        start += len(chunk)
    return values
