"""A table of named columns, whatever it was read from."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from gdcli.problem.errors import InputError, quoted


class Spelling(NamedTuple):
    """How to read what would otherwise be ambiguous."""

    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "dmy", "mdy" or "ymd"
    keeps_totals: bool = False


class Column(NamedTuple):
    values: np.ndarray  # NaN where a cell is missing
    origin: datetime | None = None  # for dates, which are held as days since this one
    unit: str | None = None  # that was written in each cell


class Table:
    spelling: Spelling
    names: list[str]
    numeric: list[str]  # the columns that mostly hold numbers or dates
    aliases: dict[str, str]  # more names for the columns of a file that has no header
    notes: list[str]  # what the reader decided, for the report

    def read(self, names: Sequence[str]) -> list[Column]:
        raise NotImplementedError

    def text_rows(self) -> Iterator[Sequence[str]]:
        raise NotImplementedError

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def index(self, name: str) -> int:
        if self.names.count(name) > 1:
            raise InputError(f"More than one column is named {quoted(name)}.")
        return self.names.index(name)

    def refuse(self, row: int, name: str, problem: str) -> InputError:
        return InputError(f"At {self.locate(row)}, column {quoted(name)}: {problem}")


def folded(name: str) -> str:
    """A name without what people vary in typing it."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
