"""How well the data pins each parameter down."""

import math
from typing import NamedTuple

import numpy as np

from gdcli.losses.loss import RobustLoss
from gdcli.losses.squared import SQUARED
from gdcli.objectives.fit import FitObjective
from gdcli.problem.linearization import resolved
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import TINY, Array, Flags
lazy from gdcli.inference.constrained import free_modes

_TAKES_PART = 1e-6  # a smaller share of a direction is the rounding of the decomposition
# A nonlinear fit so near singular, with an error so many times its parameter, has run away.
_NEAR_SINGULAR, _MEANINGLESS_ERROR = 1e-5, 1e3
_LEAST_SCATTER = 1e-6  # the loss's noise over this: data with no scatter is matched no closer


class Uncertainty(NamedTuple):
    root: Array  # the covariance is root·rootᵀ; kept in this form, it loses no digits
    undetermined: Array  # each column is a direction that changes no prediction
    held: Flags  # by a bound
    determined: Flags
    freedom: int
    variance: float = math.nan  # twice the rise of the total loss that is one standard error
    distance: float = math.inf  # to the minimum, in standard errors
    has_slopes: bool = True  # that are finite

    @property
    def errors(self) -> Array:
        return np.where(self.determined, np.hypot.reduce(self.root, axis=1, initial=0), np.nan)

    def correlations(self) -> Array:
        directions = self.root / self.errors[:, None]
        return np.asarray(directions @ directions.T).clip(-1, 1)


def estimate(oracle: Oracle[FitObjective], x: Array, is_absolute: bool) -> Uncertainty:
    """From the Jacobian. Errors are scaled by the residuals, unless the weights are absolute."""
    objective, rows = oracle.objective, len(oracle.objective.rows)
    is_robust = isinstance(objective.loss, RobustLoss)
    linear = (objective.with_loss(SQUARED) if is_robust else objective).linearize(x)
    held = np.asarray(oracle.held(oracle.sample(x)))
    if not linear.is_finite:
        nothing = np.full((len(x), 1), np.nan)
        none = np.full(len(x), False)
        return Uncertainty(nothing, nothing[:, :0], held, none, rows - len(x), has_slopes=False)
    has_constraints = oracle.problem.constraints is not None
    modes, held = free_modes(oracle, x, linear) if has_constraints else (linear.modes(~held), held)
    singular, _, basis = modes
    known = resolved(singular)
    shares = basis[:, ~known] * np.where(linear.lengths > TINY, linear.lengths, 1)[:, None]
    undetermined = basis[:, ~known] * (abs(shares) > _TAKES_PART)
    determined = ~held & ~undetermined.any(axis=1)
    freedom = rows - int(known.sum())
    is_scaled = not is_absolute or (is_robust and freedom > 0)
    variance = _dispersion(objective, x, freedom) if is_scaled else 1.0
    root = basis[:, known] / singular[known] * math.sqrt(variance / rows)
    if not objective.is_linear and singular[known].min(initial=1) < _NEAR_SINGULAR:
        determined &= ~(np.hypot.reduce(root, axis=1, initial=0) > _MEANINGLESS_ERROR * abs(x))
    if has_constraints:
        remaining = float(np.hypot.reduce(modes.residuals[known], initial=0))
    else:
        remaining = objective.linearize(x).full_step(~held)[1]
    of_loss = _robust_variance(objective, x, freedom) if is_robust and is_scaled else variance
    if is_scaled and not is_robust:  # as it would be at the minimum
        variance -= remaining**2 * rows / max(freedom, 1)
    distance = remaining / math.sqrt(max(variance / rows, oracle.noise(x) / _LEAST_SCATTER))
    return Uncertainty(root, undetermined, held, determined, freedom, of_loss, distance)


def is_open(slopes: Array, undetermined: Array) -> Flags:
    """For each row of slopes, whether its quantity moves along what the data leaves free."""
    moves = abs(slopes @ undetermined) > _TAKES_PART * (abs(slopes) @ abs(undetermined))
    return np.asarray(moves.any(axis=1))


def _dispersion(objective: FitObjective, x: Array, freedom: int) -> float:
    if freedom < 1:
        return math.nan
    if objective.loss.is_quadratic:  # which spares a pass over the rows
        return 2 * objective.evaluate(x)[0] * len(objective.rows) / freedom
    return objective.loss.dispersion(objective.for_loss(x, objective.rows), objective.rows, freedom)


def _robust_variance(objective: FitObjective, x: Array, freedom: int) -> float:
    if freedom < 1:
        return math.nan
    return objective.loss.variance(objective.for_loss(x, objective.rows), objective.rows, freedom)
