"""The tidy table of a fit, as CSV."""

import csv
import math
from typing import IO

from gdcli.data.cells import Kind, kind
from gdcli.data.writing import inert
from gdcli.results.tidy import Cell, Tidy


def write_table(table: Tidy, file: IO[str]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, table))
    writer.writerows(map(_written, row) for row in zip(*table.values(), strict=True))


def _written(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return cell if (safe := inert(cell)) is cell or kind(cell) is not Kind.TEXT else safe
    return cell if cell is not None and math.isfinite(cell) else ""
