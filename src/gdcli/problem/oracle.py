"""A run's access to its problem. All that changes during a run is here, and not in the problem."""

import copy
import math
from typing import Final, Self, cast

from gdcli.problem.objective import Objective, OnRows, Sample
from gdcli.problem.problem import Problem
from gdcli.problem.space import (
    EPSILON,
    TINY,
    Mask,
    Point,
    all_false,
    is_finite,
    magnitude,
    vector,
    where,
)

_OVERHEAD = 20  # what a method does around each evaluation
_PATIENCE, _PATIENCE_PER_COST = 400_000, 20_000
_ROUNDING_MARGIN = 4  # two values are compared, and each bound is only good to first order
_THINNING = 1.005  # each of many footsteps is this much later than the one before


class Footsteps:
    """Where the batches lead within the epochs, to be drawn: all the first, then ever fewer."""

    def __init__(self) -> None:
        self.points: list[tuple[float, Point]] = []  # each with its time; epoch k ends at k
        self.next_step = 1

    def add(self, step: int, steps_per_epoch: int, x: Point) -> None:
        self.points.append((step / steps_per_epoch - 1, x))
        self.next_step = max(step + 1, int(_THINNING * step))


class Tally:
    cost = 0  # in the units of an objective's


class Oracle[O: Objective = Objective]:
    """Counts evaluations, and keeps each variable's scale as the run has seen it."""

    def __init__(self, problem: Problem[O], scale: Point) -> None:
        self.problem: Final = problem
        self.objective: Final = problem.objective
        self.box: Final = problem.box
        self.scale = scale
        self.evaluations = 0
        self.besides = Tally()  # on Hessians and in high precision
        self._kept: dict[type, object] = {}

    @staticmethod
    def starting[S: Objective](problem: Problem[S], start: Point) -> Oracle[S]:
        if isinstance(problem.objective, OnRows):
            return Oracle(problem, problem.objective.natural_scale(vector(start)))
        return Oracle(problem, where(start != 0, magnitude(start), 1.0))

    @property
    def effort(self) -> int:
        """All that the run has spent, very roughly in microseconds."""
        return self.evaluations * (self.objective.cost + _OVERHEAD) + self.besides.cost

    @property
    def is_exhausted(self) -> bool:
        """Whether the run has had all the effort that its extras, such as restarts, are worth."""
        return self.effort > max(_PATIENCE, _PATIENCE_PER_COST * self.objective.cost)

    def aside(self) -> Self:
        """The same with a count of its own, for checks that are no part of a method's cost."""
        return copy.copy(self)

    def on[S: Objective](self, objective: S) -> Oracle[S]:
        """For a stand-in of the objective, in the same variables."""
        return Oracle(self.problem.on(objective), self.scale)

    def thinned(self) -> Oracle[O]:
        """For much the same function on fewer rows, if it has many."""
        objective = self.objective
        if isinstance(objective, OnRows) and objective.thinned is not objective:
            return self.on(objective.thinned)
        return self

    def keep(self, result: object) -> None:
        """Remember a costly result for the rest of the run, in place of the last of its type."""
        self._kept[type(result)] = result

    def recall[T](self, kind: type[T]) -> T | None:
        return cast("T | None", self._kept.get(kind))

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.evaluations += 1
        return self.objective.evaluate(x)

    def value(self, x: Point) -> float:
        self.evaluations += 1
        return self.objective.value(x)

    def sample(self, x: Point) -> Sample:
        return Sample(x, *self.evaluate(x))

    def clip(self, x: Point) -> Point:
        return x if self.box is None else self.box.clip(x)

    def held(self, here: Sample) -> Mask:
        """Which variables a bound keeps from going downhill."""
        return all_false(here.x) if self.box is None else self.box.blocks(here.x, -here.gradient)

    def downhill(self, here: Sample) -> Point:
        """Minus the gradient, in the variables that are free to follow it."""
        return -here.gradient if self.box is None else where(self.held(here), 0.0, -here.gradient)

    def is_valid(self, here: Sample) -> bool:
        return math.isfinite(here.value) and is_finite(self.downhill(here))

    def size(self, x: Point) -> Point:
        return where(self.scale > magnitude(x), self.scale, magnitude(x))

    def noise(self, x: Point) -> float:
        """The least change of value at x that is surely not rounding."""
        rounding = self.objective.rounding(x)
        if not rounding < math.inf:
            rounding = EPSILON * abs(self.value(x))
        return _ROUNDING_MARGIN * rounding + TINY
