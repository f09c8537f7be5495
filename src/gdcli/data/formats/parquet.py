"""A Parquet file. Its columns keep their own types until one is read."""

from collections.abc import Iterator
from functools import cached_property

import pyarrow as pa
from pyarrow import types
from pyarrow.parquet import ParquetFile

from gdcli.data.cells.column import Column
from gdcli.data.files.content import Content
from gdcli.data.formats.arrays import TypedTable, holds_values
from gdcli.data.formats.arrow import arrow_file, to_dates, to_floats
from gdcli.data.reading import Reading
from gdcli.problem.errors import InputError

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_BATCH = 4_096  # values that are turned into text at a time


class ParquetTable(TypedTable):
    def __init__(self, content: Content, reading: Reading) -> None:
        try:
            table = ParquetFile(arrow_file(content)).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"The Parquet file cannot be read: {error}") from None
        kept = [i for i, name in enumerate(table.column_names) if not name.startswith("__index")]
        self._data = [_decoded(table.column(index)) for index in kept]
        super().__init__([table.column_names[index] for index in kept], reading)

    @cached_property
    def numeric(self) -> list[str]:
        columns = zip(self.names, self._data, strict=True)
        return [n for n, c in columns if _is_quantity(c.type) or holds_values(_texts(c))]

    def _cells(self, index: int) -> Iterator[str]:
        return _texts(self._data[index])

    def _typed(self, index: int) -> Column | None:
        column = self._data[index]
        kind = column.type
        if types.is_timestamp(kind) or types.is_date(kind):
            zone = getattr(kind, "tz", None)
            return to_dates(column.cast(pa.timestamp("us", zone), safe=False))
        if types.is_duration(kind):
            return Column(to_floats(column) / _PER_SECOND[kind.unit])
        if types.is_floating(kind) or types.is_signed_integer(kind):
            return Column(to_floats(column))
        if _is_quantity(kind):
            return Column(to_floats(column.cast(pa.float64(), safe=False)))
        return None


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if types.is_dictionary(column.type) else column


def _is_quantity(kind: pa.DataType) -> bool:
    tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_duration)
    return any(test(kind) for test in (*tests, types.is_timestamp, types.is_date))


def _texts(column: pa.ChunkedArray) -> Iterator[str]:
    """Each value in full, so that an id keeps its digits and a time its zone."""
    if types.is_duration(column.type):
        seconds = (to_floats(column) / _PER_SECOND[column.type.unit]).tolist()
        yield from (str(value).replace("nan", "") for value in seconds)
        return
    if types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    for start in range(0, len(column), _BATCH):
        for value in column.slice(start, _BATCH).to_pylist():
            yield "" if value is None else str(value)
