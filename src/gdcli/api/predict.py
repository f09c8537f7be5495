"""Apply a saved fit to new rows."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from gdcli.data.account import Account, lines_set_aside
from gdcli.data.matching import as_fitted
from gdcli.data.reading import Reading, ReadingOptions
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.inference.band import edges
from gdcli.models.text import find_column
from gdcli.problem.errors import InputError, quoted
from gdcli.results.record import Record, attached
from gdcli.results.saved_fit import SavedFit, read_saved


@dataclass(kw_only=True)
class Prediction(Record):
    columns: dict[str, np.ndarray]  # prediction, lower and upper; NaN where there is none
    rows_missing: int
    source: Account | None  # what became of the lines of a text file
    table: Any = attached()


def predict(fit: Any, data: Any, **options: Unpack[ReadingOptions]) -> Prediction:
    """Predict each row of `data`, with a confidence band, from a `Fit` or its JSON file."""
    if isinstance(fit, str) and isinstance(data, str) and fit == data == "-":
        raise InputError("Only one of the fit and the data can come from stdin.")
    outputs = read_saved(fit)
    wanted = {column for output in outputs for column in output.inputs.values()}
    table = open_table(data, Reading.of(options | {"keep_totals": True}), wanted)
    columns: dict[str, np.ndarray] = {}
    for output in outputs:
        inputs = _inputs(output, table)
        spread = output.root, output.undetermined, output.reach, output.link
        middle, lower, upper = edges(output.model, output.values, inputs, *spread)
        prefix = f"{output.target}." if len(outputs) > 1 else ""
        named = {"prediction": middle, "lower": lower, "upper": upper}
        columns |= {prefix + name: values for name, values in named.items()}
    rows, missing = len(middle), int(np.isnan(middle).sum())
    message = (
        f"Predicted {', '.join(o.target for o in outputs)} for {rows - missing:,} of {rows:,} rows."
    )
    if missing:
        message += " The others have an empty cell, or lie where the model is undefined."
    if table.source and table.source["set_aside"]:
        table.notes.append(f"Set aside: {lines_set_aside(table.source)}.")
    message = " ".join([message, *table.notes])
    return Prediction(
        status="completed",
        message=message,
        columns=columns,
        rows_missing=missing,
        source=table.source,
        table=table,
    )


def _inputs(fit: SavedFit, table: Table) -> list[np.ndarray]:
    found = {name: find_column(column, table) for name, column in fit.inputs.items()}
    undated = [column for name, column in found.items() if name not in fit.origins]
    inputs = []
    for (name, heading), column in zip(
        found.items(), table.read([*found.values()], undated), strict=True
    ):
        if heading != fit.inputs[name]:
            table.notes.append(f"Column {heading} stands for {fit.inputs[name]}.")
        try:
            inputs.append(as_fitted(column, fit.origins.get(name), fit.units.get(name)))
        except InputError as error:
            raise InputError(f"Column {quoted(heading)} {error}") from None
    return inputs
