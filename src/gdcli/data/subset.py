"""Some of a table's rows, as a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import override

import numpy as np

from gdcli.data.account import Account
from gdcli.data.cells.column import Column
from gdcli.data.table import Table
from gdcli.problem.errors import InputError
from gdcli.problem.space import Flags


class View(Table):
    """A table made from another, whose notes and account of the file it shares."""

    def __init__(self, whole: Table, names: Sequence[str]) -> None:
        super().__init__(names, whole.reading)
        self._whole, self.notes = whole, whole.notes

    @property
    @override
    def source(self) -> Account | None:
        return self._whole.source

    @override
    def naming_hint(self) -> str:
        return self._whole.naming_hint()

    def _from_text(self, index: int) -> Column:
        return self._from_cells(index, [row[index] for row in self.text_rows()])


class Subset(View):
    def __init__(self, whole: Table, is_kept: Flags) -> None:
        super().__init__(whole, whole.names)
        self._is_kept, self._rows = is_kept, np.flatnonzero(is_kept)
        self.rows_left_out = len(is_kept) - len(self._rows)

    @property
    @override
    def numeric(self) -> list[str]:
        return self._whole.numeric

    @override
    def text_rows(self) -> Iterator[Sequence[str]]:
        return compress(self._whole.text_rows(), self._is_kept)

    @override
    def locate(self, row: int) -> str:
        return self._whole.locate(int(self._rows[row]))

    @override
    def _text_columns(self, indexes: Sequence[int]) -> Iterable[list[str]]:
        return ([*compress(cells, self._is_kept)] for cells in self._whole._text_columns(indexes))

    @override
    def _columns(self, indexes: Sequence[int]) -> list[Column]:
        try:
            columns = self._whole._columns(indexes)
        except InputError:  # perhaps for a cell such as <LOQ, in a row that is left out
            return [self._column_alone(index) for index in indexes]
        return [column._replace(values=column.values[self._rows]) for column in columns]

    def _column_alone(self, index: int) -> Column:
        try:
            (column,) = self._whole._columns([index])
        except InputError:
            return self._from_text(index)
        return column._replace(values=column.values[self._rows])
