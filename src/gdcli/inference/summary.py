"""The statistics of a fit, and what must be said beside them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum, auto
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdcli.inference.student import t_reach
from gdcli.inference.uncertainty import Uncertainty, estimate, is_open
from gdcli.losses.loss import RobustLoss
from gdcli.losses.squared import SQUARED
from gdcli.losses.typed import TYPED
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.problem import Problem
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import Array, Flags, vector
from gdcli.solve.solution import Solution
from gdcli.verdict.finding import Caveat, Finding, finding
from gdcli.verdict.status import Status
lazy from gdcli.inference.tails import chi_square_tail
lazy from gdcli.inference.tether import Quantity

DEFAULT_LEVEL = 0.95
_STRONG = 0.9  # a correlation that is worth listing
_FAR_FROM_ONE, _UNLIKELY = 1.5, 0.005  # a reduced chi-square that matters; a tail that is no chance
_OVERDISPERSED, _BY_CHANCE = 1.2, 1.645  # a ratio of variances that matters; 5% of a normal's tail


class Errors(StrEnum):
    SCALED = auto()  # by the scatter of the residuals
    ABSOLUTE = auto()  # from --sigma
    ROBUST = auto()
    LIKELIHOOD = auto()  # from its own curvature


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
    level: float
    # These three have a row for each parameter, and then for each derived value.
    intervals: Array  # NaN where there is none, and infinite on an open side
    has_interval: Flags  # or can have one, from its profile
    directions: Array  # in which the quantity rises by one standard error, given as for `root`
    held: Flags  # by a bound or a constraint
    variance: float  # twice the rise of the total loss that is one standard error
    loglik: float | None
    estimated: int  # parameters that AIC counts, the scatter included
    derived_values: Array
    derived_errors: Array
    is_profiled: bool = False
    deviance: float | None = None
    dispersion: float | None = None  # of counts: their variance over what their loss assumes


class Estimate(NamedTuple):
    solution: Solution
    summary: Summary


def summarize(
    solution: Solution,
    rows: Rows,
    is_absolute: bool,
    level: float = DEFAULT_LEVEL,
    derived: Sequence[Quantity] = (),
) -> Summary:
    """With symmetric intervals. `rows` are as they were read, since a robust fit moves some."""
    objective, x, names = fit_in(solution.problem), vector(solution.x), solution.problem.names
    kind, loss = _kind(objective, is_absolute), objective.loss
    is_absolute = is_absolute or not loss.has_dispersion
    uncertainty = estimate(solution.oracle().on(objective), x, is_absolute)
    # Error bars describe a minimum, and would mislead anywhere else.
    is_within_errors = uncertainty.distance < 1 + math.sqrt(len(x))
    is_near = solution.converged or (solution.status.is_success and is_within_errors)
    root = uncertainty.root if is_near else np.full((len(x), 1), np.nan)
    is_scaled = kind in (Errors.SCALED, Errors.ROBUST)
    reach = t_reach(level, uncertainty.freedom if is_scaled else math.inf)
    values, slopes = _quantities(x, derived)
    spreads = slopes @ root if derived else root
    errors = np.where(
        is_open(slopes, uncertainty.undetermined), np.nan, np.hypot.reduce(spreads, 1, initial=0)
    )
    errors[: len(x)] = uncertainty.errors if is_near else np.nan
    is_held = np.append(uncertainty.held, np.full(len(derived), False))
    total = objective.evaluate(x)[0] * len(rows)
    dispersion = _count_dispersion(objective, x, uncertainty.freedom)
    caveats = (
        _missing_errors(uncertainty, solution.problem, is_absolute)
        + _overdispersed(objective, dispersion, uncertainty.freedom)
        if is_near
        else _off_the_minimum(solution, uncertainty)
    )
    rss = _residual_squares(objective, rows, x)
    if is_near and kind is Errors.ABSOLUTE:
        caveats += sigma_caveats(rss, uncertainty.freedom)
    return Summary(
        kind,
        errors=errors[: len(x)],
        reach=reach,
        root=root,
        undetermined=uncertainty.undetermined,
        strong_correlations=(
            strong_correlations(uncertainty.correlations()[None], names)[0] if is_near else []
        ),
        rss=rss,
        total_squares=math.nan if rows.input_errors or loss is TYPED else _total_squares(rows),
        rows=len(rows),
        freedom=uncertainty.freedom,
        caveats=caveats,
        level=level,
        intervals=values[:, None] + reach * errors[:, None] * [-1, 1],
        has_interval=(np.isfinite(errors) | is_held) & is_near & (uncertainty.variance > 0),
        directions=spreads / errors[:, None],
        held=uncertainty.held,
        variance=uncertainty.variance,
        loglik=loss.log_likelihood(total, rows, is_scaled),
        estimated=len(rows) - uncertainty.freedom + is_scaled,
        derived_values=values[len(x) :],
        derived_errors=errors[len(x) :],
        deviance=2 * total if loss.link else None,
        dispersion=dispersion,
    )


def _kind(objective: FitObjective, is_absolute: bool) -> Errors:
    if isinstance(objective.loss, RobustLoss):
        return Errors.ROBUST
    if not objective.loss.has_dispersion:
        return Errors.LIKELIHOOD
    return Errors.ABSOLUTE if is_absolute else Errors.SCALED


def _quantities(x: Array, derived: Sequence[Quantity]) -> tuple[Array, Array]:
    """The parameters and then the derived values, each with its gradient."""
    outputs = [np.ravel(quantity(x[:, None])) for quantity in derived]
    table = np.vstack([np.column_stack([x, np.eye(len(x))]), *outputs])
    return table[:, 0], table[:, 1:]


def _residual_squares(objective: FitObjective, rows: Rows, x: Array) -> float:
    if objective.loss is TYPED:
        return math.nan
    plain = (
        objective if objective.loss.is_quadratic else replace(objective, rows=rows, loss=SQUARED)
    )
    return 2 * len(rows) * (plain.evaluate(x)[0] if plain is objective else plain.value(x))


def _count_dispersion(objective: FitObjective, x: Array, freedom: int) -> float | None:
    """A yes or a no has no scatter but what its mean implies."""
    link, rows = objective.loss.link, objective.rows
    if (
        not link
        or freedom < 1
        or (link.ceiling == 1 and np.isin(rows.observed, (0, 1)).all() and rows.trials is None)
    ):
        return None
    return objective.loss.dispersion(objective.for_loss(x, rows), rows, freedom)


def _overdispersed(
    objective: FitObjective, ratio: float | None, freedom: int
) -> tuple[Finding, ...]:
    """By Wilson and Hilferty's approximation to Pearson's chi-square."""
    if ratio is None or ratio < _OVERDISPERSED or objective.loss.has_dispersion:
        return ()
    spread = 2 / (9 * freedom)
    if math.cbrt(ratio) < 1 - spread + _BY_CHANCE * math.sqrt(spread):
        return ()
    family = type(objective.loss).__name__.lower()
    return (finding(Caveat.OVERDISPERSED, ratio=ratio, factor=math.sqrt(ratio), family=family),)


def _total_squares(rows: Rows) -> float:
    mean = np.average(rows.observed, weights=None if rows.weights is None else rows.weights**2)
    return sum_of_squares(rows.weighted(rows.observed - mean))


def strong_correlations(
    matrices: Array, names: Sequence[str]
) -> list[list[tuple[str, str, float]]]:
    """For each of several fits."""
    found: list[list[tuple[str, str, float]]] = [[] for _ in matrices]
    is_strong = np.triu(abs(matrices) >= _STRONG, 1)
    values = matrices[is_strong].clip(-1, 1).tolist()
    for (fit, a, b), value in zip(np.argwhere(is_strong).tolist(), values, strict=True):
        found[fit].append((names[a], names[b], value))
    return found


def sigma_caveats(chi_square: float, freedom: int) -> tuple[Finding, ...]:
    """Where the scatter differs from --sigma by more than chance, and by enough to matter."""
    ratio = chi_square / freedom if freedom > 0 else 1.0
    if not ratio > 0 or 1 / _FAR_FROM_ONE < ratio < _FAR_FROM_ONE:
        return ()
    if _UNLIKELY < chi_square_tail(chi_square, freedom) < 1 - _UNLIKELY:
        return ()
    factor, way = (math.sqrt(ratio), "small") if ratio > 1 else (ratio**-0.5, "large")
    return (finding(Caveat.SIGMA_IS_OFF, ratio=ratio, factor=factor, way=way),)


def _missing_errors(
    uncertainty: Uncertainty, problem: Problem, is_absolute: bool
) -> tuple[Finding, ...]:
    if not uncertainty.has_slopes:
        return (finding(Caveat.INFINITE_SLOPE),)
    missing = ~np.isfinite(uncertainty.errors)
    if missing.any() and uncertainty.freedom < 1 and not is_absolute:
        return (finding(Caveat.NO_SPARE_ROWS),)
    held = Caveat.HELD_BY_CONSTRAINT if problem.constraints else Caveat.HELD_BY_BOUND
    causes = {
        held: uncertainty.held,
        Caveat.UNDETERMINED: missing & ~uncertainty.held,
    }
    return tuple(
        finding(kind, names=list(compress(problem.names, affected)))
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
