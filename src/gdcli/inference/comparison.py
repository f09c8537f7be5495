"""Models of the same rows against each other: information criteria, and tests of nested ones."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdcli.inference.summary import Errors, Estimate
from gdcli.inference.tails import chi_square_tail, f_tail
from gdcli.losses.loss import RobustLoss
from gdcli.objectives.fit import FitObjective, fit_in
from gdcli.problem.errors import InputError
from gdcli.problem.rows import Rows
from gdcli.problem.space import vector
from gdcli.solve.job import Job
from gdcli.solve.options import Options
from gdcli.solve.strategies.fit import FitStrategy
from gdcli.solve.trace import Observer

_REPRODUCED = 1e-7  # of a curve's variation: closer than one model approximates another by chance
_ROUNDING = 1e-13  # of its size


class Criteria(NamedTuple):
    aic: float
    aicc: float
    bic: float


class Test(NamedTuple):
    """F where the scatter is estimated, and else the likelihood ratio."""

    statistic: float
    p: float
    extra: int  # parameters
    freedom: int | None  # left to the larger model, for F


def criteria(estimates: Sequence[Estimate]) -> list[Criteria]:
    """A loss that is no likelihood is measured by the scatter of the largest model, as in QAIC."""
    fitted = [each for each in estimates if each.solution.status.is_success] or estimates
    largest = min(fitted, key=lambda each: each.summary.freedom)
    found = []
    for each in estimates:
        loglik, count, rows = each.summary.loglik, each.summary.estimated, each.summary.rows
        if loglik is None:
            loglik = -_quotient(_total(each, largest), largest.summary.variance)
        aic, spare = 2 * count - 2 * loglik, rows - count - 1
        correction = 2 * count * (count + 1) / spare if spare > 0 else math.nan
        found.append(Criteria(aic, aic + correction, count * math.log(rows) - 2 * loglik))
    return found


def best(estimates: Sequence[Estimate], scores: Sequence[Criteria]) -> tuple[int, str]:
    """Among those that found a minimum: by AICc or, where there are too few rows for it, AIC."""
    fitted = [i for i, each in enumerate(estimates) if each.solution.status.is_success]
    fitted = fitted or list(range(len(estimates)))
    judged = [index for index in fitted if estimates[index].summary.freedom > 0] or fitted
    if any(math.isnan(scores[index].aicc) for index in judged):
        return min(judged, key=lambda index: scores[index].aic), "AIC"
    return min(judged, key=lambda index: scores[index].aicc), "AICc"


def are_nested(one: Estimate, other: Estimate) -> bool:
    """Whether the model with more parameters can predict just what the other does."""
    small, large = sorted((one, other), key=lambda each: -each.summary.freedom)
    if small.summary.freedom == large.summary.freedom:
        return False
    inner, outer = fit_in(small.solution.problem), fit_in(large.solution.problem)
    curve = np.broadcast_to(inner.predictions(vector(small.solution.x)), len(inner.rows))
    target = FitObjective(outer.model, Rows(outer.rows.inputs, np.array(curve)))
    enough = (_REPRODUCED * np.std(curve) + _ROUNDING * abs(curve).max()) ** 2 / 2
    job = Job(large.solution.problem.on(target), Options(), Observer())
    if job.run(large.solution.x).unless_interrupted().loss <= enough:
        return True
    try:
        return bool(FitStrategy(job, target)(job).unless_interrupted().loss <= enough)
    except InputError:
        return False


def tested(one: Estimate, other: Estimate) -> Test | None:
    """For nested models: whether the extra parameters gain more than chance would."""
    small, large = sorted((one, other), key=lambda each: -each.summary.freedom)
    extra, freedom = small.summary.freedom - large.summary.freedom, large.summary.freedom
    if not extra:
        return None
    drop = 2 * max(_total(small, large) - _total(large, large), 0)
    if large.summary.kind in (Errors.SCALED, Errors.ROBUST):
        f = _quotient(drop / extra, large.summary.variance)
        return Test(f, f_tail(f, extra, freedom), extra, freedom) if freedom else None
    return Test(drop, chi_square_tail(drop, extra), extra, None)


def _total(estimate: Estimate, judge: Estimate) -> float:
    """Its loss. A robust one takes the judge's threshold, or the two could not be compared."""
    objective, loss = fit_in(estimate.solution.problem), fit_in(judge.solution.problem).loss
    if isinstance(loss, RobustLoss):
        rows = replace(objective.rows, observed=fit_in(judge.solution.problem).rows.observed)
        objective = replace(objective, rows=rows, loss=loss)
    return len(objective.rows) * objective.value(estimate.solution.x)


def _quotient(above: float, below: float) -> float:
    return float(np.divide(above, below))
