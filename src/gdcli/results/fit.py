"""A fit to data, with its error bars. Its JSON is the saved fit that `predict` reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gdcli.data.account import Account
from gdcli.inference.summary import Summary
from gdcli.models.loading import Loaded
from gdcli.models.text import Model as ModelText
from gdcli.results.record import optional, private
from gdcli.results.result import Result, result_of
from gdcli.solve.solution import Solution

FORMAT_VERSION = 1

type Interval = tuple[float | None, float | None]  # None is an open side


@dataclass(kw_only=True)
class Fit(Result):
    format_version: int = FORMAT_VERSION
    model: str
    loss: str  # its name
    columns: dict[str, str]  # the column that each data name in the model stands for
    date_origins: dict[str, str]  # for each name that is a date, its day 0
    units: dict[str, str]  # for each name whose cells carried one
    fixed: dict[str, float] = field()  # never left out
    stderr: dict[str, float | None]
    interval: dict[str, Interval | None]
    level: float
    intervals: str  # "profile" or "symmetric"
    errors: str  # "scaled" by the residuals, "absolute" from --sigma, "robust" or "likelihood"
    correlations: list[dict[str, Any]]
    rss: float
    r2: float
    loglik: float | None
    aic: float | None
    deviance: float | None = optional()
    dispersion: float | None = optional()  # of counts: their variance over what the loss assumes
    degrees_of_freedom: int
    rows_used: int
    rows_dropped: int
    source: Account | None  # what became of the lines of a text file
    covariance_root: dict[str, list[float]]
    undetermined_directions: dict[str, list[float]]
    notes: list[str]
    outputs: list[Fit] | None = optional()  # one for each --y, where there are several
    shows_steps: bool = private(False)
    inputs: list[str] = private()  # the data names on the right side
    summary: Summary = private()


def fit_of(
    solved: Solution,
    summary: Summary,
    text: ModelText,
    data: Loaded,
    words: Sequence[str],
    loss: str,
) -> Fit:
    result = result_of(replace(solved, findings=solved.findings + summary.caveats), words)
    names = solved.problem.names
    errors = zip(names, summary.errors.tolist(), strict=True)
    stderr = {name: error if math.isfinite(error) else None for name, error in errors}
    days = {name: column.origin for name, column in data.columns.items() if column.origin}
    origins = {name: day.isoformat(" ").removesuffix(" 00:00:00") for name, day in days.items()}
    notes = [f"{text.columns[name]} is in days since {day}." for name, day in origins.items()]
    if data.sigma and text.target.length > 1:
        left_side = text.text.partition("=")[0].strip()
        notes.append(f"{data.sigma} is taken as the error of {left_side}.")
    return Fit(
        **vars(replace(result, let=text.let or None, fixed=text.fixed)),
        model=text.text,
        loss=loss,
        columns=text.columns,
        date_origins=origins,
        units={name: column.unit for name, column in data.columns.items() if column.unit},
        stderr=stderr,
        interval=dict(zip(names, map(interval_of, summary.intervals.tolist()), strict=False)),
        level=summary.level,
        intervals="profile" if summary.is_profiled else "symmetric",
        errors=summary.kind.value,
        correlations=[
            {"between": [a, b], "correlation": correlation}
            for a, b, correlation in summary.strong_correlations
        ],
        rss=summary.rss,
        r2=_r2([summary]),
        loglik=summary.loglik,
        aic=None if summary.loglik is None else 2 * (summary.estimated - summary.loglik),
        deviance=summary.deviance,
        dispersion=summary.dispersion,
        degrees_of_freedom=summary.freedom,
        rows_used=summary.rows,
        rows_dropped=data.dropped,
        source=data.source,
        covariance_root=dict(zip(names, summary.root.tolist(), strict=True)),
        undetermined_directions=dict(zip(names, summary.undetermined.tolist(), strict=True)),
        notes=[*data.notes, *notes],
        inputs=text.inputs,
        summary=summary,
    )


def merged(fits: dict[str, Fit]) -> Fit:
    """Several outputs as one result, with each name prefixed by its output's."""
    parts = list(fits.values())

    def joined(name: str) -> Any:
        return {f"{y}.{k}": v for y, fit in fits.items() for k, v in getattr(fit, name).items()}

    def total(field: str) -> Any:
        values = [getattr(fit, field) for fit in parts]
        return None if None in values else sum(values)

    return replace(
        max(parts, key=lambda fit: fit.exit_code),
        **{name: joined(name) for name in ("solution", "start", "stderr", "interval", "fixed")},
        message=" ".join(f"{y}: {fit.message}" for y, fit in fits.items()),
        model="; ".join(fit.model for fit in parts),
        columns={name: column for fit in parts for name, column in fit.columns.items()},
        value=sum(fit.value for fit in parts),
        evaluations=sum(fit.evaluations for fit in parts),
        rss=sum(fit.rss for fit in parts),
        r2=_r2([fit.summary for fit in parts]),
        **{field: total(field) for field in ("loglik", "aic", "deviance")},
        dispersion=None,
        trace=[],
        correlations=[],
        covariance_root={},
        undetermined_directions={},
        outputs=parts,
    )


def interval_of(ends: Sequence[float]) -> Interval | None:
    low, high = (end if math.isfinite(end) else None for end in ends)
    return None if any(map(math.isnan, ends)) else (low, high)


def _r2(summaries: Sequence[Summary]) -> float:
    total = sum(summary.total_squares for summary in summaries)
    return 1 - sum(summary.rss for summary in summaries) / total if total else math.nan
