"""Apply a saved fit to new rows."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from gdcli.api.fit_data import checked_spelling
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.inference.band import band
from gdcli.models.text import find_column
from gdcli.problem.errors import InputError, quoted
from gdcli.results.record import Record, attached
from gdcli.results.saved_fit import SavedFit, read_saved


@dataclass(kw_only=True)
class Prediction(Record):
    columns: dict[str, np.ndarray]  # prediction, lower and upper; NaN where there is none
    rows_missing: int
    table: Any = attached()


def predict(
    fit: Any, data: Any, *, decimal: str | None = None, dates: str | None = None
) -> Prediction:
    """Predict each row of `data`, with a 95% confidence band, from a `Fit` or its JSON file."""
    if isinstance(fit, str) and isinstance(data, str) and fit == data == "-":
        raise InputError("Only one of the fit and the data can come from stdin.")
    outputs = read_saved(fit)
    wanted = {column for output in outputs for column in output.inputs.values()}
    table = open_table(data, checked_spelling(decimal, dates, keep_totals=True), wanted)
    columns: dict[str, np.ndarray] = {}
    for output in outputs:
        inputs = _inputs(output, table)
        parts = band(output.model, output.values, inputs, output.root, output.undetermined)
        middle, half = parts[0], output.reach * parts[1]
        prefix = f"{output.target}." if len(outputs) > 1 else ""
        named = {"prediction": middle, "lower": middle - half, "upper": middle + half}
        columns |= {prefix + name: values for name, values in named.items()}
    rows, missing = len(middle), int(np.isnan(middle).sum())
    message = (
        f"Predicted {', '.join(o.target for o in outputs)} for {rows - missing:,} of {rows:,} rows."
    )
    if missing:
        message += " The others have an empty cell, or lie where the model is undefined."
    message = " ".join([message, *table.notes])
    return Prediction(
        status="completed", message=message, columns=columns, rows_missing=missing, table=table
    )


def _inputs(fit: SavedFit, table: Table) -> list[np.ndarray]:
    names = [find_column(column, table) for column in fit.inputs.values()]
    inputs = []
    for name, column, (values, origin, unit) in zip(
        fit.inputs, names, table.read(names), strict=True
    ):
        saved = fit.origins.get(name)
        if unit and fit.units.get(name, unit) != unit:
            raise InputError(f"Column {quoted(column)} is in {unit}, not {fit.units[name]}.")
        if column != fit.inputs[name]:
            table.notes.append(f"Column {column} stands for {fit.inputs[name]}.")
        if origin and saved and (origin.tzinfo is None) != (saved.tzinfo is None):
            raise InputError(f"Column {quoted(column)} must have time zones only if the fit's did.")
        if origin and saved:
            values = values + (origin - saved) / timedelta(days=1)
        elif origin != saved and not np.isnan(values).all():
            kind = "dates" if saved else "numbers"
            raise InputError(f"Column {quoted(column)} must hold {kind}, as it did in the fit.")
        inputs.append(values)
    return inputs
