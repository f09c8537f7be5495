"""Where a program has no noise, small differences give its gradient, and L-BFGS can use that."""

import math
from collections.abc import Iterator
from contextlib import suppress

from gdcli.problem.objective import Objective
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, Point, axis, each, largest, like, listed
from gdcli.solve.methods.searching import lbfgs
from gdcli.tuning.gauge import ProgramGauge

_PATIENCE = 6  # points in a row that are no better; a rough function gives little else


class _Exhausted(Exception):
    pass


def polish(gauge: ProgramGauge, curvature: Point) -> Iterator[None]:
    """Lower the best value that the gauge has seen, yielding after each step."""
    record = math.inf
    while gauge.best[1] < record:
        objective = _Differenced(gauge, curvature)
        with suppress(_Exhausted):
            if objective.continuous:
                oracle = Oracle(gauge.problem.on(objective), gauge.box.span)
                here = oracle.sample(gauge.best[0])
                yield from (None for _ in lbfgs(oracle, here, 30, 1 / curvature))
        record = gauge.best[1]
        for index, grain in enumerate(listed(gauge.grain(gauge.best[0]))):
            for move in (grain, -grain) if grain else ():
                yield from _stride(gauge, move * axis(gauge.best[0], index))


def _stride(gauge: ProgramGauge, move: Point) -> Iterator[None]:
    """Move a whole number by ever more, for as long as that gains."""
    while gauge.remaining:
        x, value = gauge.best
        trial = gauge.snapped(x + move)
        if not largest(trial - x) or not gauge.measure([trial])[0] < value:
            return
        move = 2 * move
        yield None


class _Differenced(Objective):
    """Forward differences, less the part that the known curvature explains."""

    def __init__(self, gauge: ProgramGauge, curvature: Point) -> None:
        self.gauge, self.curvature, self.box = gauge, curvature, gauge.box
        self.continuous = [i for i, p in enumerate(gauge.space.each_parameter) if not p.integer]
        self.scale = gauge.box.span
        self._lowest, self._idle = math.inf, 0

    def rounding(self, x: Point) -> float:
        return max(2 * self.gauge.noise, EPSILON * abs(self.gauge.best[1]))

    def evaluate(self, x: Point) -> tuple[float, Point]:
        if self._idle >= _PATIENCE or self.gauge.remaining <= len(self.continuous):
            raise _Exhausted
        widths = each(max, 3 * (self.rounding(x) / self.curvature) ** 0.5, 1e-7 * self.scale)
        widths = each(min, widths, self.scale / 4)
        steps = listed(each(lambda w, room: w if w <= room else -w, widths, self.box.upper - x))
        value, *beside = self.gauge.measure(
            [x, *(x + steps[i] * axis(x, i) for i in self.continuous)]
        )
        self._lowest, self._idle = (
            (value, 0) if value < self._lowest else (self._lowest, self._idle + 1)
        )
        slopes = [0.0] * len(steps)
        for i, there in zip(self.continuous, beside, strict=True):
            slopes[i] = (there - value) / steps[i] - listed(self.curvature)[i] * steps[i] / 2
        return value, like(x, slopes)
