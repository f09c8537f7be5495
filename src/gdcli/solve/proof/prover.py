"""A lower bound on a whole problem, narrowed until it meets the best point or the effort ends."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.intervals.interval import lifted
from gdcli.objectives.formula import TypedObjective
from gdcli.problem.problem import Problem
from gdcli.problem.space import TINY, Array, Indexes, Point, vector
from gdcli.solve.proof.branching import BranchAndBound
from gdcli.solve.proof.enclosure import Enclosure
from gdcli.solve.proof.entropy import with_entropies_joined
from gdcli.solve.proof.parts import separable_parts
from gdcli.solve.trace import Observer
lazy from gdcli.formula.families.rows import Rows
lazy from gdcli.solve.proof.constrained import ConstrainedBranchAndBound
lazy from gdcli.solve.proof.region import Region
lazy from gdcli.solve.starts.feasible import is_feasible, settled

TOLERANCE = 1e-6  # of max(1, |f|), or of the function's range if that is less
_ROUNDING_MARGIN = 8  # no tolerance can be met that is near the rounding of one value
_SAMPLES = 256  # from which the range is told
_WORK = 60_000_000  # steps of the formula times boxes, at an effort of 1: a second or two
_MOST_TERMS, _MOST_STEPS = 5_000, 20_000  # of a formula with its sums written out
_MOST_ENTRIES = 5_000  # constraints times variables
_EXACT = 1e-12  # of the function's range: rounding that is coarser than this hides too much
_FIRST_LEAD = _WORK // 50  # most proofs are over before a lead is worth a descent
_PROGRESS_STEPS = 100


class _Part(NamedTuple):
    columns: Indexes  # of its variables
    search: BranchAndBound


def prover_for(problem: Problem[TypedObjective], x: Array) -> Prover | None:
    """None if the problem is too large."""
    formula, rows = problem.objective.written_out(_MOST_TERMS), problem.constraints
    if formula is None or formula.length > _MOST_STEPS:
        return None
    formula = with_entropies_joined(formula)
    if rows is None:
        return Prover(problem, formula, None, x)
    assert isinstance(rows, Rows)
    is_small = len(rows.is_equality) * len(x) <= _MOST_ENTRIES
    written = rows.written_out(_MOST_TERMS) if is_small else None
    return Prover(problem, formula, Region(written, rows.is_equality), x) if written else None


class Prover:
    def __init__(
        self, problem: Problem[TypedObjective], formula: Formula, region: Region | None, x: Array
    ) -> None:
        """`x` is the best point so far."""
        assert problem.box
        self._problem, self._formula, self._region = problem, formula, region
        self._whole = Enclosure(formula)
        self._lower, self._upper = vector(problem.box.lower), vector(problem.box.upper)
        self._natural = self._whole.over_one(self._lower, self._upper)
        self._highest = _highest_sample(problem.objective, self._lower, self._upper)
        self._parts: list[_Part] = []
        self._best = x
        self.ran_out = False

    @property
    def bound(self) -> float:
        if not self._parts:
            return self._natural.low
        bounds = [part.search.bound for part in self._parts]
        if not all(map(math.isfinite, bounds)):
            return max(self._natural.low, min(bounds) if -math.inf in bounds else math.inf)
        return max(self._natural.low, sum(map(lifted, bounds), lifted(0)).low)

    def gap(self, x: Array) -> float:
        """The most by which any point is lower than x, whatever the rounding of its value."""
        value = self._whole.over_one(x, x)
        return math.inf if value.is_empty else max(0.0, value.high - self.bound)

    def tolerance(self, x: Array) -> float:
        value = self._whole.over_one(x, x)
        size = max(1.0, value.low, -value.high)
        height = max(self._highest - value.high, 0.0)
        rounding = _ROUNDING_MARGIN * (value.high - value.low) + TINY
        return min(TOLERANCE * size, max(TOLERANCE * height, rounding))

    def proves(self, x: Array) -> bool:
        return self.gap(x) <= self.tolerance(x) and self._is_feasible(x)

    def proves_exactly(self, x: Array) -> bool:
        """Whether a minimum exists, and x has its value to the last few digits."""
        value = self._whole.over_one(x, x)
        rounding = _ROUNDING_MARGIN * (value.high - value.low)
        is_exact = self.gap(x) <= rounding <= _EXACT * (self._highest - value.high)
        return is_exact and self._natural.is_continuous and not self._region and self.proves(x)

    def offer(self, x: Array) -> None:
        if self._is_feasible(x):
            for columns, search in self._parts:
                search.offer(x[columns])

    def lower_points(self, effort: float, observer: Observer) -> Iterator[Array]:
        """Narrows the gap, and yields each basin that it meets which is lower than those offered.

        It is faster if the bottom of that basin is offered in return.
        """
        if self.proves(self._best):
            return
        self._parts = self._split()
        self.offer(self._best)
        searches = [part.search for part in self._parts]
        known, tolerance = self._ceiling(), self.tolerance(self._best)
        work, budget = 0, effort * _WORK
        # Descents come ever more seldom, since one need not succeed.
        next_descent, next_lead = 0, _FIRST_LEAD
        while self._ceiling() - self.bound > tolerance / 2:
            search = max(searches, key=lambda search: search.open_gap)
            share = tolerance / 2 / len(searches)
            if search.open_gap <= share:
                break
            if work >= budget:
                self.ran_out = True
                break
            before = search.work
            search.refine(share)
            work += search.work - before
            if work > next_lead and search.lead is not None:
                self.offer(vector(settled(self._problem, self._point(search.lead))))
                next_lead = 2 * work
            if work > next_descent and self._ceiling() < known - tolerance / 2:
                yield self._joined()
                known, tolerance = self._ceiling(), self.tolerance(self._joined())
                next_descent = 2 * work
            if observer.progress:
                observer.progress(int(_PROGRESS_STEPS * min(work / budget, 1)), _PROGRESS_STEPS)
        if self._ceiling() < known - tolerance / 2:
            yield self._joined()

    def _is_feasible(self, x: Array) -> bool:
        return self._region is None or is_feasible(self._problem, self._point(x))

    def _point(self, x: Array) -> Point:
        return self._problem.parameters.point(x.tolist())

    def _split(self) -> list[_Part]:
        lower, upper = self._lower, self._upper
        if self._region:
            search = ConstrainedBranchAndBound(self._formula, lower, upper, self._region)
            return [_Part(np.arange(len(lower)), search)]
        places = {name: column for column, name in enumerate(self._formula.variables)}
        parts = []
        for formula in separable_parts(self._formula):
            columns = np.array([places[name] for name in formula.variables])
            parts.append(_Part(columns, BranchAndBound(formula, lower[columns], upper[columns])))
        return parts

    def _ceiling(self) -> float:
        return sum(part.search.ceiling for part in self._parts)

    def _joined(self) -> Array:
        x = self._best.copy()
        for columns, search in self._parts:
            x[columns] = search.best
        return x


def _highest_sample(objective: TypedObjective, lower: Array, upper: Array) -> float:
    shares = np.random.default_rng(0).random((_SAMPLES, len(lower)))
    values = objective.values(((1 - shares) * lower + shares * upper).T)
    return float(np.fmax.reduce(values, initial=-np.inf))
