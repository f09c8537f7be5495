"""Derive a formula."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gdcli.api.checks import check, check_fixed, several
from gdcli.formula.families.indices import respelled_keys
from gdcli.formula.hints import suspect_names
from gdcli.formula.program import read_formula
from gdcli.objectives.formula import objective_of
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import Parameters, Values
from gdcli.problem.problem import Problem
from gdcli.results.derivation import Derivation, derivation_of


def derive(
    formula: str,
    at: Values | Sequence[Values] | None = None,
    *,
    let: str | Sequence[str] | None = None,
    fix: Mapping[str, float] | None = None,
) -> Derivation:
    """The gradient of `formula`, and its value and slopes at each point in `at`."""
    definitions, fixed = several(let), check_fixed(fix)
    places = [respelled_keys(place, fixed) for place in several(at)]
    for place in places:
        check("--at", place)
    named = {name for place in places if isinstance(place, Mapping) for name in place}
    objective = objective_of(read_formula(formula, named, definitions, fixed))
    parameters = Parameters(tuple(objective.formula.variables))
    points = [parameters.complete("--at", place) for place in places]
    for x in points:
        if step := objective.undefined_step(x):
            raise InputError(f"There is no value at {parameters.place(x)}: it needs {step}.")
    hints = suspect_names(parameters.names, named)
    derivation = derivation_of(Problem(parameters, objective), points, hints)
    return replace(derivation, typed=formula.strip(), let=definitions or None, fixed=fixed or None)
