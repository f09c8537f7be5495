"""Predictions as CSV, beside the columns that they were made from."""

import csv
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gdcli.data.cells import Kind, kind
from gdcli.data.writing import inert
from gdcli.problem.space import Array
from gdcli.results.prediction import Prediction
from gdcli.results.tidy import unused

_CHUNK = 65_536


def write_csv(result: Prediction, file: IO[str]) -> None:
    headings = list(result.table.names)
    for name in (*result.columns, *(["note"] if result.notes else [])):
        headings.append(unused(name, headings))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, headings))
    rows = zip(result.table.text_rows(), _rows(result.columns), strict=True)
    for row, (cells, added) in enumerate(rows):
        kept = [c if (safe := inert(c)) is c or kind(c) is not Kind.TEXT else safe for c in cells]
        writer.writerow([*kept, *added, result.notes[row]] if result.notes else kept + added)


def _rows(columns: dict[str, Array]) -> Iterator[list[Any]]:
    table = np.column_stack(list(columns.values()))
    for start in range(0, len(table), _CHUNK):
        part = table[start : start + _CHUNK]
        yield from np.where(np.isnan(part), "", part.astype(object)).tolist()
