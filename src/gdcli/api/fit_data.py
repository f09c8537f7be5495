"""Fit a model to a table: read it, solve, and describe the result."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdcli.api.advice import solve_with_advice
from gdcli.api.fit_result import Fit, merged, statistics
from gdcli.api.fit_solver import FitSolver
from gdcli.api.job import Job, spelled
from gdcli.api.settings import Settings, by_name, check, choose, confine, flag, several
from gdcli.core.trace import Observer
from gdcli.data.overlap import refuse_overlap
from gdcli.data.source import open_table
from gdcli.data.table import Spelling, Table
from gdcli.data.trace_file import observing
from gdcli.objectives.loading import load
from gdcli.objectives.model import Model, find_column, linear_model, mentioned, read_model
from gdcli.problem.errors import InputError, listing


class Request(NamedTuple):
    """The options that only a fit to data has."""

    model: str | None
    y: list[str]
    fix: Mapping[str, float] | None
    sigma: str | None
    loss: str | None
    decimal: str | None
    dates: str | None
    keep_totals: bool


def checked_spelling(decimal: str | None, dates: str | None, keep_totals: bool) -> Spelling:
    decimal = {".": "point", ",": "comma"}.get(decimal or "", decimal)
    choose("--decimal", decimal or "point", ("point", "comma"))
    choose("--dates", dates or "dmy", ("dmy", "mdy", "ymd"))
    return Spelling(decimal, dates, keep_totals)


def fit_data(
    data: Any, request: Request, settings: Settings, progress: Callable[[int, int], None] | None
) -> Fit:
    choose("--loss", request.loss or "squared", ("squared", "huber"))
    for value in (request.fix or {}).values():
        check("--fix", value)
    if not all(isinstance(name, str) for name in (*request.y, *several(request.sigma))):
        raise InputError("--y and --sigma each take the name of a column.")
    if request.model and request.y:
        raise InputError("--y is for a fit with no --model. A model's left side names its column.")
    refuse_overlap(reads=[data], writes=[settings.trace])
    wanted = {*mentioned(request.model or ""), *request.y}
    table = open_table(
        data, checked_spelling(request.decimal, request.dates, request.keep_totals), wanted
    )
    sigma = request.sigma and find_column(request.sigma, table)
    texts = {"": request.model} if request.model else _linear_models(table, request.y, sigma)
    words = ["fit", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    for name, value in request._replace(model=None, y=[], keep_totals=False)._asdict().items():
        words += [word for item in several(value or None) for word in (flag(name), spelled(item))]
    words += ["--keep-totals"] * request.keep_totals
    fits = {}
    with observing(settings.trace, progress) as observer, np.errstate(all="ignore"):
        for target, text in texts.items():
            model = read_model(text, table, request.fix or {}, settings.names())
            fits[target] = _fit(
                model, table, sigma, request, settings, observer, [*words, "--model", text]
            )
            if fits[target].status == "interrupted":
                break
    return merged(fits) if len(texts) > 1 else next(iter(fits.values()))


def _linear_models(table: Table, y: list[str], sigma: str | None) -> dict[str, str]:
    numeric = [name for name in table.numeric if name != sigma]
    targets = [find_column(name, table) for name in y] or numeric[-1:]
    inputs = [name for name in numeric if name not in targets]
    if not inputs:
        found = listing(numeric) or "none"
        raise InputError(f"A fit needs a numeric column to predict from. Numeric columns: {found}.")
    if unused := [name for name in table.names if name not in (*table.numeric, *targets)]:
        table.notes.append(f"Left out, as unnamed or not numeric: {listing(unused)}.")
    return {target: linear_model(target, inputs) for target in targets}


def _fit(
    model: Model,
    table: Table,
    sigma: str | None,
    request: Request,
    settings: Settings,
    observer: Observer,
    words: list[str],
) -> Fit:
    objective, dropped, columns = load(model, table, sigma)
    days = {name: column.origin for name, column in columns.items() if column.origin}
    origins = {name: day.isoformat(" ").removesuffix(" 00:00:00") for name, day in days.items()}
    confine(objective, settings.bounds, by_name("--x0", settings.x0, objective.names))
    job = Job(objective, settings, observer, words)
    solver = FitSolver(job)
    if request.loss == "huber":
        job = replace(job, objective=solver.robust_objective())
    result = solve_with_advice(job, solver, lambda: solver.start(job))
    notes = [f"{model.columns[name]} is in days since {day}." for name, day in origins.items()]
    if sigma and model.target.length > 1:
        notes.append(f"{sigma} is taken as the error of {model.text.partition('=')[0].strip()}.")
    return result.as_kind(
        Fit,
        **statistics(result, objective, absolute=bool(sigma)),
        model=model.text,
        columns=model.columns,
        date_origins=origins,
        units={name: column.unit for name, column in columns.items() if column.unit},
        fixed=model.fixed,
        rows_dropped=dropped,
        notes=[*dict.fromkeys(table.notes), *notes],
        shows_steps=settings.methods != ["auto"] or settings.rows is not None,
    )
