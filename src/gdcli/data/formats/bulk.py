"""The rows of a large table through a compiled reader, as long as every one is ordinary."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import compute, csv

from gdcli.data.cells.column import Column
from gdcli.data.cells.conversion import to_column
from gdcli.data.cells.kinds import MISSING, PLAIN_NUMBER, Kind, kind
from gdcli.data.formats.lines import Span
from gdcli.data.layout.finder import Layout
from gdcli.data.reading import SPACES, Reading
from gdcli.data.totals import TOTAL
lazy from gdcli.data.formats.arrow import arrow_file, to_dates, to_floats

_QUOTE = ord('"')
_NULLS = [*MISSING, *map(str.upper, MISSING), "NaN", "None"]
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[:.\d]*(?P<zone>Z|[-+][\d:]+)?)?")
# A totals row, a cell of several lines, a comment, or a quotation mark that is part of the text.
_ODD_LABEL = rf'{TOTAL}|[\r\n]|^\s*(#|%|//|!|```|")| #'


class PlainRows(NamedTuple):
    span: Span
    separator: str
    layout: Layout
    reading: Reading
    marks: set[str]  # that the file proves
    mark: str

    def read(self, indexes: Sequence[int]) -> list[Column] | None:
        """The columns, or None if any row needs a closer look than these readers give it."""
        if not set(indexes) <= set(self.layout.shape.numeric):
            return None
        try:
            columns = self._by_numpy() if self.separator == SPACES else self._by_arrow(indexes)
        except ValueError:  # as Arrow's own errors and CellError are
            return None
        if not columns or not self._are_ordinary(list(columns.values())):
            return None
        return [columns[index] for index in indexes]

    def texts(self, indexes: Sequence[int]) -> list[list[str]] | None:
        """Columns as they are written, or None as for `read`."""
        return self._as_text(
            indexes, lambda table: [_shared_texts(table[str(index)]) for index in indexes]
        )

    def text_rows(self) -> Iterator[Sequence[str]] | None:
        return self._as_text(range(self.layout.shape.width), _rows_of)

    def _as_text[T](self, indexes: Sequence[int], take: Callable[[pa.Table], T]) -> T | None:
        if self.separator == SPACES or not self.read(self.layout.shape.numeric[:1]):
            return None
        try:
            return take(self._parsed(dict.fromkeys(map(str, indexes), pa.string())))
        except ValueError:
            return None

    def _are_ordinary(self, columns: list[Column]) -> bool:
        """A row with no value at all may be blank, or a rule, and then is no row."""
        doubtful = [column.values for column in columns if not np.isfinite(column.values).all()]
        if any(np.isinf(values).any() for values in doubtful):
            return False
        if len(doubtful) == len(columns) and np.isnan(np.array(doubtful)).all(axis=0).any():
            return False
        # Fewer rows than lines is right for blank lines, but not if a quoted cell took them.
        rows = len(columns[0].values)
        if self.span.has_quotes:
            return rows == self.span.lines and not self._has_text_after_quotes()
        return rows <= self.span.lines

    def _has_text_after_quotes(self) -> bool:
        """Arrow would read "3"5 as 35."""
        bounds, carried = np.zeros(256, bool), b"\n"
        bounds[list(f"{self.separator}\r\n".encode())] = True
        for chunk in self.span.chunks():
            codes = np.frombuffer(carried + chunk, np.uint8)
            quotes = np.flatnonzero(codes[1:-1] == _QUOTE) + 1
            before, after = codes[quotes - 1], codes[quotes + 1]
            if (~bounds[before] & ~bounds[after] & (after != _QUOTE)).any():
                return True
            carried = chunk[-2:]
        return False

    def _by_numpy(self) -> dict[int, Column] | None:
        """Slower than Arrow, but it takes aligned columns."""
        width, numeric = self.layout.shape
        if self.mark != "point" or len(numeric) != width:
            return None
        with self.span.content.open() as stream:
            stream.seek(self.span.start)
            lines = islice(stream, self.span.lines)
            table = np.loadtxt(lines, comments=None, ndmin=2, encoding="ascii")
        return {i: Column(table[:, i].copy()) for i in numeric} if table.shape[1] == width else None

    def _by_arrow(self, indexes: Sequence[int]) -> dict[int, Column] | None:
        width, numeric = self.layout.shape
        if len(self.separator) > 1 or not self.separator.isascii():
            return None
        # The first column is always read, so that a row that is commented out cannot slip through.
        labels = [index for index in range(width) if index not in numeric]
        types = {str(index): self._type(index) for index in (0, *labels, *indexes)}
        table = self._parsed(types)
        if any(_has_odd_label(table[name]) for name in types if types[name] == pa.string()):
            return None
        read = {*indexes} | ({0} if types["0"] != pa.string() else set())
        columns = {index: self._column(table[str(index)]) for index in read}
        del table
        pa.default_memory_pool().release_unused()
        return columns

    def _parsed(self, types: dict[str, pa.DataType]) -> pa.Table:
        with arrow_file(self.span.content) as file:
            return csv.read_csv(
                file.get_stream(self.span.start, self.span.end - self.span.start),
                csv.ReadOptions(column_names=[*map(str, range(self.layout.shape.width))]),
                csv.ParseOptions(
                    delimiter=self.separator, quote_char='"' if self.span.has_quotes else False
                ),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*_NULLS, *self.reading.missing],
                    decimal_point="," if self.mark == "comma" else ".",
                    check_utf8=False,
                ),
            )

    def _type(self, index: int) -> pa.DataType:
        if index not in self.layout.shape.numeric:
            return pa.string()
        cells = [row.cells[index] for row in self.layout.rows if index < len(row.cells)]
        cells = [cell for cell in cells if kind(cell) is not Kind.MISSING]
        if cells and (date := _ISO_DATE.fullmatch(cells[0])):
            return pa.timestamp("us", "UTC" if date["zone"] else None)
        if self.mark == "comma":
            cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        return pa.float64() if all(map(PLAIN_NUMBER.fullmatch, cells)) else pa.string()

    def _column(self, column: pa.ChunkedArray) -> Column:
        if column.type == pa.string():
            return to_column(column.to_pylist(), self.reading, self.marks)
        if pa.types.is_timestamp(column.type):
            return to_dates(column)
        return Column(to_floats(column))


def _rows_of(table: pa.Table) -> Iterator[Sequence[str]]:
    table.validate(full=True)  # so that text which is not UTF-8 fails before any row is given
    columns = ([column.to_pylist() for column in batch.columns] for batch in table.to_batches())
    return chain.from_iterable(zip(*cells, strict=True) for cells in columns)


def _shared_texts(column: pa.ChunkedArray) -> list[str]:
    """With one copy of each."""
    encoded = column.combine_chunks().dictionary_encode()
    distinct = np.array(encoded.dictionary.to_pylist(), object)
    return list(distinct[np.from_dlpack(encoded.indices)])


def _has_odd_label(column: pa.ChunkedArray) -> bool:
    odd = compute.match_substring_regex(column, _ODD_LABEL, ignore_case=True)
    return bool(compute.any(odd).as_py())
