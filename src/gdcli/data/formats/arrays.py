"""Columns that are typed already, as in a dict or a data frame."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gdcli.data.cells.column import Column
from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.reading import Reading
from gdcli.data.table import Table
from gdcli.problem.errors import InputError

_SAMPLE = 50  # cells that a column of text is judged by
_FLOAT_TAIL = re.compile(r"^(-?\d+)\.0$")


class TypedTable(Table):
    """A column of numbers or times is taken as it is, and any other is read as text."""

    def __init__(self, names: Sequence[str], reading: Reading) -> None:
        reading.refuse_layout()
        if reading.columns and len(reading.columns) != len(names):
            raise InputError(
                f"--columns has {len(reading.columns)} names, for {len(names)} columns."
            )
        super().__init__(reading.columns or names, reading)

    @abstractmethod
    def _cells(self, index: int) -> Iterator[str]: ...

    @abstractmethod
    def _typed(self, index: int) -> Column | None: ...

    def text_rows(self) -> Iterator[Sequence[str]]:
        return zip(*map(self._cells, range(len(self.names))), strict=True)

    def _text_columns(self, indexes: Sequence[int]) -> Iterable[list[str]]:
        return map(self._texts, indexes)

    def _texts(self, index: int) -> list[str]:
        """A gap in a data frame is NaN, and turns the whole numbers around it into 1.0."""
        cells = list(self._cells(index))
        labels = {cell: _FLOAT_TAIL.sub(r"\1", cell) for cell in set(cells)}
        labels |= dict.fromkeys(("nan", "<NA>", "NaT"), "")
        return [labels[cell] for cell in cells]

    def _columns(self, indexes: Sequence[int]) -> list[Column]:
        return [self._column(index) for index in indexes]

    def _column(self, index: int) -> Column:
        column = self._typed(index) or self._from_cells(index, [*self._cells(index)])
        if (infinite := np.isinf(column.values)).any():
            row = int(infinite.argmax())
            problem = f"{column.values[row]} is not a finite number."
            raise self.refuse(row, self.names[index], problem)
        return column


class ArrayTable(TypedTable):
    def __init__(self, columns: Mapping[str, object], reading: Reading) -> None:
        self._data = [_array(column) for column in columns.values()]
        shapes = {column.shape for column in self._data}
        if len(shapes) != 1 or len(shapes.pop()) != 1:
            raise InputError("The data must be columns of equal length, each with a name.")
        super().__init__(list(columns), reading)

    @cached_property
    def numeric(self) -> list[str]:
        return [
            name
            for index, name in enumerate(self.names)
            if self._data[index].dtype.kind in "fiubM" or holds_values(self._cells(index))
        ]

    def _cells(self, index: int) -> Iterator[str]:
        return ("" if item is None else str(item) for item in self._data[index])

    def _typed(self, index: int) -> Column | None:
        column = self._data[index]
        if column.dtype.kind in "fiub":
            return Column(np.ascontiguousarray(column, dtype=float))
        if column.dtype.kind == "M" and not np.isnat(column.astype("datetime64[us]")).all():
            moments = column.astype("datetime64[us]")
            origin = np.nanmin(moments)
            return Column((moments - origin) / np.timedelta64(1, "D"), origin.item())
        return None


def holds_values(cells: Iterable[str]) -> bool:
    kinds = [*map(kind, islice(cells, _SAMPLE))]
    return kinds.count(Kind.VALUE) > kinds.count(Kind.TEXT)


def _array(column: object) -> NDArray[np.generic]:
    """Masked values are missing, and durations are seconds."""
    values = np.asarray(column)
    values = values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values
    mask = getattr(column, "mask", None)
    return np.where(mask, np.nan, values) if isinstance(mask, np.ndarray) else values
