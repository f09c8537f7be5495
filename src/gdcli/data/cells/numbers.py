"""A column of numbers, with either decimal mark, thousands separators or a unit."""

import math
import re
from collections.abc import Iterable
from itertools import islice

from gdcli.data.cells.kinds import NUMBER, CellError, is_missing, tidy
lazy from gdcli.data.cells.spellings import FOOTNOTED, WITH_UNIT

_TO_PYTHON = {
    "point": str.maketrans("dD", "ee", ", '’"),
    "comma": str.maketrans("dD,", "ee.", ". '’"),
}
_UNIT_SAMPLE = 20  # cells that must agree on a unit; a later one that differs is then refused


def to_numbers(cells: dict[int, str], mark: str | None, file_marks: set[str]) -> list[float]:
    """`file_marks` are the decimal marks that the file's other cells prove."""
    mark = mark or _decimal_mark(cells, file_marks)
    return [_number(row, cell, mark) for row, cell in cells.items()]


def marks_proved(cells: Iterable[str]) -> set[str]:
    """The decimal marks under which some cell is a number that it is not under the other."""
    proved = set()
    for cell in cells:
        readings = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(cell)]
        if len(readings) == 1:
            proved.add(readings[0])
    return proved


def shared_unit(cells: Iterable[str]) -> str | None:
    """The currency sign or unit that the first cells all carry beside their number, if any."""
    present = islice((cell for cell in map(tidy, cells) if not is_missing(cell)), _UNIT_SAMPLE)
    units = set(map(_unit, present))
    return units.pop() if len(units) == 1 else None


def without_unit(cells: dict[int, str], unit: str) -> dict[int, str]:
    written = re.compile(rf"(?<![^-+]){re.escape(unit)} ?|(?<=[\d.]) ?{re.escape(unit)}$")
    return {row: written.sub("", cell) for row, cell in cells.items()}


def footnoted(cells: dict[int, str]) -> dict[int, str]:
    """The cells such as 12.3*, without their marks."""
    return {row: match[1] for row, cell in cells.items() if (match := FOOTNOTED.fullmatch(cell))}


def with_point(cell: str) -> str:
    """A number with a decimal comma, respelled. Any other cell stays as it is."""
    return cell.translate(_TO_PYTHON["comma"]) if NUMBER["comma"].fullmatch(cell.strip()) else cell


def _unit(cell: str) -> str | None:
    """600s has one too, although it looks like a label until its column is asked for."""
    match = WITH_UNIT.fullmatch(cell) or re.fullmatch(r"[-+]?[\d.,]+([^\W\d]{1,3})", cell)
    return match[match.lastindex or 0] if match else None


def _number(row: int, cell: str, mark: str) -> float:
    if not NUMBER[mark].fullmatch(cell):
        if marks_proved([cell]):
            raise CellError(row, cell, f"is not a number with a decimal {mark}.")
        raise CellError(row, cell, "is not a number. If it marks a gap, name it with --missing.")
    if math.isinf(value := float(cell.translate(_TO_PYTHON[mark]))):
        raise CellError(row, cell, "is too large a number.")
    return value


def _decimal_mark(cells: dict[int, str], file_marks: set[str]) -> str:
    """The column's own cells decide, then the file's. 1.234 is doubted only among commas."""
    first = next(filter(None, (marks_proved([cell]) for cell in cells.values())), None)
    marks = first or file_marks
    for row, cell in cells.items():
        if ("," in cell or "." in cell) and all(p.fullmatch(cell) for p in NUMBER.values()):
            grouped = "comma" in marks and "." in cell
            if grouped and any("," in other and "." in other for other in cells.values()):
                break
            if grouped or ("," in cell and len(marks) != 1):
                problem = (
                    "could have decimals or thousands. Give --decimal point or --decimal comma."
                )
                raise CellError(row, cell, problem)
    return "comma" if marks == {"comma"} else "point"
