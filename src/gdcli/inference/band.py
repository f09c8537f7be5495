"""A fitted model's predictions, with their standard errors."""

import numpy as np

from gdcli.inference.uncertainty import is_open
from gdcli.losses.links import Link
from gdcli.models.model import Inputs, Model
from gdcli.objectives.blocks import BLOCK
from gdcli.problem.space import HUGE, TINY, Array


def edges(
    model: Model,
    x: Array,
    inputs: Inputs,
    root: Array,
    undetermined: Array,
    reach: float,
    link: Link | None,
) -> Array:
    """Three rows: the predictions, and the two edges of their confidence band. That is symmetric
    on the link's scale, so it keeps within the range of a count or a probability."""
    if link is None:
        middle, errors = band(model, x, inputs, root, undetermined)
        return np.array([middle, middle - reach * errors, middle + reach * errors])
    linked, errors = band(model.rewritten(link.of_formula), x, inputs, root, undetermined)
    with np.errstate(all="ignore"):
        middle = model.predict(x, inputs)
        sides = link.inverse(linked + reach * np.array([-errors, errors]))
    middle = np.where((middle >= 0) & (middle <= link.ceiling) & (middle < np.inf), middle, np.nan)
    return np.array([middle, *np.where(np.isnan(linked), middle, sides)])


def band(model: Model, x: Array, inputs: Inputs, root: Array, undetermined: Array) -> Array:
    """Two rows, with NaN where there is no prediction or no error."""
    found = np.empty((2, len(inputs[0])))
    for start in range(0, len(inputs[0]), BLOCK):
        rows = slice(start, start + BLOCK)
        with np.errstate(all="ignore"):
            outputs = model.differentiate(x, [column[rows] for column in inputs])
            table = np.array(np.broadcast_arrays(*outputs, found[0, rows])[:-1]).T
            slopes = np.where(np.isnan(table[:, 1:]), 0.0, table[:, 1:])
            errors = _lengths(slopes @ root)
            # A row unlike the fitted ones can depend on what they left open.
            errors[is_open(slopes, undetermined)] = np.nan
        found[:, rows] = table[:, 0], errors
    return np.where(np.isfinite(found), found, np.nan)


def _lengths(rows: Array) -> Array:
    """`hypot` is slow, so it takes only those whose squares leave the range of doubles."""
    squares = np.einsum("ij,ij->i", rows, rows)
    lengths, is_extreme = np.sqrt(squares), ~((squares > TINY) & (squares < HUGE))
    lengths[is_extreme] = np.hypot.reduce(rows[is_extreme], axis=1, initial=0)
    return np.asarray(lengths)
