"""A formula's gradient, written out and evaluated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gdcli.api.settings import Settings, Values, complete, several
from gdcli.core.result import Record, private
from gdcli.formula.compiled import read_formula
from gdcli.formula.hints import suspect_names
from gdcli.objectives.formula import FormulaObjective
from gdcli.problem.errors import InputError
from gdcli.problem.space import Point, axis, listed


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
    described = [_describe(objective, complete("--at", point, objective)) for point in points]
    slopes = (slope for point in described for slope in point["gradient"].values())
    notes = ["Some derivatives are too long to write out."] * (None in gradient.values())
    notes += ["Where a slope is missing, the function has none."] * any(map(math.isnan, slopes))
    notes += islice(suspect_names(objective.names, named), 2)
    message = " ".join(notes) or "Derived."
    return Derivation(message=message, gradient=gradient, points=described, objective=objective)


def _describe(objective: FormulaObjective, x: Point) -> dict[str, Any]:
    if step := objective.undefined_step(x):
        raise InputError(f"There is no value at {objective.place(x)}: it needs {step}.")
    value, gradient = objective.evaluate(x)
    slopes = objective.named(gradient + 0.0)
    if objective.has_kinks and 0 in objective.formula.kink_gaps(*listed(x)):
        slopes |= {name: math.nan for i, name in enumerate(slopes) if _jumps(objective, x, i)}
    return {"at": objective.named(x), "value": value, "gradient": slopes}


def _jumps(objective: FormulaObjective, x: Point, index: int) -> bool:
    """Whether a slope changes as much over a short way as over a long one."""

    def change(share: float) -> float:
        move = share * axis(x, index) * (abs(listed(x)[index]) or 1)
        return abs(listed(objective.evaluate(x + move)[1] - objective.evaluate(x - move)[1])[index])

    return change(1e-12) > 0.5 * change(1e-7) > 0
