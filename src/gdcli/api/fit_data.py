"""Fit a model to a table: read it, solve, and describe the result."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdcli.api.checks import check_fixed, choose, several
from gdcli.api.options import box_of, noting_moved_start, with_names_respelled
from gdcli.api.statistics import wanted_intervals
from gdcli.data.overlap import refuse_overlap
from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.inference.intervals import with_intervals
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.models.loading import load
from gdcli.models.text import Model, find_column, linear_model, mentioned, read_model
from gdcli.objectives.fit import FitObjective
from gdcli.problem.errors import InputError, listing
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.results.command import option_words
from gdcli.results.fit import Fit, fit_of, merged
from gdcli.results.trace_file import observing
from gdcli.solve.job import Job
from gdcli.solve.options import Options
from gdcli.solve.strategies.fit import solve_fit
from gdcli.solve.trace import Observer, Progress


class Request(NamedTuple):
    """The options that only a fit to data has."""

    model: str | None
    y: list[str]
    let: list[str]
    fix: Mapping[str, float] | None
    sigma: str | None
    loss: str | None
    interval: str | None
    level: float | None


def fit_data(
    data: Any, request: Request, reading: Reading, options: Options, progress: Progress | None
) -> Fit:
    choose("--loss", request.loss or "squared", LOSSES)
    fixed = check_fixed(request.fix)
    options = with_names_respelled(options, fixed)
    if not all(isinstance(name, str) for name in (*request.y, *several(request.sigma))):
        raise InputError("--y and --sigma each take the name of a column.")
    if request.model and request.y:
        raise InputError("--y is for a fit with no --model. A model's left side names its column.")
    if request.let and not request.model:
        raise InputError("--let names parts of a --model, and there is none.")
    refuse_overlap(reads=[data], writes=[options.trace])
    wanted = {*mentioned(request.model or "", *request.let), *request.y}
    table = open_table(data, reading, wanted)
    sigma = request.sigma and find_column(request.sigma, table)
    texts = {"": request.model} if request.model else _linear_models(table, request.y, sigma)
    words = ["fit", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    words += option_words(request._replace(model=None, y=[])._asdict()) + reading.words()
    fits = {}
    with observing(options.trace, progress) as observer, np.errstate(all="ignore"):
        for target, text in texts.items():
            model = read_model(text, table, fixed, options.names(), request.let)
            fits[target] = _fit(
                model, table, sigma, request, options, observer, [*words, "--model", text]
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
    options: Options,
    observer: Observer,
    words: list[str],
) -> Fit:
    data, typed = load(model, table, sigma), FormulaModel(model.prediction, [*model.fixed.values()])
    objective = FitObjective(typed, data.rows, LOSSES[request.loss or "squared"])
    parameters = Parameters(typed.names, as_array=True)
    problem = Problem(parameters, objective, box_of(parameters, options))
    job, wanted = Job(problem, options, observer), wanted_intervals(request.interval, request.level)
    solution, summary = with_intervals(job, solve_fit(job), bool(sigma), wanted)
    fit = fit_of(noting_moved_start(solution, options), summary, model, data, words)
    return replace(fit, shows_steps=not options.is_auto or options.rows is not None)
