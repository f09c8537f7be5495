"""The loss that suits some rows, and the objective that it makes with a model."""

import numpy as np

from gdcli.losses.links import is_sigmoid
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.models.model import Model
from gdcli.objectives.fit import FitObjective
from gdcli.problem.errors import RowError
from gdcli.problem.rows import Rows
lazy from gdcli.models.levels import LevelModel
lazy from gdcli.models.ranges import with_shares_checked
lazy from gdcli.objectives.levels import LevelObjective
lazy from gdcli.objectives.likelihood import Likelihood
lazy from gdcli.objectives.orthogonal import OrthogonalFit

LIKELIHOOD = "likelihood"  # in place of a loss's name, where it is typed
_MANY_LEVELS = 16  # with fewer parameters, their slopes on every row cost no more


def is_yes_or_no(model: FormulaModel, rows: Rows) -> bool:
    """Whether the rows hold only 0 and 1, under an S-shaped curve."""
    formula, is_binary = model.formula, (rows.observed == 0) | (rows.observed == 1)
    return bool(is_binary.all()) and is_sigmoid(formula.graph, formula.root, model.inputs)


def check_rows(rows: Rows, loss: str) -> None:
    for is_faulty, problem in () if loss == LIKELIHOOD else LOSSES[loss].faults(rows):
        if is_faulty.any():
            row = int(np.argmax(is_faulty))
            raise RowError(row, f"{rows.observed[row]:g} {problem}")


def objective_for(model: Model, rows: Rows, loss: str, inputs: list[str]) -> FitObjective:
    """`inputs` are the names of the rows' columns in the model."""
    if loss == LIKELIHOOD:
        return Likelihood(model.rewritten(with_shares_checked), rows)
    if rows.input_errors:
        uncertain = tuple(inputs[index] for index in rows.input_errors)
        return OrthogonalFit(model, rows, LOSSES[loss], uncertain)
    if len(model.names) > _MANY_LEVELS and isinstance(model, LevelModel):
        return LevelObjective(model, rows, LOSSES[loss])
    return FitObjective(model, rows, LOSSES[loss])
