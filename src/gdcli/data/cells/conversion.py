"""Cells of text to a column of numbers. The first cell tells what they all must be."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gdcli.data.cells.column import Column
from gdcli.data.cells.dates import to_days
from gdcli.data.cells.kinds import FLAGS, CellError, is_missing, tidy
from gdcli.data.cells.numbers import footnoted, shared_unit, to_numbers, without_unit
from gdcli.data.reading import Reading
lazy from gdcli.data.cells.durations import CLOCK_UNITS, to_seconds
lazy from gdcli.data.cells.spellings import DATE, DURATION


def to_column(cells: Sequence[str], reading: Reading, file_marks: set[str]) -> Column:
    """`file_marks` are the decimal marks that the file's other cells prove."""
    if "comma" not in (reading.decimal, *file_marks) and "_" not in "".join(cells):
        with suppress(ValueError):
            values = np.array(cells, dtype=float)
            if not np.isinf(values).any():
                return Column(values)
    present = {
        row: cell
        for row, cell in enumerate(map(tidy, cells))
        if not is_missing(cell) and cell not in reading.missing
    }
    column = _convert(present, reading, file_marks)
    values = np.full(len(cells), np.nan)
    values[list(present)] = column.values
    return column._replace(values=values)


def _convert(cells: dict[int, str], reading: Reading, file_marks: set[str]) -> Column:
    first = next(iter(cells.values()), "")
    if DATE.fullmatch(first):
        days, origin, unit = to_days(cells, reading.dates)
        note = unit and "has no century, so only the spans between its dates count"
        return Column(np.array(days), origin, unit, note)
    if DURATION.fullmatch(first):
        seconds, unit = to_seconds(cells)
        return Column(np.array(seconds), unit=unit, note=f"is {CLOCK_UNITS[unit]}")
    if first.lower() in FLAGS:
        flags = [_flag(row, cell) for row, cell in cells.items()]
        return Column(np.array(flags), note="is 1 for true and 0 for false")
    note = None
    if unit := shared_unit(cells.values()):
        cells, note = without_unit(cells, unit), f"is read without the {unit} in each cell"
    elif marked := footnoted(cells):
        cells, note = cells | marked, f"is read without the footnote marks on {len(marked):,} cells"
    return Column(np.array(to_numbers(cells, reading.decimal, file_marks)), unit=unit, note=note)


def _flag(row: int, cell: str) -> float:
    if cell.lower() not in FLAGS:
        raise CellError(row, cell, "is not TRUE or FALSE, as the cells above it are.")
    return FLAGS[cell.lower()]
