"""A model and a table to an objective, on the rows that can be fitted."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gdcli.data.account import Account
from gdcli.data.column import Column
from gdcli.data.table import Table
from gdcli.data.totals import REMEDY, row_of_sums
from gdcli.models.text import Model
from gdcli.problem.errors import InputError, listing
from gdcli.problem.rows import Rows


class Loaded(NamedTuple):
    rows: Rows  # that have every cell
    dropped: int
    columns: dict[str, Column]  # by their names in the model
    sigma: str | None
    notes: list[str]
    source: Account | None
    locate: Callable[[int], str]  # one of those rows, in the file


def load(
    model: Model, table: Table, sigma: str | None, trials: str | None, sigma_x: Mapping[int, str]
) -> Loaded:
    """`sigma_x` is by the position of the input."""
    extras = filter(None, [sigma, trials, *sigma_x.values()])
    names = list(dict.fromkeys([*model.columns.values(), *extras]))
    read = dict(zip(names, table.read(names), strict=True))
    missing = np.logical_or.reduce([np.isnan(column.values) for column in read.values()])
    dropped = int(missing.sum())
    values = {name: c.values[~missing] if dropped else c.values for name, c in read.items()}

    def refuse_any(bad: np.ndarray, column: str, problem: str) -> None:
        for row in np.flatnonzero(bad)[:1]:
            raise table.refuse(
                int(np.flatnonzero(~missing)[row]), column, f"{values[column][row]:g} {problem}"
            )

    rows, needed = len(missing) - dropped, len(model.prediction.variables)
    if rows < needed:
        empty = [name for name, column in read.items() if np.isnan(column.values).all()]
        cause = f" No values at all in: {listing(empty)}." if empty and dropped else ""
        raise InputError(
            f"{needed} parameters need as many usable rows, and there are {rows}.{cause}"
        )
    targets = [model.columns[name] for name in model.target.others]
    (observed,) = model.target.value.on_arrays(*(values[name] for name in targets))
    if not targets:  # as in a likelihood
        observed, targets = np.full(rows, observed), names
    if trials:
        is_count = (values[trials] >= 1) & (values[trials] % 1 == 0)
        refuse_any(~is_count, trials, "is no number of trials: it must be whole, and at least 1.")
    for column in sigma_x.values():
        refuse_any(values[column] < 0, column, "is no error bar: --sigma-x cannot be negative.")
    refuse_any(~np.isfinite(observed), targets[0], "gives the model's left side no value.")
    refuse_any(abs(observed) > 1e150, targets[0], "is too large to square: the limit is 1e150.")
    if 0 < abs(observed).max() < 1e-140:
        refuse_any(observed != 0, targets[0], "is too small to square: the limit is 1e-140.")
    if sigma:
        refuse_any(values[sigma] <= 0, sigma, "is no error bar: --sigma must be above 0.")
    used = [values[name] for name in model.columns.values()]
    if not table.reading.keep_totals and (row := row_of_sums(used)) is not None:
        problem = f"is the sum of the other rows, as in a totals row. {REMEDY}"
        refuse_any(np.arange(rows) == row, targets[0], problem)
    inputs = [values[model.columns[name]] for name in model.inputs]
    weights = 1 / values[sigma] if sigma else np.sqrt(values[trials]) if trials else None
    columns = {name: read[column] for name, column in model.columns.items()}
    notes = list(dict.fromkeys(table.notes))
    errors = {index: values[column] for index, column in sigma_x.items()}
    usable = Rows(tuple(inputs), observed, weights, values[trials] if trials else None, errors)

    def locate(row: int) -> str:
        return table.locate(int(np.flatnonzero(~missing)[row]))

    return Loaded(usable, dropped, columns, sigma, notes, table.source, locate)
