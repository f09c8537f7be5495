"""Results as CSV: predictions beside the columns that they came from, and the table of a fit."""

import csv
import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.files.writing import inert
from gdcli.problem.space import Array
from gdcli.results.prediction import Prediction
from gdcli.results.tidy import Cell, Tidy, unused

_CHUNK = 65_536


def write_predictions(result: Prediction, file: IO[str]) -> None:
    headings = list(result.table.names)
    for name in (*result.columns, *(["note"] if result.notes else [])):
        headings.append(unused(name, headings))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, headings))
    rows = zip(result.table.text_rows(), _rows(result.columns), strict=True)
    for row, (cells, added) in enumerate(rows):
        kept = [*map(_safe, cells)]
        writer.writerow([*kept, *added, result.notes[row]] if result.notes else kept + added)


def _rows(columns: dict[str, Array]) -> Iterator[list[Any]]:
    for start in range(0, len(next(iter(columns.values()))), _CHUNK):
        parts = (_cells(column[start : start + _CHUNK]) for column in columns.values())
        yield from map(list, zip(*parts, strict=True))


def _cells(values: Array) -> list[Any]:
    """Of numbers, or of a network's classes."""
    if values.dtype == object:
        safe = {label: "" if label is None else _safe(str(label)) for label in set(values)}
        return [safe[label] for label in values]
    return list(np.where(np.isnan(values), "", values.astype(object)))


def write_table(table: Tidy, file: IO[str]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, table))
    writer.writerows(map(_written, row) for row in zip(*table.values(), strict=True))


def _written(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return _safe(cell)
    return cell if cell is not None and math.isfinite(cell) else ""


def _safe(cell: str) -> str:
    """A negative number stays as it is."""
    return cell if (safe := inert(cell)) is cell or kind(cell) is not Kind.TEXT else safe
