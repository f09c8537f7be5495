"""Apply a saved fit or network to new rows."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from gdcli.api.checks import check_bounds, several
from gdcli.api.rows import chosen_rows
from gdcli.data.reading import Reading, ReadingOptions
from gdcli.problem.errors import InputError
from gdcli.results.command import option_words
from gdcli.results.prediction import Prediction, Span, predicted, read_off
from gdcli.results.saved import loaded
from gdcli.results.saved_fit import Saved, read_saved
from gdcli.solve.options import Bounds
lazy from gdcli.results.network_prediction import predicted_by_network
lazy from gdcli.results.saved_network import read_network


def predict(
    fit: Any,
    data: Any,
    *,
    where: str | Sequence[str] | None = None,
    solve: str | None = None,
    bounds: Bounds | None = None,
    new_values: bool = False,
    **options: Unpack[ReadingOptions],
) -> Prediction:
    """Predict each row of `data`, with a confidence band, from a `Fit` or its JSON file.

    With `solve`, find that input from each row's reading instead. A network gives its
    prediction and each class's probability, with no band.
    """
    if isinstance(fit, str) and isinstance(data, str) and fit == data == "-":
        raise InputError("Only one of the fit and the data can come from stdin.")
    if solve is not None and new_values:
        raise InputError("--new-values has no effect on --solve, whose band is for a new reading.")
    reading, (fields, name) = Reading.of(options | {"keep_totals": True}), loaded(fit)
    conditions = several(where)
    if "network" in fields:
        unused = {"solve": solve, "bounds": bounds, "new_values": new_values}
        if words := option_words(unused | {"stack": reading.stack is not None}):
            raise InputError(f"{words[0]} is for a fit, and this is a network.")
        network = read_network(fields, name)
        table = chosen_rows(data, reading, network.columns, conditions, "", may_be_words=True)
        return predicted_by_network(network, table)
    saved = read_saved(fields, name)
    words = option_words({"solve": solve, "new_values": new_values})
    if words and saved.example()[0].is_likelihood:
        raise InputError(f"{words[0]} needs a fitted curve, and this fit is of a --likelihood.")
    unknown = None if solve is None else saved.input_named(str(solve))
    span, wanted = _span(bounds, saved, unknown), saved.columns_needed(unknown)
    table = chosen_rows(data, reading, wanted, conditions, wanted[0], may_be_words=False)
    with np.errstate(all="ignore"):
        if unknown is None:
            return predicted(saved, table, new_values)
        return read_off(saved, table, unknown, span)


def _span(bounds: Bounds | None, saved: Saved, unknown: str | None) -> Span | None:
    check_bounds(bounds)
    if not bounds:
        return None
    if unknown is None or [
        name == "*" or saved.input_named(name) == unknown for name in bounds
    ] != [True]:
        raise InputError("--bounds limits the unknown of --solve, and nothing else.")
    ((low, high),) = bounds.values()
    span = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    if not span[0] < span[1]:
        raise InputError("--bounds: the lower one must be below the upper.")
    return span
