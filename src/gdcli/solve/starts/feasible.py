"""Starts for a search under constraints."""

from dataclasses import dataclass, replace
from typing import override

import numpy as np

from gdcli.formula.families.rows import Rows
from gdcli.objectives.formula import TypedObjective
from gdcli.problem.objective import Objective
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import TINY, Array, Point, vector
from gdcli.steps.constrained.descent import descend, last_of
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.restoration import restore
from gdcli.steps.constrained.scales import Scales

_SAMPLES = 512  # points in the box, from which the functions' ranges are told
_PENALTY = 300  # times the objective's range, for a violation of a whole row's range
_ROW_COST = 20
_MOST_STEPS = 30
_AS_LOW = 1e-10  # of the value


@dataclass(frozen=True, eq=False)
class Penalized(Objective):
    """The objective, plus the squared violations. Its basins lie near the constrained ones."""

    plain: TypedObjective
    rows: Rows
    weights: Array

    @classmethod
    def of(cls, problem: Problem, plain: TypedObjective) -> Penalized:
        box, rows = problem.box, problem.constraints
        assert box is not None and isinstance(rows, Rows)
        lower, span = vector(box.lower), vector(box.span)
        points = lower + span * np.random.default_rng(0).random((_SAMPLES, len(span)))
        with np.errstate(all="ignore"):
            height = _ranges(plain.values(points.T)[:, None])
            return cls(plain, rows, _PENALTY * height / _ranges(rows.values(points)) ** 2)

    @property
    @override
    def cost(self) -> int:
        return self.plain.cost + _ROW_COST * len(self.weights)

    def evaluate_batch(self, points: Array) -> tuple[Array, Array]:
        values, gradients = self.plain.evaluate_batch(points)
        rows = self.rows.values(points.T)
        excess = np.where(self.rows.is_equality, rows, np.maximum(rows, 0))
        pull = self.rows.pulled(points.T, 2 * self.weights * excess)
        return values + excess**2 @ self.weights, gradients + pull.T


def _ranges(samples: Array) -> Array:
    """Of each column: between its quartiles, which a pole does not move."""
    columns = (column[np.isfinite(column)] for column in samples.T)
    ranges = [np.ptp(np.quantile(column, [0.25, 0.75])) if len(column) else 0 for column in columns]
    return np.array([width or 1.0 for width in ranges])


def settled(problem: Problem, x: Point) -> Point:
    """The bottom of the basin that x is in, which a barrier might leave."""
    with np.errstate(all="ignore"):
        found = _restored(Oracle.starting(problem, x), x)
        if found is None or found.program.has_kinks:
            return x
        return found.program.point(last_of(descend(found), found, _MOST_STEPS).x)


def mirrored(problem: Problem, x: Array) -> Array | None:
    """As far inside the constraints as x is outside. Under k ≥ m that swaps k and m, and under
    a ≥ 0 it turns a's sign, which in many models is the same fit."""
    with np.errstate(all="ignore"):
        program = NonlinearProgram(Oracle(replace(problem, box=None), np.ones(len(x))))
        here = Iterate(program, x, Scales(np.maximum(abs(x), TINY), np.ones(len(x)), 1.0))
        found = None if here.holds else restore(here, program.is_equality)
    return None if found is None else vector(problem.clip(2 * found.x - x))


def is_feasible(problem: Problem, x: Point) -> bool:
    with np.errstate(all="ignore"):
        return Iterate(NonlinearProgram(Oracle.starting(problem, x)), vector(x)).holds


def is_feasible_below(oracle: Oracle, x: Point, level: float, within: float) -> bool:
    """Whether a feasible point near x is no higher than `level`."""
    with np.errstate(all="ignore"):
        found = _restored(oracle, x)
        if found is None or abs(found.x - x).max() > within:
            return False
        return found.value <= level + _AS_LOW * abs(level) + oracle.noise(x)


def _restored(oracle: Oracle, x: Point) -> Iterate | None:
    program = NonlinearProgram(oracle)
    return restore(Iterate(program, vector(x)), program.is_equality)
