"""Looks around a point for a lower one, where its derivatives cannot decide."""

import math
import random
from collections.abc import Iterator

from gdcli.core.finding import Finding, Kind
from gdcli.core.newton import follow_kinks
from gdcli.core.rays import Course, floorless_direction, follow
from gdcli.core.site import Site
from gdcli.problem.space import Point, axis, dot, each, is_finite, largest, like, listed

_WEAK = 1e-7  # a scaled curvature below this may be a valley's floor
_PROBING = 3_000_000  # the most to spend on probing a fit, in the units of an objective's cost
_MOST_PROBED = 8  # directions of each sort


class Probe:
    def __init__(self, site: Site) -> None:
        self.site, self.objective, self.model = site, site.objective, site.model
        self.x, self.size, self.downhill = site.x, site.size, site.downhill

    def finding(self) -> Finding:
        objective, value = self.objective, self.site.here.value
        seen: list[set[Course]] = []
        lower = None
        allowed = objective.evaluations + _PROBING // objective.cost
        for direction, in_valley in self._directions():
            if objective.has_data and objective.evaluations > allowed:
                return Finding(Kind.UNCLEAR)
            if not 0 < largest(direction / self.size) < math.inf:
                continue
            correct = self._to_valley_floor if in_valley else None
            ends = [
                follow(objective, self.x, value, side * direction, self.site.slack, correct)
                for side in (1, -1)
            ]
            seen.append({course for course, _ in ends})
            if Course.FALLS in seen[-1]:
                lower = min((end for _, end in ends), key=objective.value)
                return Finding(self._fallen_from(seen[-1], lower), lower)
        if objective.has_kinks:
            for lower in follow_kinks(objective, self.x, widest=5):
                if objective.value(lower) < value - self.site.slack - objective.noise(lower):
                    return Finding(Kind.SLOPE, lower)
        return self._nothing_lower(seen)

    def _directions(self) -> Iterator[tuple[Point, bool]]:
        """Where a lower point would be, each with whether it may run along a curved valley."""
        model, count = self.model, len(listed(self.x))
        rng = random.Random(0)
        most = (
            _MOST_PROBED
            if self.objective.has_data
            else max(2, min(_MOST_PROBED, 400 // self.objective.cost))
        )
        urge = abs(self.downhill) * self.size
        if model:
            step = model.newton(self.size)
            urge = abs(step) / self.size
            curvatures = listed(model.curvatures)
            modes = set(range(min(len(curvatures), most)))
            modes.update(_greatest(self.site.misfits, most))
            if model.lowest() < -_WEAK:
                yield dot(model.basis, 1.0 * (model.curvatures < -_WEAK)), False
                yield model.mode(0), False
            yield step, False
            if count == 1 and largest(step) > 0:
                return
            for index in sorted(modes):
                yield model.mode(index), curvatures[index] < _WEAK < curvatures[-1]
            if sum(curvature < _WEAK for curvature in curvatures) > 1:
                for _ in range(4 * most):
                    mix = each(lambda c: rng.gauss() if c < _WEAK else 0.0, model.curvatures)
                    yield dot(model.basis, mix), curvatures[-1] > _WEAK
        elif count > 1:
            for _ in range(4 * most):
                yield self.size * like(self.x, [rng.gauss() for _ in range(count)]), False
        for index in _greatest(listed(urge), most):
            yield axis(self.x, index), False

    def _to_valley_floor(self, x: Point) -> Point:
        assert self.model
        best = self.objective.sample(x)
        for _ in range(4):
            step = self.model.correction(-self.objective.downhill(best), _WEAK)
            trial = self.objective.sample(self.objective.clip(best.x + step))
            if not trial.value < best.value:
                break
            best = trial
        return best.x

    def _fallen_from(self, courses: set[Course], lower: Point) -> Kind:
        """Name a point from which the function falls."""
        model, objective = self.model, self.objective
        drop = self.site.here.value - objective.value(lower)
        # A slope explains a real share of the drop, or has no level point near it.
        explained = abs(float(dot(self.downhill, lower - self.x)))
        far = model and model.lowest() != 0 and largest(model.newton(self.size) / self.size) > 1e-4
        sloping = (explained > 1e-4 * drop or far) and courses != {Course.FALLS}
        if sloping and floorless_direction(objective, self.x, lower - self.x) is not None:
            return Kind.FLOORLESS
        if sloping or model is None:
            return Kind.SLOPE
        curvatures = listed(model.curvatures)
        if courses == {Course.FALLS}:
            return Kind.MAXIMUM if len(curvatures) == 1 or curvatures[-1] < 0 else Kind.SADDLE
        if Course.LEVEL in courses:
            return Kind.PLATEAU
        if Course.BOUND in courses:
            return Kind.MAXIMUM if len(curvatures) == 1 else Kind.SADDLE
        return Kind.INFLECTION if len(curvatures) == 1 else Kind.SADDLE

    def _nothing_lower(self, seen: list[set[Course]]) -> Finding:
        objective = self.objective
        if any(Course.UNDEFINED in courses for courses in seen):
            return Finding(Kind.EDGE if len(objective.names) == 1 else Kind.CORNERED)
        if any(Course.LEVEL in courses for courses in seen):
            # A true floor is exactly level. Anything else only fades, as exp(-x) does.
            one_sided = {Course.LEVEL, Course.RISES} in seen and not objective.has_kinks
            curved = self.model and abs(self.model.lowest()) > _WEAK
            curved = curved and not (objective.has_kinks or self.site.is_on_bound())
            fading = objective.underflows(self.x) or self._slopes_along_axis()
            if one_sided or curved or fading:
                return Finding(Kind.PLATEAU)
            return self.site.minimum(Kind.VALLEY)
        if self._has_underflowed():
            return Finding(Kind.PLATEAU)
        if objective.has_data and self.model and self.model.lowest() <= self.model.resolution:
            return Finding(Kind.UNCLEAR)
        if objective.has_data:  # its model leaves out a term, so a misfit does not mean flatness
            return self.site.minimum(Kind.SMOOTH)
        return self.site.minimum(Kind.KINK if self._has_corner() else Kind.FLAT)

    def _slopes_along_axis(self) -> bool:
        """Whether a variable keeps a slope, yet the value never changes as it follows it."""
        objective = self.objective
        for index, slope in enumerate(listed(self.downhill)[:_MOST_PROBED]):
            way = axis(self.x, index) * math.copysign(1, slope)
            if not slope or not dot(objective.evaluate(self.x + 1e-9 * self.size * way)[1], way):
                continue
            if (
                follow(objective, self.x, self.site.here.value, way, self.site.slack)[0]
                is Course.LEVEL
            ):
                return True
        return False

    def _has_underflowed(self) -> bool:
        """Whether the value is 0 all around only because a float cannot be so small."""
        around = (self.objective.value(self.x + side * 1e-3 * self.size) for side in (0, 1, -1))
        return list(around).count(0) > 1 and self.objective.underflows(self.x)

    def _has_corner(self) -> bool:
        """Whether the gradient jumps: it changes as much over a short way as over a long one."""
        rng = random.Random(0)
        way = each(lambda size: size * rng.uniform(0.5, 1), self.size)
        near, far = (
            self.objective.evaluate(self.x + step)[1] - self.objective.evaluate(self.x - step)[1]
            for step in (1e-9 * way, 1e-7 * way)
        )
        return not is_finite(near) or largest(near * self.size) > 0.5 * largest(far * self.size) > 0


def _greatest(scores: list[float], most: int) -> list[int]:
    return sorted(range(len(scores)), key=lambda index: -scores[index])[:most]
