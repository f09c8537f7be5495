"""A fit's second-order model, from its Jacobian."""

import numpy as np

from gdcli.problem.linearization import RANK_TOLERANCE, resolved
from gdcli.problem.objective import OnRows
from gdcli.problem.quadratic import Quadratic
from gdcli.problem.space import Mask, Point


def gauss_newton_model(objective: OnRows, x: Point, held: Mask) -> Quadratic | None:
    """Without the directions that change no prediction."""
    linearization = objective.linearize(x, precise=True)
    if not linearization.is_finite:
        return None
    modes = linearization.modes(~np.asarray(held))
    singular, residuals, basis = (part[..., ::-1] for part in modes)
    kept = resolved(singular)
    return Quadratic(
        basis[:, kept],
        (singular * residuals)[kept],
        singular[kept] ** 2,
        resolution=(RANK_TOLERANCE * singular.max(initial=0)) ** 2,
        exact=objective.is_quadratic,
        valley=not kept.all(),
    )
