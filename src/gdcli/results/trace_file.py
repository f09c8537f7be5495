"""Every row of every run, streamed to a CSV file."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any
lazy import csv

from gdcli.data.files.writing import inert, writing
from gdcli.solve.trace import Observer


@contextmanager
def observing(
    trace: str | os.PathLike[str] | None, progress: Callable[[int, int], None] | None
) -> Iterator[Observer]:
    """An observer that streams each row of each run to the file `trace`, if there is one."""
    if trace is None:
        yield Observer(None, progress)
        return
    with writing(trace) as output:
        writer = csv.writer(output.file, lineterminator="\n")
        runs, has_header = count(1), False

        def begin_run() -> Callable[[dict[str, Any]], None]:
            run = next(runs)

            def write(row: dict[str, Any]) -> None:
                nonlocal has_header
                if not has_header:
                    output.attempt(writer.writerow, [*map(inert, _headings(row)), "run"])
                    has_header = True
                output.attempt(writer.writerow, [*_cells(row), run])

            return write

        yield Observer(begin_run, progress)


def _headings(row: dict[str, Any]) -> Iterator[str]:
    for key, value in row.items():
        if key == "solution":
            yield from value
        elif isinstance(value, Mapping | list) and key != "rate":
            labels = value if isinstance(value, Mapping) else range(1, len(value) + 1)
            yield from (f"{key}_{label}" for label in labels)
        else:
            yield key


def _cells(row: dict[str, Any]) -> list[Any]:
    cells: list[Any] = []
    for key, value in row.items():
        if isinstance(value, dict):
            cells += (
                [" ".join(map(str, value.values()))]
                if key == "rate"
                else map(_cell, value.values())
            )
        elif isinstance(value, list):
            cells += value
        else:
            cells.append(value)
    return cells


def _cell(value: object) -> object:
    return inert(value) if isinstance(value, str) else value
