"""A column of text cells to numbers, however they are spelled."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from gdcli.data.table import Column, Spelling
from gdcli.problem.errors import quoted
lazy from gdcli.data.dates import to_days

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "nat", "-"))


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)


_NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_TO_PYTHON = {
    "point": str.maketrans("dD", "ee", ", '’"),
    "comma": str.maketrans("dD,", "ee.", ". '’"),
}
_WITH_UNIT = re.compile(
    r"[-+]?([$€£¥]) ?[-+\d.,]+|[-+]?[\d.,]+(?:[eE][-+]?\d+)? ?([$€£%°].?|(?<= )[^\W\d]\S{0,7})"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"""(?: \d{{4}}(?:-\d\d|(?P<a>[-/.])\d\d?(?P=a)\d\d?)
           | (?P<first>\d\d?)(?P<b>[-/.])(?P<second>\d\d?)(?P=b)(?:\d{{4}}|\d\d)
           | (?:\d\d?[-. ]+)?{_MONTH}[-. ]+\d{{4}} | \d\d?[-. ]+{_MONTH}[-. ]+\d\d
           | {_MONTH}\.?\ \d\d?,?\ \d{{4}} )
         (?: (?:t|,?\ +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?
             \ ?(?:[ap]m)?\ ?(?:z|utc|[-+][\d:]{{2,5}})? )?
     """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class CellError(ValueError):
    def __init__(self, row: int, cell: str, problem: str) -> None:
        super().__init__(f"{quoted(cell)} {problem}")
        self.row = row


def tidy(cell: str) -> str:
    """A cell without padding, a trailing comment, or typographic spaces and minus signs."""
    if not cell.isascii() and not re.search("[²³¹⁰-⁹½¼¾]", cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell.partition(" #")[0].strip()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_value(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), DATE))


def marks_proved(cells: Iterable[str]) -> set[str]:
    """The decimal marks under which some cell is a number that it is not under the other."""
    proved = set()
    for cell in cells:
        readings = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(readings) == 1:
            proved.add(readings[0])
    return proved


def shared_unit(cells: Iterable[str]) -> str | None:
    """The currency sign or unit that the first cells all carry beside their number, if any."""
    present = islice((cell for cell in map(tidy, cells) if not is_missing(cell)), 20)
    units = {match and (match[1] or match[2]) for match in map(_WITH_UNIT.fullmatch, present)}
    return units.pop() if len(units) == 1 else None


def with_point(cell: str) -> str:
    """A number with a decimal comma, respelled. Any other cell stays as it is."""
    return cell.translate(_TO_PYTHON["comma"]) if _NUMBER["comma"].fullmatch(cell) else cell


def to_column(cells: Sequence[str], spelling: Spelling, file_marks: set[str]) -> Column:
    """`file_marks` are the decimal marks that the file's other cells prove."""
    if "comma" not in (spelling.decimal, *file_marks) and "_" not in "".join(cells):
        with suppress(ValueError):
            values = np.array(cells, dtype=float)
            if not np.isinf(values).any():
                return Column(values)
    present = {row: c for row, c in enumerate(map(tidy, cells)) if not is_missing(c)}
    values = np.full(len(cells), np.nan)
    if present and DATE.fullmatch(next(iter(present.values()))):
        values[list(present)], origin = to_days(present, spelling.dates)
        return Column(values, origin)
    if unit := shared_unit(cells):
        bare = re.compile(rf"(?<![^-+]){re.escape(unit)} ?|(?<=[\d.]) ?{re.escape(unit)}$")
        present = {row: bare.sub("", cell) for row, cell in present.items()}
    mark = spelling.decimal or _decimal_mark(present, file_marks)
    values[list(present)] = [_number(row, cell, mark) for row, cell in present.items()]
    return Column(values, unit=unit)


def _number(row: int, cell: str, mark: str) -> float:
    if not _NUMBER[mark].fullmatch(cell):
        other = f" with a decimal {mark}" if marks_proved([cell]) else ""
        raise CellError(row, cell, f"is not a number{other}.")
    if math.isinf(value := float(cell.translate(_TO_PYTHON[mark]))):
        raise CellError(row, cell, "is too large a number.")
    return value


def _decimal_mark(cells: dict[int, str], file_marks: set[str]) -> str:
    """The column's own cells decide, then the file's. 1.234 is doubted only among commas."""
    first = next(filter(None, (marks_proved([cell]) for cell in cells.values())), set())
    marks = first or file_marks
    for row, cell in cells.items():
        if ("," in cell or "." in cell) and all(p.fullmatch(cell) for p in _NUMBER.values()):
            grouped = "comma" in marks and "." in cell
            if grouped and any("," in other and "." in other for other in cells.values()):
                break
            if grouped or ("," in cell and len(marks) != 1):
                problem = (
                    "could have decimals or thousands. Give --decimal point or --decimal comma."
                )
                raise CellError(row, cell, problem)
    return "comma" if marks == {"comma"} else "point"
