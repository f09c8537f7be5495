"""A fit to data, with its error bars. Its JSON is the saved fit that `predict` reads."""

import math
from dataclasses import dataclass
from itertools import combinations, compress
from typing import Any

import numpy as np

from gdcli.core.result import Result, optional, private
from gdcli.core.student import t_95
from gdcli.objectives.least_squares import LeastSquares, squares
from gdcli.objectives.uncertainty import estimate
from gdcli.problem.errors import listing

FORMAT_VERSION = 1
_STRONG = 0.9


@dataclass(kw_only=True)
class Fit(Result):
    format_version: int = FORMAT_VERSION
    model: str
    columns: dict[str, str]  # the column that each data name in the model stands for
    date_origins: dict[str, str]  # for each name that is a date, its day 0
    units: dict[str, str]  # for each name whose cells carried one
    fixed: dict[str, float]
    stderr: dict[str, float | None]
    interval: dict[str, tuple[float, float] | None]  # 95%
    errors: str  # "scaled" by the residuals, "absolute" from --sigma, or "robust"
    correlations: list[dict[str, Any]]
    rss: float
    r2: float
    degrees_of_freedom: int
    rows_used: int
    rows_dropped: int
    covariance_root: dict[str, list[float]]
    undetermined_directions: dict[str, list[float]]
    notes: list[str]
    outputs: list[Fit] | None = optional()  # one for each --y, where there are several
    shows_steps: bool = private(False)
    reach: float = private(math.nan)  # of an interval, in standard errors
    total_squares: float = private(math.nan)


def statistics(result: Result, plain: LeastSquares, absolute: bool) -> dict[str, Any]:
    """The fields of a `Fit` that follow from where a run ended. `plain` has the squared loss."""
    objective: LeastSquares = result.objective
    names, x = objective.names, objective.point(list(result.solution.values()))
    uncertainty = estimate(objective, x, absolute)
    kind = "robust" if objective.huber else "absolute" if absolute else "scaled"
    reach = t_95(math.inf if kind == "absolute" else uncertainty.freedom)
    # Error bars describe a minimum, and would mislead anywhere else.
    is_near = result.converged or (
        result.exit_code == 0 and uncertainty.distance < 1 + len(x) ** 0.5
    )
    errors = uncertainty.errors if is_near else np.full(len(x), np.nan)
    stderr = {n: e if math.isfinite(e) else None for n, e in objective.named(errors).items()}
    correlations = uncertainty.correlations()
    rss = 2 * plain.evaluate(x)[0]
    shares = None if objective.weights is None else objective.weights**2
    total = squares(plain.weighted(plain.observed - np.average(plain.observed, weights=shares)))
    caveat = _caveat(result, stderr, uncertainty.freedom, absolute) if is_near else ""
    if result.status in ("stalled", "not_a_minimum") and not uncertainty.determined.all():
        caveat = f" Not determined here: {listing(compress(names, ~uncertainty.determined))}."
    if result.exit_code == 0 and not is_near:
        caveat = (
            " It is too far from the best fit for error bars: run longer, or use --method auto."
        )
    return {
        "message": result.message + caveat,
        "stderr": stderr,
        "interval": {
            name: None if (e := stderr[name]) is None else (value - reach * e, value + reach * e)
            for name, value in result.solution.items()
        },
        "errors": kind,
        "reach": reach,
        "correlations": [
            {"between": [names[a], names[b]], "correlation": float(correlations[a, b])}
            for a, b in combinations(range(len(names)), 2)
            if abs(correlations[a, b]) >= _STRONG and is_near
        ],
        "rss": rss * objective.rows,
        "r2": 1 - rss * objective.rows / total if total else math.nan,
        "total_squares": total,
        "degrees_of_freedom": uncertainty.freedom,
        "rows_used": objective.rows,
        "covariance_root": dict(
            zip(names, (uncertainty.root if is_near else errors[:, None]).tolist(), strict=True)
        ),
        "undetermined_directions": dict(zip(names, uncertainty.undetermined.tolist(), strict=True)),
    }


def _caveat(result: Result, stderr: dict[str, Any], freedom: int, absolute: bool) -> str:
    missing = [name for name, error in stderr.items() if error is None]
    if not missing:
        return ""
    if freedom < 1 and not absolute:
        return " There are no spare rows, so the errors cannot be determined."
    objective = result.objective
    here = objective.sample(objective.point(list(result.solution.values())))
    held = [name for name, is_held in zip(stderr, objective.held(here), strict=True) if is_held]
    loose = [name for name in missing if name not in held]
    caveat = f" Held by a bound, with no error bar: {listing(held)}." if held else ""
    return caveat + (f" Not determined by the data: {listing(loose)}." if loose else "")


def merged(fits: dict[str, Fit]) -> Fit:
    """Several outputs as one result, with each name prefixed by its output's."""
    parts = list(fits.values())
    worst = max(parts, key=lambda fit: fit.exit_code)

    def joined(field: str) -> dict[str, Any]:
        return {f"{y}.{k}": v for y, fit in fits.items() for k, v in getattr(fit, field).items()}

    rss, total = sum(fit.rss for fit in parts), sum(fit.total_squares for fit in parts)
    return worst.as_kind(
        Fit,
        **{field: joined(field) for field in ("solution", "start", "stderr", "interval", "fixed")},
        message=" ".join(f"{y}: {fit.message}" for y, fit in fits.items()),
        model="; ".join(fit.model for fit in parts),
        columns={name: column for fit in parts for name, column in fit.columns.items()},
        value=sum(fit.value for fit in parts),
        evaluations=sum(fit.evaluations for fit in parts),
        rss=rss,
        r2=1 - rss / total if total else math.nan,
        trace=[],
        correlations=[],
        covariance_root={},
        undetermined_directions={},
        outputs=parts,
    )
