"""Projected gradient descent: a step downhill, then back to the nearest feasible point."""

from collections.abc import Iterable

import numpy as np

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, Array, Point, is_finite, like, vector
from gdcli.solve.methods.constrained.interior_point import interior_point
from gdcli.steps.constrained.anchor import Anchor
from gdcli.steps.constrained.face import Face, best_move
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.restoration import on_bounds
from gdcli.steps.constrained.scales import Scales

_LINEARIZATIONS = 20
_CONTRACTS = 0.3  # each of them must shorten the step by this much, or curvature is in play
_SETTLED = 4 * EPSILON


def projected_descent(oracle: Oracle, start: Sample, rates: Iterable[Point]) -> Steps:
    """With a rate for each variable, distance is measured in the units that make them equal."""
    (x, _, gradient), projection = start, None
    for rate in rates:
        aim = x - rate * gradient
        if not is_finite(aim):
            yield aim, np.nan, gradient, rate
            return
        projection = projection or _Projection(NonlinearProgram(oracle.aside()), vector(x), rate)
        x = like(x, projection.of(vector(aim)))
        value, gradient = oracle.evaluate(x)
        yield x, value, gradient, rate
        if projection.has_failed:
            return


class _Projection:
    """Each nearest point is sought from the last one."""

    def __init__(self, program: NonlinearProgram, start: Array, rate: Point) -> None:
        assert program.constraints is not None
        self.program, self._is_linear = program, bool(program.constraints.is_linear.all())
        self._stiffness = np.max(rate) / np.broadcast_to(rate, len(start))
        self._last = Iterate(program, start, Scales(program.scale, self._stiffness**-0.5, 1.0))
        self._face: Face | None = None
        self.has_failed = False

    def of(self, aim: Array) -> Array:
        target = self._last.moved(aim)
        if target.violation.any():
            target = self._by_linearizing(aim) or self._by_minimizing(aim)
        self._last = target
        return target.x

    def _by_linearizing(self, aim: Array) -> Iterate | None:
        """Project on the rows' tangents, again and again. It is quick where the step is short."""
        here, kept, last = self._last, self.program.is_equality, np.inf
        for _ in range(_LINEARIZATIONS):
            face = self._face
            if face is None or not self._is_linear:
                if not here.has_rows:
                    return None
                face = Face(here, face.working if face else kept | (here.rows > 0))
            move = best_move(face, self._stiffness * (here.x - aim), here.rows, kept)
            stride = (abs(move.step) / np.maximum(abs(here.x), self.program.scale)).max()
            if not move.is_optimal or not stride < _CONTRACTS * last + _SETTLED:
                return None
            here, self._face = on_bounds(here, here.x + move.step, move.face.working), move.face
            # What is left after a step is about its length times the rate at which they shrink.
            is_exact = self._is_linear or stride**2 <= _SETTLED * last < np.inf
            if (is_exact or stride <= _SETTLED) and here.holds:
                return here
            last = stride
        return None

    def _by_minimizing(self, aim: Array) -> Iterate:
        problem = self.program.oracle.problem.on(Anchor(aim, self._stiffness))
        x = self.program.point(self.program.clip(aim))
        oracle = Oracle(problem, self.program.oracle.scale)
        path = [x, *(step[0] for step in interior_point(oracle, oracle.sample(x)))]
        nearest = self._last.moved(vector(path[-1]))
        self.has_failed = not nearest.holds
        return nearest
