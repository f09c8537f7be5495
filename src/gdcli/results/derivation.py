"""A formula's gradient, written out and evaluated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gdcli.objectives.formula import FormulaObjective
from gdcli.problem.finding import Finding
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.results.record import Record, attached, optional
from gdcli.results.wording import in_words
from gdcli.verdict.status import Status


@dataclass(kw_only=True)
class Derivation(Record):
    gradient: dict[str, str | None]  # None where a derivative is too long to write out
    points: list[dict[str, Any]]
    let: list[str] | None = optional()
    fixed: dict[str, float] | None = optional()
    problem: Problem = attached()

    view = "derivation"


def derivation_of(
    problem: Problem[FormulaObjective], points: Sequence[Point], hints: Sequence[Finding]
) -> Derivation:
    objective, notes = problem.objective, []
    gradient, slopes = objective.formula.written_gradient(), [*map(objective.slopes, points)]
    if None in gradient.values():
        notes.append("Some derivatives are too long to write out.")
    if any(math.isnan(slope) for at_point in slopes for slope in at_point):
        notes.append("Where a slope is missing, the function has none.")
    return Derivation(
        status=Status.COMPLETED.value,
        message=" ".join([*notes, in_words(hints, problem)]).strip() or "Derived.",
        gradient=gradient,
        points=[
            {
                "at": problem.parameters.named(x),
                "value": objective.evaluate(x)[0],
                "gradient": dict(zip(problem.names, at_point, strict=True)),
            }
            for x, at_point in zip(points, slopes, strict=True)
        ],
        problem=problem,
    )
