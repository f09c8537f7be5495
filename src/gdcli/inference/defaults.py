"""What a fit takes for granted from its model and its rows: the loss, and bounds."""

from collections.abc import Iterable, Mapping
from itertools import starmap

from gdcli.models.formula import FormulaModel
from gdcli.objectives.choosing import LIKELIHOOD, is_yes_or_no
from gdcli.problem.errors import listing
from gdcli.problem.parameters import EVERY, family_of
from gdcli.problem.rows import Rows
from gdcli.solve.options import Bounds, Options
lazy from gdcli.models.ranges import shapes, shares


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
    free = [name for name in model.names if {name, family_of(name), EVERY}.isdisjoint(given)]
    weights = shares(formula.graph, formula.root, free)
    ranges: Bounds = {
        **dict.fromkeys(shapes(formula.graph, formula.root, free), (0.0, None)),
        **dict.fromkeys(weights, (0.0, 1.0)),
    }
    implied = {family_of(name): sides for name, sides in ranges.items()}
    notes = [f"Kept from 0 to 1, as a mixture's weight: {listing(weights)}."] if weights else []
    return options._replace(bounds=implied | given or None), notes
