"""A formula's gradient, written out and evaluated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gdcli.api.settings import Settings, Values, complete, several
from gdcli.core.errors import InputError
from gdcli.core.result import Record, private
from gdcli.core.space import Point
from gdcli.formula.compiled import read_formula
from gdcli.objectives.formula import FormulaObjective


@dataclass(kw_only=True)
class Derivation(Record):
    status: str = "completed"
    message: str
    gradient: dict[str, str | None]  # None where a derivative is too long to write out
    points: list[dict[str, Any]]
    objective: Any = private()


def derive(formula: str, at: Values | Sequence[Values] | None = None) -> Derivation:
    """The gradient of `formula`, and its value and slopes at each point in `at`."""
    points = several(at)
    named = set().union(*(Settings(x0=point).names() for point in points))
    objective = FormulaObjective(read_formula(formula, named))
    gradient = objective.formula.written_gradient()
    unwritten = None in gradient.values()
    return Derivation(
        message="Some derivatives are too long to write out." if unwritten else "Derived.",
        gradient=gradient,
        points=[_describe(objective, complete("--at", point, objective)) for point in points],
        objective=objective,
    )


def _describe(objective: FormulaObjective, x: Point) -> dict[str, Any]:
    if step := objective.undefined_step(x):
        raise InputError(f"There is no value at {objective.place(x)}: it needs {step}.")
    value, gradient = objective.evaluate(x)
    return {"at": objective.named(x), "value": value, "gradient": objective.named(gradient + 0.0)}
