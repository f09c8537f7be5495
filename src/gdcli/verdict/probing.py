"""Looks around a point for a lower one, where its derivatives cannot decide."""

import math
import random
from collections.abc import Iterator

from gdcli.problem.space import (
    Point,
    axis,
    dot,
    each,
    is_finite,
    largest,
    like,
    listed,
    magnitude,
    times,
    where,
)
from gdcli.steps.smoothing import follow_kinks
from gdcli.verdict.derivatives import Derivatives
from gdcli.verdict.rays import Trend, floorless_direction, follow
from gdcli.verdict.terrain import Inspection, Terrain

_WEAK = 1e-7  # a scaled curvature below this may be a valley's floor
_PROBING = 3_000_000  # the most to spend on probing a fit, in the units of an objective's cost
_MOST_PROBED = 8  # directions of each sort


class Probe:
    def __init__(self, at: Derivatives) -> None:
        self.at, self.oracle, self.model = at, at.oracle, at.model
        self.x, self.size, self.downhill = at.x, at.size, at.downhill

    def inspection(self) -> Inspection:
        oracle, value = self.oracle, self.at.here.value
        seen: list[set[Trend]] = []
        allowed = oracle.evaluations + _PROBING // oracle.objective.cost
        for direction, in_valley in self._directions():
            if oracle.problem.has_rows and oracle.evaluations > allowed:
                return Inspection(Terrain.DEGENERATE)
            if not 0 < largest(direction / self.size) < math.inf:
                continue
            correct = self._to_valley_floor if in_valley else None
            ends = [
                follow(oracle, self.x, value, side * direction, self.at.slack, correct)
                for side in (1, -1)
            ]
            seen.append({trend for trend, _ in ends})
            if Trend.FALLS in seen[-1]:
                lower = min((end for _, end in ends), key=oracle.value)
                return Inspection(self._fallen_from(seen[-1], lower), lower)
        if oracle.problem.has_kinks:
            for lower in follow_kinks(oracle, self.x, widest=5):
                if oracle.value(lower) < value - self.at.slack - oracle.noise(lower):
                    return Inspection(Terrain.SLOPE, lower)
        return self._nothing_lower(seen)

    def _directions(self) -> Iterator[tuple[Point, bool]]:
        """Where a lower point would be, each with whether it may run along a curved valley."""
        model, count = self.model, len(listed(self.x))
        rng = random.Random(0)
        most = (
            _MOST_PROBED
            if self.oracle.problem.has_rows
            else max(2, min(_MOST_PROBED, 400 // self.oracle.objective.cost))
        )
        promise = magnitude(self.downhill) * self.size
        if model:
            step = model.newton(self.size)
            promise = magnitude(step) / self.size
            curvatures = listed(model.curvatures)
            modes = set(range(min(len(curvatures), most)))
            modes.update(_greatest(self.at.misfits, most))
            if model.lowest() < -_WEAK:
                yield times(model.basis, where(model.curvatures < -_WEAK, 1.0, 0.0)), False
                yield model.mode(0), False
            yield step, False
            if count == 1 and largest(step) > 0:
                return
            for index in sorted(modes):
                yield model.mode(index), curvatures[index] < _WEAK < curvatures[-1]
            if sum(curvature < _WEAK for curvature in curvatures) > 1:
                for _ in range(4 * most):
                    mix = each(lambda c: rng.gauss() if c < _WEAK else 0.0, model.curvatures)
                    yield times(model.basis, mix), curvatures[-1] > _WEAK
        elif count > 1:
            for _ in range(4 * most):
                yield self.size * like(self.x, [rng.gauss() for _ in range(count)]), False
        for index in _greatest(listed(promise), most):
            yield axis(self.x, index), False

    def _to_valley_floor(self, x: Point) -> Point:
        assert self.model
        best = self.oracle.sample(x)
        for _ in range(4):
            step = self.model.correction(-self.oracle.downhill(best), _WEAK)
            trial = self.oracle.sample(self.oracle.clip(best.x + step))
            if not trial.value < best.value:
                break
            best = trial
        return best.x

    def _fallen_from(self, trends: set[Trend], lower: Point) -> Terrain:
        """Name a point from which the function falls."""
        model, oracle = self.model, self.oracle
        drop = self.at.here.value - oracle.value(lower)
        # A slope explains a real share of the drop, or has no level point near it.
        explained = abs(float(dot(self.downhill, lower - self.x)))
        far = model and model.lowest() != 0 and largest(model.newton(self.size) / self.size) > 1e-4
        sloping = (explained > 1e-4 * drop or far) and trends != {Trend.FALLS}
        if sloping and floorless_direction(oracle, self.x, lower - self.x) is not None:
            return Terrain.FLOORLESS
        if sloping or model is None:
            return Terrain.SLOPE
        curvatures = listed(model.curvatures)
        if trends == {Trend.FALLS}:
            return Terrain.MAXIMUM if len(curvatures) == 1 or curvatures[-1] < 0 else Terrain.SADDLE
        if Trend.LEVEL in trends:
            return Terrain.PLATEAU
        if Trend.BOUND in trends:
            return Terrain.MAXIMUM if len(curvatures) == 1 else Terrain.SADDLE
        return Terrain.INFLECTION if len(curvatures) == 1 else Terrain.SADDLE

    def _nothing_lower(self, seen: list[set[Trend]]) -> Inspection:
        oracle = self.oracle
        if any(Trend.UNDEFINED in trends for trends in seen):
            return Inspection(Terrain.EDGE if len(oracle.problem.names) == 1 else Terrain.CORNERED)
        if any(Trend.LEVEL in trends for trends in seen):
            # A true floor is exactly level. Anything else only fades, as exp(-x) does.
            one_sided = {Trend.LEVEL, Trend.RISES} in seen and not oracle.problem.has_kinks
            curved = self.model and abs(self.model.lowest()) > _WEAK
            curved = curved and not (oracle.problem.has_kinks or self.at.is_on_bound())
            fading = oracle.objective.underflows(self.x) or self._slopes_along_axis()
            if one_sided or curved or fading:
                return Inspection(Terrain.PLATEAU)
            return self.at.minimum(Terrain.VALLEY)
        if self._has_underflowed():
            return Inspection(Terrain.PLATEAU)
        if oracle.problem.has_rows and self.model and self.model.lowest() <= self.model.resolution:
            return Inspection(Terrain.DEGENERATE)
        if (
            oracle.problem.has_rows
        ):  # its model leaves out a term, so a misfit does not mean flatness
            return self.at.minimum(Terrain.SMOOTH)
        return self.at.minimum(Terrain.KINK if self._has_corner() else Terrain.FLAT)

    def _slopes_along_axis(self) -> bool:
        """Whether a variable keeps a slope, yet the value never changes as it follows it."""
        oracle = self.oracle
        for index, slope in enumerate(listed(self.downhill)[:_MOST_PROBED]):
            way = axis(self.x, index) * math.copysign(1, slope)
            if not slope or not dot(oracle.evaluate(self.x + 1e-9 * self.size * way)[1], way):
                continue
            if follow(oracle, self.x, self.at.here.value, way, self.at.slack)[0] is Trend.LEVEL:
                return True
        return False

    def _has_underflowed(self) -> bool:
        """Whether the value is 0 all around only because a float cannot be so small."""
        around = (self.oracle.value(self.x + side * 1e-3 * self.size) for side in (0, 1, -1))
        return list(around).count(0) > 1 and self.oracle.objective.underflows(self.x)

    def _has_corner(self) -> bool:
        """Whether the gradient jumps: it changes as much over a short way as over a long one."""
        rng = random.Random(0)
        way = each(lambda size: size * rng.uniform(0.5, 1), self.size)
        near, far = (
            self.oracle.evaluate(self.x + step)[1] - self.oracle.evaluate(self.x - step)[1]
            for step in (1e-9 * way, 1e-7 * way)
        )
        return not is_finite(near) or largest(near * self.size) > 0.5 * largest(far * self.size) > 0


def _greatest(scores: list[float], most: int) -> list[int]:
    return sorted(range(len(scores)), key=lambda index: -scores[index])[:most]
