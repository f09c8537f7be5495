"""Fit a model to a table: read it, solve, and describe the result."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gdcli.api.checks import check_fixed, several
from gdcli.api.options import box_of, noting_moved_start, with_names_respelled
from gdcli.api.statistics import check_loss, loss_for, wanted_intervals, with_implied_bounds
from gdcli.data.overlap import refuse_overlap
from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.data.table import Table
from gdcli.formula.program import read_constraints
from gdcli.inference.intervals import with_intervals
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.models.loading import load
from gdcli.models.text import (
    Model,
    as_model,
    find_column,
    linear_model,
    mentioned,
    read_model,
    uncertain_inputs,
)
from gdcli.objectives.choosing import LIKELIHOOD, objective_for
from gdcli.problem.errors import InputError, RowError, listing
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
    subject_to: list[str]
    let: list[str]
    fix: Mapping[str, float] | None
    sigma: str | None
    loss: str | None
    interval: str | None
    level: float | None
    sigma_x: list[str]
    trials: str | None
    likelihood: str | None


def fit_data(
    data: Any, request: Request, reading: Reading, options: Options, progress: Progress | None
) -> Fit:
    check_loss(request._asdict())
    typed = as_model(request.likelihood) if request.likelihood else request.model
    fixed = check_fixed(request.fix)
    options = with_names_respelled(options, fixed)
    if not all(
        isinstance(name, str) for name in (*request.y, *several(request.sigma), *request.sigma_x)
    ):
        raise InputError("--y and --sigma each take the name of a column.")
    if request.model and request.y:
        raise InputError("--y is for a fit with no --model. A model's left side names its column.")
    if request.let and not typed:
        raise InputError("--let names parts of a --model, and there is none.")
    refuse_overlap(reads=[data], writes=[options.trace])
    wanted = {*mentioned(typed or "", *request.let), *request.y}
    table = open_table(data, reading, wanted)
    sigma = request.sigma and find_column(request.sigma, table)
    texts = {"": typed} if typed else _linear_models(table, request, sigma)
    if request.subject_to and len(texts) > 1:
        raise InputError("--subject-to is for one model at a time: give one --y.")
    words = ["fit", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    words += option_words(request._replace(model=None, y=[])._asdict()) + reading.words()
    fits = {}
    with observing(options.trace, progress) as observer, np.errstate(all="ignore"):
        for target, text in texts.items():
            model = read_model(
                text, table, fixed, options.names(), request.let, bool(request.likelihood)
            )
            named = words if request.likelihood else [*words, "--model", text]
            fits[target] = _fit(model, table, sigma, request, options, observer, named)
            if fits[target].status == "interrupted":
                break
    return merged(fits) if len(texts) > 1 else next(iter(fits.values()))


def _linear_models(table: Table, request: Request, sigma: str | None) -> dict[str, str]:
    extras = [
        text.rpartition("=")[2].strip() for text in (*several(request.trials), *request.sigma_x)
    ]
    taken = {sigma, *(find_column(name, table) for name in extras)}
    numeric = [name for name in table.numeric if name not in taken]
    targets = [find_column(name, table) for name in request.y] or numeric[-1:]
    inputs = [name for name in numeric if name not in targets]
    if not inputs:
        found = listing(numeric) or "none"
        raise InputError(f"A fit needs a numeric column to predict from. Numeric columns: {found}.")
    if unused := [name for name in table.names if name not in (*table.numeric, *targets)]:
        table.notes.append(f"Left out, as unnamed or not numeric: {listing(unused)}.")
    link = LOSSES[request.loss or ("binomial" if request.trials else "squared")].link
    return {target: linear_model(target, inputs, link and link.undone_by) for target in targets}


def _fit(
    model: Model,
    table: Table,
    sigma: str | None,
    request: Request,
    options: Options,
    observer: Observer,
    words: list[str],
) -> Fit:
    trials = request.trials and find_column(request.trials, table)
    errors = {i: find_column(c, table) for i, c in uncertain_inputs(request.sigma_x, model).items()}
    data = load(model, table, sigma, trials, errors)
    typed = FormulaModel(model.prediction, [*model.fixed.values()])
    loss, notes = loss_for(request._asdict(), typed, data.rows)
    bounded, notes = with_implied_bounds(options, typed) if loss == LIKELIHOOD else (options, notes)
    parameters, wanted = (
        Parameters(typed.names, as_array=True),
        wanted_intervals(request.interval, request.level),
    )
    constraints = None
    if request.subject_to:
        constraints = read_constraints(request.subject_to, typed.names, request.let, model.fixed)
    try:
        objective = objective_for(typed, data.rows, loss, model.inputs)
        factor = -1.0 if loss == LIKELIHOOD else 1.0
        problem = Problem(parameters, objective, box_of(parameters, bounded), constraints, factor)
        job = Job(problem, options, observer)
        solution, summary = with_intervals(job, solve_fit(job), bool(sigma), wanted)
    except RowError as error:
        raise InputError(f"At {data.locate(error.row)}: {error}") from None
    data = data._replace(notes=data.notes + notes)
    fit = fit_of(noting_moved_start(solution, options), summary, model, data, words, loss)
    return replace(fit, shows_steps=not options.is_auto or options.rows is not None)
