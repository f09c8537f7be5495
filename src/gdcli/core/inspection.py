"""Is this point a minimum? If not, what is it, and where is a lower one?

Where the exact derivatives give a bowl that the function really follows, they decide. Anywhere
else (flat spots, kinks, saddles, edges) the surroundings are probed.
"""

import math
import random
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from weakref import WeakKeyDictionary

from gdcli.core.newton import follow_kinks, vanished
from gdcli.core.objective import Objective
from gdcli.core.quadratic import Quadratic
from gdcli.core.rays import Course, floorless_direction, follow, is_pole, nears_pole
from gdcli.core.space import EPSILON, Point, axis, dot, each, is_finite, largest, like, listed

TOLERANCE = 1e-11  # a point this near a minimum, relative to each coordinate, is at it
_WEAK = 1e-7  # a scaled curvature below this may be a valley's floor
_PROBING = 3_000_000  # the most to spend on probing a fit, in the units of an objective's cost
_MOST_PROBED = 8  # directions of each sort


class Kind(Enum):
    SMOOTH = auto()
    FLAT = auto()
    VALLEY = auto()
    KINK = auto()
    BOUND = auto()
    EDGE = auto()
    SLOPE = auto()
    MAXIMUM = auto()
    SADDLE = auto()
    INFLECTION = auto()
    PLATEAU = auto()
    POLE = auto()
    FLOORLESS = auto()
    UNCLEAR = auto()  # degenerate, and too costly to probe in every direction
    CORNERED = auto()  # against the edge of the domain, along which probes cannot see


class Finding(NamedTuple):
    kind: Kind
    lower: Point | None = None

    @property
    def is_minimum(self) -> bool:
        return self.kind in (Kind.SMOOTH, Kind.FLAT, Kind.VALLEY, Kind.KINK, Kind.BOUND, Kind.EDGE)


_LATEST: WeakKeyDictionary[Objective, tuple[list[float], Finding]] = WeakKeyDictionary()


def inspect(objective: Objective, x: Point) -> Finding:
    """Judge x. Coordinates that have vanished at the problem's own scale may count as 0."""
    # The method, the guard and the verdict all ask about the last point.
    key, spent = [*listed(x), *listed(objective.scale)], objective.evaluations
    if _LATEST.get(objective, (None,))[0] != key:
        _LATEST[objective] = key, _inspect(objective, x)
        objective.evaluations = spent  # checking a result is not part of a method's cost
    return _LATEST[objective][1]


def _inspect(objective: Objective, x: Point) -> Finding:
    zeroed = vanished(objective, x, 8 * EPSILON)
    if largest(zeroed - x) > 0:
        if nears_pole(objective, x, zeroed):
            return Finding(Kind.POLE)
        if -math.inf < objective.value(zeroed) <= objective.value(x) + objective.noise(x):
            finding = _Site(objective, zeroed).judge()
            if finding.kind is not Kind.SLOPE:
                return finding
    return _Site(objective, x).judge()


