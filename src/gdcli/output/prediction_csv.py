"""Predictions as CSV, beside the columns that they were made from."""

import csv
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gdcli.data.cells import Kind, kind
from gdcli.data.writing import inert

_CHUNK = 65_536


def write_csv(result: Any, file: IO[str]) -> None:
    headings = list(result.table.names)
    for name in result.columns:
        while name in headings:
            name += "_"
        headings.append(name)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(inert, headings))
    for cells, added in zip(result.table.text_rows(), _rows(result.columns), strict=True):
        kept = [c if (safe := inert(c)) is c or kind(c) is not Kind.TEXT else safe for c in cells]
        writer.writerow(kept + added)


def _rows(columns: dict[str, np.ndarray]) -> Iterator[list[Any]]:
    table = np.column_stack(list(columns.values()))
    for start in range(0, len(table), _CHUNK):
        part = table[start : start + _CHUNK]
        yield from np.where(np.isnan(part), "", part.astype(object)).tolist()
