"""Lines of text to rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gdcli.data.cells import is_missing, is_value, tidy
from gdcli.problem.errors import InputError

SPACES = " "
_OUT_OF_RANGE = re.compile(r"[<>] ?\w.*|ovld|overload|overflow|#[A-Z/0]+[!?]", re.IGNORECASE)
COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```)+\s*")


class Row(NamedTuple):
    line: int  # where it starts, counting from 1
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(COMMENT.match(self.cells[0]))

    @property
    def is_numbered(self) -> bool:
        """Its first cell, such as #12, #ff0000 or % fat, may be a label."""
        return bool(re.match(r"\s*(#\d|#[0-9a-fA-F]{6}$|%)", self.cells[0]))

    @property
    def next_line(self) -> int:
        return self.line + 1 + sum(cell.count("\n") for cell in self.cells)


def lines_of(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def split(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank, comments among them."""

    def prepared() -> Iterator[str]:
        for line in lines:
            if line.strip() == '""':  # an empty cell, where there is only one column
                line = "NA\n"
            if separator == SPACES:
                line = " ".join(line.split()) + "\n"
            yield line.replace('"', "") if line.lstrip().startswith("#") else line

    reader = csv.reader(prepared(), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"Cannot read the row at line {line}: {error}.") from None


@lru_cache(maxsize=4096)
def kind(cell: str) -> str:
    """A failed reading such as <0.1 counts as a value: its row is data, and will be refused."""
    cell = tidy(cell)
    if is_missing(cell):
        return "missing"
    return "value" if is_value(cell) or _OUT_OF_RANGE.fullmatch(cell) else "text"
