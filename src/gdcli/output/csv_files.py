"""Results as CSV: predictions beside the columns that they came from, and the table of a fit."""

import csv
import math
import re
from collections.abc import Sequence
from itertools import batched, count
from typing import IO

import numpy as np

from gdcli.data.cells.kinds import Kind, kind
from gdcli.data.files.writing import inert
from gdcli.problem.space import Array
from gdcli.results.prediction import Prediction
from gdcli.results.tidy import Cell, Tidy, unused
lazy from gdcli.data.formats.arrow import to_texts

_CHUNK = 16_384
_LONG = 50_000  # rows, for which Arrow is worth its import
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
# In cells between line ends. A plain negative number is none.
_MAY_BE_FORMULA = re.compile(r"\n(?:[=+@\t\r]|-(?![0-9]+\.?[0-9]*(?:e-?[0-9]+)?\n))")


def write_predictions(result: Prediction, file: IO[str]) -> None:
    headings = list(result.table.names)
    for name in (*result.columns, *(["note"] if result.notes else [])):
        headings.append(unused(name, headings))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, headings))
    for start, rows in zip(
        count(0, _CHUNK), batched(result.table.text_rows(), _CHUNK, strict=False)
    ):
        part = slice(start, start + _CHUNK)
        columns = [*map(_kept, zip(*rows, strict=True))]
        columns += [_cells(values[part], len(values) > _LONG) for values in result.columns.values()]
        columns += [result.notes[part]] if result.notes else []
        lines = zip(*columns, strict=True)
        if any(_NEEDS_QUOTES.search("".join(column)) for column in columns):
            writer.writerows(lines)
        else:  # the same, at a fifth of the cost
            file.write("\n".join(map(",".join, lines)) + "\n")


def _kept(cells: Sequence[str]) -> Sequence[str]:
    lines = "\n".join(["", *cells, ""])
    is_plain = lines.count("\n") == len(cells) + 1 and not _MAY_BE_FORMULA.search(lines)
    return cells if is_plain else [*map(_safe, cells)]


def _cells(values: Array, is_long: bool) -> list[str]:
    """Of numbers, or of a network's classes."""
    if values.dtype == object:
        safe = {label: "" if label is None else _safe(str(label)) for label in set(values)}
        return [safe[label] for label in values]
    cells = to_texts(values) if is_long else [*map(repr, values.tolist())]
    for row in np.flatnonzero(np.isnan(values)):
        cells[row] = ""
    return cells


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
