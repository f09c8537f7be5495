"""Fit models to a table: read it, solve, and describe the result."""

import os
from typing import Any, NamedTuple

import numpy as np

from gdcli.api.statistics import check_loss, wanted_intervals
from gdcli.data.files.overlap import refuse_overlap
from gdcli.data.reading import Reading
from gdcli.data.source import open_table
from gdcli.inference.defaults import loss_for, with_implied_bounds
from gdcli.losses.table import LOSSES
from gdcli.models.design import Design, Request
from gdcli.objectives.choosing import LIKELIHOOD, check_rows
from gdcli.problem.errors import InputError
from gdcli.results.command import flag, option_words
from gdcli.results.fit import Fit
from gdcli.results.fitter import Fitter, located
from gdcli.results.trace_file import observing
from gdcli.solve.names import box_of, with_names_respelled
from gdcli.solve.options import Options
from gdcli.solve.trace import Progress
lazy from gdcli.results.study import Groups, study_of


class Statistics(NamedTuple):
    """The options that say which intervals to give."""

    interval: str | None
    level: float | None


def fit_data(
    data: Any,
    request: Request,
    statistics: Statistics,
    reading: Reading,
    options: Options,
    progress: Progress | None,
) -> Fit | Groups:
    _check(request)
    wanted = wanted_intervals(*statistics)._replace(is_absolute=request.sigma is not None)
    refuse_overlap(reads=[data], writes=[options.trace])
    words = ["fit", os.fspath(data) if isinstance(data, str | os.PathLike) else "DATA"]
    words += option_words(request._replace(model=[], likelihood=[], y=[])._asdict())
    words += option_words(statistics._asdict())
    with np.errstate(all="ignore"):
        table = open_table(data, reading, request.names())
        link = LOSSES[request.loss or ("binomial" if request.trials else "squared")].link
        design = Design(table, request, options.names(), link and link.undone_by)
        options = with_names_respelled(options.renamed(design.spelled), request.fix)
        box_of(design.parameters(), options)  # a wrong name is refused before any work
        loss = _loss(design, options)
        with observing(options.trace, progress) as observer:
            fitter = Fitter(design, loss, wanted, options, observer, [*words, *reading.words()])
            if len(design.texts) == 1 and not design.groups:
                result: Fit | Groups = fitter.one(design.cases[0][0], design.derived()[0][0])
            else:
                result = study_of(design, list(fitter.outcomes()))
    result.where, result.rows_left_out = request.where or None, design.table.rows_left_out
    return result


def _check(request: Request) -> None:
    check_loss(request._asdict())
    for option in ("y", "by", "where", "derived", "subject_to", "likelihood"):
        if not all(isinstance(text, str) for text in getattr(request, option)):
            raise InputError(f"{flag(option)} takes text, such as the name of a column.")
    if request.model and request.y:
        raise InputError("--y is for a fit with no --model. A model's left side names its column.")
    if request.subject_to and len(request.y) > 1:
        raise InputError("--subject-to is for one output at a time: give one --y.")
    if request.let and not request.typed:
        raise InputError("--let names parts of a --model, and there is none.")


def _loss(design: Design, options: Options) -> str:
    """Its name. What it implies is noted beside the rows."""
    models = [(t.typed, whole.rows) for t, whole in zip(design.texts, design.wholes, strict=True)]
    loss, notes = loss_for(design.request._asdict(), models)
    for text, whole in zip(design.texts, design.wholes, strict=True):
        own = with_implied_bounds(options, text.typed)[1] if loss == LIKELIHOOD else notes
        whole.notes.extend(own)
        with located(whole):
            check_rows(whole.rows, loss)
    return loss
