"""Derive a formula."""

from collections.abc import Mapping, Sequence
from itertools import islice

from gdcli.api.checks import check, several
from gdcli.formula.compiled import read_formula
from gdcli.formula.hints import suspect_names
from gdcli.objectives.formula import objective_of
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters, Values
from gdcli.problem.problem import Problem
from gdcli.results.derivation import Derivation, derivation_of


def derive(formula: str, at: Values | Sequence[Values] | None = None) -> Derivation:
    """The gradient of `formula`, and its value and slopes at each point in `at`."""
    places = several(at)
    for place in places:
        check("--at", place)
    named = {name for place in places if isinstance(place, Mapping) for name in place}
    objective = objective_of(read_formula(formula, named))
    parameters = Parameters(tuple(objective.formula.variables))
    points = [parameters.complete("--at", place) for place in places]
    for x in points:
        if step := objective.undefined_step(x):
            raise InputError(f"There is no value at {parameters.place(x)}: it needs {step}.")
    hints = list(islice(suspect_names(parameters.names, named), 2))
    return derivation_of(Problem(parameters, objective), points, hints)
