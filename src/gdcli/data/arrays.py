"""Columns that are typed already: a dict, a data frame or a Parquet file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from gdcli.data.cells import CellError, is_missing, is_value, tidy, to_column
from gdcli.data.content import Content
from gdcli.data.table import Column, Spelling, Table
from gdcli.problem.errors import InputError
lazy from gdcli.data.bulk import to_floats


class ArrayTable(Table):
    def __init__(self, columns: Mapping[str, Any], spelling: Spelling) -> None:
        self._columns = {name: _array(column) for name, column in columns.items()}
        self.spelling = spelling
        shapes = {column.shape for column in self._columns.values()}
        if len(shapes) != 1 or len(shapes.pop()) != 1:
            raise InputError("The data must be columns of equal length, each with a name.")
        self.names, self.aliases, self.notes = list(columns), {}, []
        self.numeric = [name for name, column in self._columns.items() if _is_numeric(column)]

    def read(self, names: Sequence[str]) -> list[Column]:
        return [self._read(name) for name in names]

    def text_rows(self) -> Iterator[Sequence[str]]:
        return zip(*(map(str, column) for column in self._columns.values()), strict=True)

    def _read(self, name: str) -> Column:
        column = self._columns[name]
        if column.dtype.kind in "fiub":
            for row in np.flatnonzero(np.isinf(column))[:1]:
                raise self.refuse(int(row), name, f"{column[row]} is not a finite number.")
            return Column(np.ascontiguousarray(column, dtype=float))
        if column.dtype.kind == "M" and not np.isnat(column).all():
            origin = np.nanmin(column).astype("datetime64[us]")
            return Column((column - origin) / np.timedelta64(1, "D"), origin.item())
        try:
            return to_column([str(cell) for cell in column], self.spelling, set())
        except CellError as error:
            raise self.refuse(error.row, name, str(error)) from None


def _array(column: Any) -> np.ndarray:
    """Masked values are missing, and durations are seconds."""
    values = np.asarray(column)
    values = values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values
    mask = getattr(column, "mask", None)
    return np.where(mask, np.nan, values) if isinstance(mask, np.ndarray) else values


def _is_numeric(column: np.ndarray) -> bool:
    cells = [cell for cell in (tidy(str(item)) for item in column[:50]) if not is_missing(cell)]
    return column.dtype.kind in "fiubM" or 2 * sum(map(is_value, cells)) > len(cells)


def read_parquet(content: Content, spelling: Spelling) -> ArrayTable:
    def to_array(column: Any) -> np.ndarray:
        plain = column.type in (pa.float64(), pa.float32(), pa.int64(), pa.int32())
        return to_floats(column) if plain else column.to_numpy()

    try:
        table = ParquetFile(content.for_arrow()).read()
        columns = [to_array(c) for c in table.columns]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file cannot be read: {error}") from None
    if len(set(table.column_names)) < len(columns):
        raise InputError("Two columns of the Parquet file have the same name.")
    named = dict(zip(table.column_names, columns, strict=True))
    return ArrayTable({n: c for n, c in named.items() if not n.startswith("__index")}, spelling)
