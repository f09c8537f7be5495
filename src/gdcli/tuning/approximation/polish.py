"""Where a program has no noise, small differences give its gradient, and L-BFGS can use that."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import override

from gdcli.problem.objective import Objective
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, Point, axis, each, largest, like, listed
from gdcli.solve.methods.searching import lbfgs
from gdcli.tuning.approximation.experiment import ProgramExperiment

_PATIENCE = 6  # points in a row that are no better; a rough function gives little else
_MEMORY = 30  # of L-BFGS: all its steps, as a rule, since each was costly
_INTERVAL = 3  # times √(rounding/curvature), near which a forward difference is most accurate
_SHORTEST, _LONGEST = 1e-7, 0.25  # of the bounds' span: about √ε, and what still fits to one side


class _Exhausted(Exception):
    pass


def polish(experiment: ProgramExperiment, curvature: Point) -> Iterator[None]:
    """Lower the best value seen, by turns in the continuous parameters and the whole numbers.

    Yields after each step.
    """
    record = math.inf
    while experiment.best.value < record:
        yield from _quasi_newton(experiment, curvature)
        record = experiment.best.value
        for index, spacing in enumerate(listed(experiment.spacing(experiment.best.x))):
            if spacing:
                move = spacing * axis(experiment.best.x, index)
                yield from _expanding_search(experiment, move)
                yield from _expanding_search(experiment, -move)


def _quasi_newton(experiment: ProgramExperiment, curvature: Point) -> Iterator[None]:
    objective = _ForwardDifferences(experiment, curvature)
    if not objective.continuous:
        return
    oracle = Oracle(experiment.problem.on(objective), experiment.box.span)
    with suppress(_Exhausted):
        for _ in lbfgs(oracle, oracle.sample(experiment.best.x), _MEMORY, 1 / curvature):
            yield None


def _expanding_search(experiment: ProgramExperiment, move: Point) -> Iterator[None]:
    """Move a whole number by ever more, for as long as that gains."""
    while experiment.remaining:
        x, value = experiment.best
        trial = experiment.rounded(x + move)
        if not largest(trial - x) or not experiment.measure([trial])[0] < value:
            return
        move = 2 * move
        yield None


class _ForwardDifferences(Objective):
    """Less the part of each that the known curvature explains."""

    def __init__(self, experiment: ProgramExperiment, curvature: Point) -> None:
        self._experiment, self._curvature = experiment, curvature
        self.continuous = [i for i, p in enumerate(experiment.space.members) if not p.integer]
        self._lowest, self._idle = math.inf, 0

    @override
    def rounding(self, x: Point) -> float:
        return max(2 * self._experiment.noise, EPSILON * abs(self._experiment.best.value))

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        if self._idle >= _PATIENCE or self._experiment.remaining <= len(self.continuous):
            raise _Exhausted
        steps, curvatures = self._intervals(x), listed(self._curvature)
        beside = [x + steps[i] * axis(x, i) for i in self.continuous]
        value, *values_beside = self._experiment.measure([x, *beside])
        if value < self._lowest:
            self._lowest, self._idle = value, 0
        else:
            self._idle += 1
        slopes = [0.0] * len(steps)
        for i, there in zip(self.continuous, values_beside, strict=True):
            slopes[i] = (there - value) / steps[i] - curvatures[i] * steps[i] / 2
        return value, like(x, slopes)

    def _intervals(self, x: Point) -> list[float]:
        """Backward where the upper bound is too near."""
        box = self._experiment.box
        sizes = _INTERVAL * (self.rounding(x) / self._curvature) ** 0.5
        sizes = each(min, each(max, sizes, _SHORTEST * box.span), _LONGEST * box.span)
        return listed(
            each(lambda size, room: size if size <= room else -size, sizes, box.upper - x)
        )
