"""A table of named columns, whatever it was read from."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from gdcli.data.account import Account
from gdcli.data.cells.column import Column
from gdcli.data.cells.dates import compact_dates
from gdcli.data.cells.kinds import CellError
from gdcli.data.reading import Reading
from gdcli.problem.errors import InputError, listing, quoted
lazy from gdcli.data.cells.conversion import to_column
lazy from gdcli.data.cells.gaps import given_codes
lazy from gdcli.data.cells.levels import Levels


class Table(ABC):
    rows_left_out: int | None = None  # by --where

    def __init__(self, names: Sequence[str], reading: Reading) -> None:
        self.names, self.reading = list(names), reading
        self.notes: list[str] = []  # what the reader decided, for the report
        self._levels: dict[str, Levels] = {}

    @property
    @abstractmethod
    def numeric(self) -> list[str]:
        """The columns that a fit with no model uses."""

    @property
    def source(self) -> Account | None:
        """What became of each line, where the data has lines."""
        return None

    @abstractmethod
    def text_rows(self) -> Iterator[Sequence[str]]:
        """The rows of data, each with a cell for every name."""

    @abstractmethod
    def _columns(self, indexes: Sequence[int]) -> list[Column]: ...

    def read(self, names: Sequence[str], undated: Collection[str] = ()) -> list[Column]:
        """In the columns that are `undated`, 20240131 is a number."""
        indexes = [index for index, name in enumerate(self.names) if name in names]
        found: dict[str, Column] = {}
        for index, column in zip(indexes, self._columns(indexes), strict=True):
            name = self.names[index]
            twin = found.setdefault(name, column)  # a margin may repeat a column
            if twin is not column and not np.array_equal(twin.values, column.values, True):
                raise self._named_twice(name)
        return [self._finished(name, found[name], name in undated) for name in names]

    def labels(self, name: str) -> list[str]:
        """A column as text, row for row with `read`. A missing cell is empty."""
        return next(self.labels_of([name]))

    def labels_of(self, names: Sequence[str]) -> Iterator[list[str]]:
        for name in names:
            if self.names.count(name) > 1:
                raise self._named_twice(name)
        for cells in self._text_columns([*map(self.names.index, names)]) if names else ():
            # None, NA and - may well name a group.
            yield ["" if cell in self.reading.missing else cell for cell in map(str.strip, cells)]

    def levels(self, name: str) -> Levels:
        if name not in self._levels:
            self._levels[name] = Levels.of(self.labels(name))
            if alike := self._levels[name].lookalikes():
                self._say(f"In {name}, letter case keeps these levels apart: {listing(alike)}.")
        return self._levels[name]

    def has_numbers(self, index: int) -> bool:
        """Whether or not it has a name."""
        return self.names[index] in self.numeric

    def caption(self, index: int) -> str:
        """What stands over a column's name, in a header of two lines."""
        return ""

    def naming_hint(self) -> str:
        """To end the message about a column that is not found."""
        return ""

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def refuse(self, row: int, name: str, problem: str) -> InputError:
        return InputError(f"At {self.locate(row)}, column {quoted(name)}: {problem}")

    def _text_columns(self, indexes: Sequence[int]) -> Iterable[list[str]]:
        """In one pass, with one copy of each text."""
        columns: list[list[str]] = [[] for _ in indexes]
        pairs, shared = list(zip(indexes, columns, strict=True)), dict[str, str]().setdefault
        for row in self.text_rows():
            for index, column in pairs:
                column.append(shared(row[index], row[index]))
        return columns

    def _from_cells(self, index: int, cells: Sequence[str], marks: Iterable[str] = ()) -> Column:
        """`marks` are the decimal marks that the file's other cells prove."""
        try:
            return to_column(cells, self.reading, {*marks})
        except CellError as error:
            raise self.refuse(error.row, self.names[index], str(error)) from None

    def _named_twice(self, name: str) -> InputError:
        return InputError(
            f"More than one column is named {quoted(name)}. Name them all with --columns or, "
            "if they are replicates, give --stack."
        )

    def _finished(self, name: str, column: Column, is_undated: bool) -> Column:
        if column.note:
            self._say(f"{name} {column.note}.")
        if column.origin:
            return column
        declared = self.source["missing_codes"] if self.source else []
        given = given_codes(self.reading.missing) if self.reading.missing else []
        for code in (*given, *declared):
            if (gaps := column.values == code).any():
                column = column._replace(values=np.where(gaps, np.nan, column.values))
                if code in declared:
                    self._say(f"{code:g} in {name} is read as missing, as the file declares.")
        if is_undated or self.reading.dates == "none":
            return column
        if dates := compact_dates(column.values):
            self._say(f"{name} is read as dates. If it holds plain numbers, give --dates none.")
        return dates or column

    def _say(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def folded(name: str) -> str:
    """A name without what people vary in typing it."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
