"""The statistics of a fit, and what must be said beside them."""

import math
from enum import StrEnum, auto
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from gdcli.inference.student import t_95
from gdcli.inference.uncertainty import Uncertainty, estimate
from gdcli.losses.loss import RobustLoss
from gdcli.losses.squared import SQUARED
from gdcli.objectives.fit import FitObjective
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array, vector
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Caveat, Finding, finding
from gdcli.verdict.status import Status

_STRONG = 0.9  # a correlation that is worth listing


class Errors(StrEnum):
    SCALED = auto()  # by the scatter of the residuals
    ABSOLUTE = auto()  # from --sigma
    ROBUST = auto()


class Summary(NamedTuple):
    kind: Errors
    errors: Array  # NaN where there is none
    reach: float  # of an interval, in standard errors
    root: Array
    undetermined: Array
    strong_correlations: list[tuple[str, str, float]]
    rss: float
    total_squares: float
    rows: int
    freedom: int
    caveats: tuple[Finding, ...]


def summarize(solution: Solution, is_absolute: bool) -> Summary:
    objective, x, names = solution.problem.objective, vector(solution.x), solution.problem.names
    assert isinstance(objective, FitObjective)
    uncertainty = estimate(solution.oracle().on(objective), x, is_absolute)
    kind = Errors.ABSOLUTE if is_absolute else Errors.SCALED
    kind = Errors.ROBUST if isinstance(objective.loss, RobustLoss) else kind
    # Error bars describe a minimum, and would mislead anywhere else.
    is_within_errors = uncertainty.distance < 1 + math.sqrt(len(x))
    is_near = solution.converged or (solution.status.is_success and is_within_errors)
    nothing = np.full((len(x), 1), np.nan)
    return Summary(
        kind,
        errors=uncertainty.errors if is_near else nothing[:, 0],
        reach=t_95(math.inf if kind is Errors.ABSOLUTE else uncertainty.freedom),
        root=uncertainty.root if is_near else nothing,
        undetermined=uncertainty.undetermined,
        strong_correlations=_strong(uncertainty.correlations(), names) if is_near else [],
        rss=2 * objective.with_loss(SQUARED).evaluate(x)[0] * len(objective.rows),
        total_squares=_total_squares(objective.rows),
        rows=len(objective.rows),
        freedom=uncertainty.freedom,
        caveats=(
            _missing_errors(uncertainty, names, is_absolute)
            if is_near
            else _off_the_minimum(solution, uncertainty)
        ),
    )


def _total_squares(rows: Rows) -> float:
    mean = np.average(rows.observed, weights=None if rows.weights is None else rows.weights**2)
    return sum_of_squares(rows.weighted(rows.observed - mean))


def _strong(correlations: Array, names: tuple[str, ...]) -> list[tuple[str, str, float]]:
    return [
        (names[a], names[b], float(correlations[a, b]))
        for a, b in combinations(range(len(names)), 2)
        if abs(correlations[a, b]) >= _STRONG
    ]


def _missing_errors(
    uncertainty: Uncertainty, names: tuple[str, ...], is_absolute: bool
) -> tuple[Finding, ...]:
    missing = ~np.isfinite(uncertainty.errors)
    if missing.any() and uncertainty.freedom < 1 and not is_absolute:
        return (finding(Caveat.NO_SPARE_ROWS),)
    causes = {
        Caveat.HELD_BY_BOUND: uncertainty.held,
        Caveat.UNDETERMINED: missing & ~uncertainty.held,
    }
    return tuple(
        finding(kind, names=list(compress(names, affected)))
        for kind, affected in causes.items()
        if affected.any()
    )


def _off_the_minimum(solution: Solution, uncertainty: Uncertainty) -> tuple[Finding, ...]:
    if solution.status.is_success:
        return (finding(Caveat.TOO_FAR),)
    names = list(compress(solution.problem.names, ~uncertainty.determined))
    if names and solution.status in (Status.STALLED, Status.NOT_A_MINIMUM):
        return (finding(Caveat.UNDETERMINED_HERE, names=names),)
    return ()
