"""A fit to data, with its error bars. Its JSON is the saved fit that `predict` reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, cast

from gdcli.data.account import Account
from gdcli.inference.intervals import Task
from gdcli.inference.summary import Estimate, Summary
from gdcli.models.loading import Case
from gdcli.objectives.choosing import LIKELIHOOD
from gdcli.problem.space import Point
from gdcli.results.record import attached, optional, private
from gdcli.results.result import Result, result_of
from gdcli.verdict.finding import Remark
lazy from gdcli.inference.comparison import Test
lazy from gdcli.models.centring import centred
lazy from gdcli.results.tidy import Cell, Tidy, TidyRow, tidy, unused

FORMAT_VERSION = 2

type Interval = tuple[float | None, float | None]  # None is an open side


class Quantity(TypedDict):
    value: float
    stderr: float | None
    interval: Interval | None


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
    scatter: float  # of a row whose weight is 1
    ranges: dict[str, tuple[float, float]]  # of each input
    notes: list[str]
    sigma: str | None = optional()
    weights: str | None = optional()
    where: list[str] | None = optional()
    rows_left_out: int | None = optional()  # by --where
    group: dict[str, str] | None = optional()  # its level in each column of --by
    families: dict[str, tuple[str, ...]] | None = optional()  # the columns of each, as of Vm[state]
    levels: dict[str, list[str]] | None = optional()  # of those columns
    reference_levels: list[str] | None = optional()  # which are among the fixed values
    derived: dict[str, Quantity] | None = optional()
    equivalent: dict[str, float] | None = optional()  # another solution with the same curve
    aicc: float | None = optional()
    bic: float | None = optional()
    f_test: dict[str, Any] | None = optional()  # against the model before it
    lr_test: dict[str, Any] | None = optional()  # in its place, where the scatter is known
    models: list[Fit] | None = optional()  # all that were compared
    best_model: int | None = optional()  # its place among them
    outputs: list[Fit] | None = optional()  # one for each --y, where there are several
    shows_steps: bool = private(False)
    inputs: list[str] = private()  # the data names on the right side
    summary: Summary = private()
    case: Case = attached()

    view = "fit"

    @property
    def parts(self) -> list[Fit]:
        """Each model that was compared, or each output."""
        return self.models or self.outputs or [self]

    def quantities(self) -> dict[str, Quantity]:
        """The parameters, and then the derived values."""
        return {
            name: Quantity(value=value, stderr=self.stderr[name], interval=self.interval[name])
            for name, value in self.solution.items()
        } | (self.derived or {})

    def with_test(self, test: Test | None) -> Fit:
        if test is None:
            return self
        if test.freedom is None:
            return replace(self, lr_test={"chi2": test.statistic, "p": test.p, "df": test.extra})
        freedoms = [test.extra, test.freedom]
        return replace(self, f_test={"f": test.statistic, "p": test.p, "df": freedoms})

    def table(self) -> Tidy:
        """What `--output` writes, by column."""
        return tidy(self.tidy_rows())

    def tidy_rows(self) -> list[TidyRow]:
        """One for each model or output."""
        rows: list[TidyRow] = []
        for place, fit in enumerate(parts := self.parts):
            cells: dict[str, Cell] = {"model": fit.model} if len(parts) > 1 else {}
            cells |= {"status": fit.status, "rows_used": fit.rows_used}
            ending: dict[str, Cell] = {"rss": fit.rss, "r2": fit.r2}
            if fit.errors == "likelihood" or fit.deviance is not None:
                ending = {"deviance": fit.deviance, "loglik": fit.loglik}
            if self.models:
                test = fit.f_test or fit.lr_test or {}
                ending |= {"aic": fit.aic, "aicc": fit.aicc, "bic": fit.bic, "p": test.get("p")}
                ending["best"] = place == self.best_model
            for name, each in fit.quantities().items():
                lower, upper = each["interval"] or (None, None)
                name = unused(name, cells | ending)
                cells |= {name: each["value"], f"{name}_stderr": each["stderr"]}
                cells |= {f"{name}_lower": lower, f"{name}_upper": upper}
            rows.append((self.group or {}, cells | ending))
        return rows


def fit_of(estimate: Estimate, case: Case, task: Task, loss: str, words: Sequence[str]) -> Fit:
    (solved, summary), text, data, options = estimate, case.text, case.data, task.job.options
    is_centred = solved.advice and solved.advice.is_centred
    advised = centred(text, case.rows) if is_centred else text.text
    if is_centred and advised == text.text:  # a --let holds the input
        solved = replace(solved, advice=None)
    words = [*words, "--likelihood" if loss == LIKELIHOOD else "--model", advised]
    if summary.caveats:
        solved = replace(solved, findings=solved.findings + summary.caveats)
    result = result_of(solved, words)
    result.let, result.fixed, names = text.let or None, case.fixed, solved.problem.names
    intervals = [*map(interval_of, summary.intervals.tolist())]
    twins = (cast("Point", f.facts["other"]) for f in solved.findings if f.kind is Remark.EQUAL_FIT)
    sigma, weights = data.needs.sigma, data.needs.weights
    days = {name: column.origin for name, column in data.columns.items() if column.origin}
    origins = {name: day.isoformat(" ").removesuffix(" 00:00:00") for name, day in days.items()}
    notes = [f"{text.columns[name]} is in days since {day}." for name, day in origins.items()]
    if sigma and text.target.length > 1:
        notes.append(f"{sigma.text} is taken as the error of {text.left_side}.")
    return Fit(
        **vars(result),
        model=text.text,
        loss=loss,
        columns=text.columns,
        date_origins=origins,
        units={name: column.unit for name, column in data.columns.items() if column.unit},
        stderr=dict(zip(names, map(_finite, summary.errors.tolist()), strict=True)),
        interval=dict(zip(names, intervals, strict=False)),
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
        notes=list(dict.fromkeys([*data.notes, *notes])),
        scatter=math.sqrt(summary.variance) if summary.variance >= 0 else math.nan,
        ranges={
            name: (float(column.min()), float(column.max()))
            for name, column in zip(text.inputs, data.rows.inputs, strict=True)
        },
        sigma=sigma.text if sigma else None,
        weights=weights.text if weights else None,
        families=dict(text.families) or None,
        levels={column: levels.names for column, levels in data.factors.items()} or None,
        reference_levels=case.references or None,
        derived=_derived(task, summary, intervals[len(names) :]) if task.derived else None,
        equivalent=next((solved.problem.parameters.named(x) for x in twins), None),
        shows_steps=not options.is_auto or options.rows is not None,
        case=case,
        inputs=text.inputs,
        summary=summary,
    )


def _derived(task: Task, summary: Summary, intervals: list[Interval | None]) -> dict[str, Quantity]:
    values, errors = summary.derived_values.tolist(), summary.derived_errors.tolist()
    return {
        each.name: Quantity(value=value, stderr=_finite(error), interval=interval)
        for each, value, error, interval in zip(
            task.derived, values, errors, intervals, strict=True
        )
    }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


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
        derived={f"{y}.{k}": v for y, f in fits.items() for k, v in (f.derived or {}).items()}
        or None,
        trace=[],
        correlations=[],
        covariance_root={},
        undetermined_directions={},
        outputs=parts,
    )


def interval_of(ends: Sequence[float]) -> Interval | None:
    low, high = ends
    return None if math.isnan(low) or math.isnan(high) else (_finite(low), _finite(high))


def _r2(summaries: Sequence[Summary]) -> float:
    total = sum(summary.total_squares for summary in summaries)
    return 1 - sum(summary.rss for summary in summaries) / total if total else math.nan
