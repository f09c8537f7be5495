"""A fitted model's predictions, with their standard errors."""

import numpy as np

from gdcli.inference.uncertainty import TAKES_PART
from gdcli.models.model import Inputs, Model
from gdcli.objectives.blocks import BLOCK
from gdcli.problem.space import Array


def band(model: Model, x: Array, inputs: Inputs, root: Array, undetermined: Array) -> Array:
    """Two rows, with NaN where there is no prediction or no error."""
    found = np.empty((2, len(inputs[0])))
    for start in range(0, len(inputs[0]), BLOCK):
        rows = slice(start, start + BLOCK)
        with np.errstate(all="ignore"):
            outputs = model.differentiate(x, [column[rows] for column in inputs])
            table = np.array(np.broadcast_arrays(*outputs)).T
            slopes = np.nan_to_num(table[:, 1:], posinf=np.inf, neginf=-np.inf)
            errors = np.hypot.reduce(slopes @ root, axis=1, initial=0)
            # A row unlike the fitted ones can depend on what they left open.
            is_open = abs(slopes @ undetermined) > TAKES_PART * (abs(slopes) @ abs(undetermined))
        found[:, rows] = table[:, 0], np.where(is_open.any(axis=1), np.nan, errors)
    return np.where(np.isfinite(found), found, np.nan)
