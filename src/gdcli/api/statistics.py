"""The options that choose a fit's statistics."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import starmap

from gdcli.api.checks import check, choose
from gdcli.inference.intervals import Kind, Wanted
from gdcli.losses.links import LOGIT
from gdcli.losses.table import LOSSES
from gdcli.models.formula import FormulaModel
from gdcli.objectives.choosing import LIKELIHOOD, is_yes_or_no
from gdcli.problem.errors import InputError, listing
from gdcli.problem.parameters import EVERY
from gdcli.problem.rows import Rows
from gdcli.results.command import flag
from gdcli.solve.options import Bounds, Options
lazy from gdcli.models.ranges import shapes, shares

_LEVELS = 0.5, 0.999999
_IN_LIKELIHOOD = {"model", "y", "loss", "trials", "sigma", "sigma_x"}


def wanted_intervals(interval: str | None, level: float | None) -> Wanted:
    default = Wanted()
    choose("--interval", default.kind if interval is None else interval, list(map(str, Kind)))
    check("--level", level)
    if level is not None and not _LEVELS[0] <= level <= _LEVELS[1]:
        allowed = f"from {_LEVELS[0]} to {_LEVELS[1]}"
        raise InputError(f"--level is a share {allowed}, as 0.9 is for 90%, not {level:g}.")
    return Wanted(float(level or default.level), Kind(interval or default.kind))


def check_loss(given: Mapping[str, object]) -> None:
    """`given` are a fit's options by name. Each that says how rows scatter excludes some."""
    used, loss = {name for name, value in given.items() if value}, str(given["loss"] or "squared")
    choose("--loss", loss, LOSSES)
    if {"sigma", "weights"} <= used:
        raise InputError(
            "Give --sigma for absolute errors or --weights for relative ones, not both."
        )
    if "likelihood" in used and (other := used & _IN_LIKELIHOOD):
        raise InputError(f"--likelihood is the whole model of a row: drop {flag(min(other))}.")
    if "trials" in used and given["loss"] and LOSSES[loss].link is not LOGIT:
        raise InputError(f"--trials is for --loss binomial, not {loss}.")
    if ("trials" in used or LOSSES[loss].link) and (other := used & {"sigma", "sigma_x"}):
        raise InputError(f"The scatter of counts follows from their mean: drop {flag(min(other))}.")
    if "sigma_x" in used and not used & {"sigma", "weights"}:
        raise InputError("--sigma-x needs --sigma too, to weigh one error against the other.")


def loss_for(
    given: Mapping[str, object], models: Iterable[tuple[FormulaModel, Rows]]
) -> tuple[str, list[str]]:
    """Its name, and a note if that was chosen from the data. Models that are compared share it."""
    if given["likelihood"]:
        return LIKELIHOOD, []
    if given["loss"] or given["trials"]:
        return str(given["loss"] or "binomial"), []
    if given["sigma"] or given["sigma_x"] or not all(starmap(is_yes_or_no, models)):
        return "squared", []
    return "binomial", [
        "The target is only 0 or 1, so the loss is binomial. --loss squared gives least squares."
    ]


def with_implied_bounds(options: Options, model: FormulaModel) -> tuple[Options, list[str]]:
    """For a typed likelihood, with a note. Those that are given come first."""
    given, formula = dict(options.bounds or {}), model.formula
    free = [name for name in model.names if {name, name.partition("[")[0], EVERY}.isdisjoint(given)]
    weights = shares(formula.graph, formula.root, free)
    ranges: Bounds = {
        **dict.fromkeys(shapes(formula.graph, formula.root, free), (0.0, None)),
        **dict.fromkeys(weights, (0.0, 1.0)),
    }
    implied = {name.partition("[")[0]: sides for name, sides in ranges.items()}
    notes = [f"Kept from 0 to 1, as a mixture's weight: {listing(weights)}."] if weights else []
    return replace(options, bounds=implied | given or None), notes