class _Site:
    def __init__(self, objective: Objective, x: Point) -> None:
        self.objective, self.x = objective, x
        self.here = here = objective.sample(x)
        self.size = objective.size(x)
        self.held = objective.held(here)
        if any(listed(self.held * 1.0)):  # a slope that turns just inside the bound holds nothing
            inward = each(lambda g, held: math.copysign(held, g), here.gradient, self.held * 1.0)
            inside = objective.sample(objective.clip(x + 1e-9 * self.size * inward))
            self.held = self.held & (inside.gradient * inward > 0)
        self.model = objective.quadratic(here, self.held)
        self.downhill = each(lambda g: g if math.isfinite(g) else 0.0, objective.downhill(here))
        self.noise = objective.noise(x)
        self.slack = self.noise + TOLERANCE * float(dot(abs(self.downhill), abs(x)))
        self.misfits: list[float] = []

    def judge(self) -> Finding:
        model = self.model
        if model and model.lowest() > model.resolution and self._is_trusted(model):
            step = model.newton(self.size)
            gap = float(dot(model.slopes, model.slopes / model.curvatures)) / 2
            if gap > self.slack or largest(step / self.size) > 1e-6:
                lower = self.objective.clip(self.x + step)
                if not self.objective.has_kinks or self.objective.value(lower) < self.here.value:
                    return Finding(Kind.SLOPE, lower)
            elif not self.objective.has_kinks or not any(listed(self.held * 1.0)):
                return self._minimum(Kind.VALLEY if model.valley else Kind.SMOOTH)
        if is_pole(self.objective, self.x, -self.downhill):
            return Finding(Kind.POLE)
        return self._probe()

    def _is_trusted(self, model: Quadratic) -> bool:
        witnesses = dict.fromkeys([self.objective.sketch(), self.objective])
        return model.exact or any(self._follows(witness, model) for witness in witnesses)

    def _follows(self, objective: Objective, model: Quadratic) -> bool:
        """Whether the gradient is as the model says, well past its minimum and past rounding."""
        units = model.curvatures**-0.5
        blur = each(abs, dot(abs(self.x) * EPSILON, self._stiffness(model)))
        least = 30 * (math.sqrt(self.noise) + largest(blur))
        reach = each(lambda s: -math.copysign(max(4 * abs(s), least), s), model.slopes * units)
        here = self.here if objective is self.objective else objective.sample(self.x)
        for side in (1, -1) if objective.has_kinks else (1,):
            there = objective.sample(self.x + dot(model.basis, side * reach * units))
            change = each(
                lambda g, held: 0.0 if held else g, there.gradient - here.gradient, self.held
            )
            misfits = abs(dot(change, model.basis) * units / (side * reach) - 1)
            self.misfits = [m if m < math.inf else math.inf for m in listed(misfits)]
            if max(self.misfits, default=0) > 0.25 and largest(model.basis) > 0:
                return False
        return True

    def _stiffness(self, model: Quadratic) -> Point:
        """Roughly, the root of the curvature along each axis."""
        if isinstance(model.basis, float):
            return 1 / model.basis if model.basis else 0.0
        lengths = (model.basis**2).sum(axis=1) ** 0.5
        return each(lambda size: 1 / size if size else 0.0, lengths)

    def _probe(self) -> Finding:
        objective, value = self.objective, self.here.value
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
                follow(objective, self.x, value, side * direction, self.slack, correct)
                for side in (1, -1)
            ]
            seen.append({course for course, _ in ends})
            if Course.FALLS in seen[-1]:
                lower = min((end for _, end in ends), key=objective.value)
                return Finding(self._fallen_from(seen[-1], lower), lower)
        if objective.has_kinks:
            for lower in follow_kinks(objective, self.x, widest=5):
                if objective.value(lower) < value - self.slack - objective.noise(lower):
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
            modes.update(_greatest(self.misfits, most))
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
        drop = self.here.value - objective.value(lower)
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
            curved = curved and not (objective.has_kinks or self._is_on_bound())
            fading = objective.underflows(self.x) or self._slopes_along_axis()
            if one_sided or curved or fading:
                return Finding(Kind.PLATEAU)
            return self._minimum(Kind.VALLEY)
        if self._has_underflowed():
            return Finding(Kind.PLATEAU)
        if objective.has_data:  # its model leaves out a term, so a misfit does not mean flatness
            return self._minimum(Kind.SMOOTH)
        return self._minimum(Kind.KINK if self._has_corner() else Kind.FLAT)

    def _slopes_along_axis(self) -> bool:
        """Whether a variable keeps a slope, yet the value never changes as it follows it."""
        objective = self.objective
        for index, slope in enumerate(listed(self.downhill)[:_MOST_PROBED]):
            way = axis(self.x, index) * math.copysign(1, slope)
            if not slope or not dot(objective.evaluate(self.x + 1e-9 * self.size * way)[1], way):
                continue
            if follow(objective, self.x, self.here.value, way, self.slack)[0] is Course.LEVEL:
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

    def _is_on_bound(self) -> bool:
        box = self.objective.box
        return bool(box and largest(((self.x <= box.lower) | (self.x >= box.upper)) * 1.0))

    def _minimum(self, kind: Kind) -> Finding:
        return Finding(Kind.BOUND if self._is_on_bound() else kind)


def _greatest(scores: list[float], most: int) -> list[int]:
    return sorted(range(len(scores)), key=lambda index: -scores[index])[:most]
