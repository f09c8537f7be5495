"""What a point is, in high precision: descend from it, and then weigh the evidence at the end."""

import math
import random

from gdcli.formula.compiled import Formula
from gdcli.formula.precise.numbers import ZERO, precise
from gdcli.formula.switches import Kind, Switch
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import EPSILON, HUGE, Point, each, is_finite, like, listed, magnitude
from gdcli.steps.precise.descent import descent, landing
from gdcli.steps.precise.expansion import Expansion
from gdcli.steps.precise.surface import Coordinates, Limits, OutOfEffort, Place, Surface, moved
from gdcli.verdict.conditions import doubtful_variables, is_on_floor, nearby
from gdcli.verdict.enclosure import enclose
from gdcli.verdict.rays import level_then_lower
from gdcli.verdict.shapes import (
    corner_at,
    falls_into_pole,
    is_attained,
    is_on_pole,
    shape_around,
    sinks_at,
)
from gdcli.verdict.terrain import Inspection, Terrain
from gdcli.verdict.tolerance import fine_scale, is_at, slack

_STEPS, _ROUNDS = 40, 3  # of one descent, and of descents from a lower face
_NEAR = 1e-3  # of a variable's size: so far off, a minimum that doubles cannot tell is still here
# The box of evidence, as a share of each coordinate. One that is 0 takes the variable's size.
_RADIUS, _RADIUS_AT_ZERO, _ZERO = map(precise, ("1e-10", "1e-14", "1e-20"))
_UNSETTLED = 100  # times the last step: the box must hold where an unfinished descent would end
_ALONG = precise("1e-6")  # of a variable's size
_FAR, _ENDLESS = 1e6, 1e30  # times the variables' sizes
_ROUNDINGS = 24  # tries to find a double on the right side of an edge


def examine(oracle: Oracle, formula: Formula, x: Point, limits: Limits | None = None) -> Inspection:
    """`formula` is the objective, at least near x."""
    box, ends = oracle.box, [math.inf] * len(formula.variables)
    lower, upper = map(listed, box) if box else ([-end for end in ends], ends)
    size = listed(each(max, magnitude(x), fine_scale(oracle)))
    surface = Surface(formula, lower, upper, [*map(precise, size)], limits or {})
    start = landing(surface, surface.clip([*map(precise, listed(x))]))
    if start is None:
        return Inspection(Terrain.CORNERED)
    if is_on_pole(surface, start):
        return Inspection(Terrain.POLE)
    examination = _Examination(oracle, surface, x, start)
    try:
        inspection = examination.inspection()
    except OutOfEffort:
        inspection = examination.short_of_it()
    oracle.besides.cost += surface.effort.spent
    # A double may stand for either side of a jump.
    exact = min(examination.height, start.value, key=lambda v: abs(v - examination.value))
    return inspection._replace(exact=float(exact))


class _Examination:
    def __init__(self, oracle: Oracle, surface: Surface, x: Point, start: Place) -> None:
        self.oracle, self.surface, self.x, self.start = oracle, surface, x, start
        self.value, self.slack = oracle.value(x), slack(oracle, oracle.sample(x))
        self.path, self.has_settled = [start], False
        exact = surface.sweep([*map(precise, listed(x))], {}).value
        self.height = exact if exact > start.value else start.value  # before the landing

    def inspection(self) -> Inspection:
        for _ in range(_ROUNDS):
            end = self._descend()
            if not self._has_arrived():
                break
            if falls_into_pole(self.surface, self.path):
                return Inspection(Terrain.POLE)
            radii = self._radii(end)
            near = nearby(end, radii)
            if gap := self._gap_at(end, near):
                return Inspection(gap)
            if not self.has_settled:
                continue  # an asymptote or a creeping descent never does
            corner = corner_at(end, near)
            doubtful = doubtful_variables(end, radii)
            level = None
            if doubtful and not is_on_floor(end, radii):
                lower, level, doubt = enclose(end, doubtful, radii)
                if lower:
                    self.path.append(self.surface.place(lower.x, self._own(lower)) or lower)
                    continue
                if doubt:
                    return Inspection(doubt)
            level = level or self._as_low(end)
            plain = Terrain.FLAT if doubtful else Terrain.SMOOTH
            return self._valley(level) if level else self._minimum(corner or plain)
        return self.short_of_it()

    def short_of_it(self) -> Inspection:
        self.surface.effort.renew()
        if self._has_arrived():
            end = Expansion(self.surface, self.path[-1])
            gap = self._gap_at(end, nearby(end, self._radii(end)))
            return Inspection(gap or Terrain.UNCONFIRMED)
        lower = self._best_double()
        drop = self.value - self.oracle.value(lower)
        shape = shape_around(self.surface, self.start, self.path, self.slack)
        if shape is Terrain.SLOPE and self._has_no_floor():
            return Inspection(Terrain.FLOORLESS, self._farthest_double())
        if not drop > self.slack:
            is_worth_a_move = drop > 0 or self._distance(self.path[-1]) < 1
            return Inspection(Terrain.PLATEAU, lower if is_worth_a_move else None)
        return Inspection(shape, lower)

    def _descend(self) -> Expansion:
        self.has_settled = False
        for count, end in enumerate(descent(self.surface, self.path[-1]), start=1):
            self.path.append(end.place)
            is_in_range = max(map(abs, (*end.place.x, end.place.value))) < HUGE
            if count == _STEPS or self._distance(end.place) > _ENDLESS or not is_in_range:
                return end
        self.has_settled = True
        return end

    def _gap_at(self, end: Expansion, near: list[Switch]) -> Terrain | None:
        """A pole, or a jump or a hole whose lowest value is only approached."""
        gaps = [s for s in near if s.kind >= Kind.JUMP and not is_attained(end, s)]
        if any(sinks_at(self.surface, end.place, switch) for switch in gaps):
            return Terrain.POLE
        return Terrain.LIMIT if gaps else None

    def _own(self, place: Place) -> list[Switch]:
        """The constraints of a place on a face, less those that only the box has."""
        return [switch for switch in place.held if switch in self.surface.switches]

    def _has_arrived(self) -> bool:
        """Whether x is as good as the end of the descent, as far as doubles can tell."""
        end = self.path[-1]
        if is_at(self.oracle, self.x, self._rounded(end)):
            return True
        if self._distance(end) > _NEAR:
            return False
        # Just off a cusp the slack is far more than on it, where the rest of the way would show.
        best = self.oracle.sample(self._best_double())
        is_near = self.start.value - end.value <= min(self.slack, slack(self.oracle, best))
        return is_near and not best.value < self.value - self.slack

    def _has_no_floor(self) -> bool:
        """Whether the last decades of the way lost as much as the first, unlike an asymptote."""
        far = [(math.log(d), p.value) for p in self.path if (d := self._distance(p)) > _FAR]
        if self.path[-1].value < -HUGE:
            return self._distance(self.path[-1]) > 1
        if len(far) < 2 or not far[-1][0] > far[0][0] + math.log(_FAR):
            return False
        (first, above), (last, below) = far[0], far[-1]
        return (above - below) / (last - first) * 4 > (self.start.value - above) / first

    def _radii(self, end: Expansion) -> Coordinates:
        radii = []
        for index, (value, size) in enumerate(zip(end.place.x, self.surface.size, strict=True)):
            radius = _RADIUS * abs(value) if abs(value) > _ZERO * size else _RADIUS_AT_ZERO * size
            unsettled = _UNSETTLED * abs(end.newton.get(index, ZERO))
            radii.append(min(max(radius, unsettled), _NEAR * size))
        return radii

    def _as_low(self, end: Expansion) -> Place | None:
        """Another point on the floor, if the constraints leave room for one."""
        curvature = end.curvature
        for index in curvature.rest:
            free = dict.fromkeys(curvature.rest, ZERO) | {index: self.surface.size[index]}
            move = end.along(curvature.complete({}, free))
            for side in (_ALONG, -_ALONG):
                there = self.surface.place(moved(end.place.x, move, side), end.place.held)
                if there and there.value <= end.place.value + end.noise:
                    return there
        return None

    def _valley(self, level: Place) -> Inspection:
        """A level stretch that ends in a fall is a shelf, though it is a minimum by the letter."""
        ends = zip(level.x, self.path[-1].x, strict=True)
        way = like(self.x, [float(there - here) for there, here in ends])
        lower = None if self.surface.limits else level_then_lower(self.oracle, self.x, way)
        if lower is not None:
            return Inspection(Terrain.PLATEAU, lower)
        return self._minimum(Terrain.VALLEY)

    def _minimum(self, terrain: Terrain) -> Inspection:
        return Inspection(terrain, self._best_double())

    def _distance(self, place: Place) -> float:
        ends = zip(place.x, self.start.x, listed(self.oracle.size(self.x)), strict=True)
        return float(max(abs(end - start) / size for end, start, size in ends))

    def _farthest_double(self) -> Point:
        return next(x for x in map(self._rounded, reversed(self.path)) if is_finite(x))

    def _rounded(self, place: Place) -> Point:
        return self.oracle.clip(like(self.x, [*map(float, place.x)]))

    def _best_double(self) -> Point:
        """The latest place in sight that doubles can hold, and find no higher."""
        rng, least = random.Random(0), EPSILON * fine_scale(self.oracle)
        for place in reversed([place for place in self.path if self._distance(place) < _FAR]):
            point = nearest = self._rounded(place)
            # Much lower than it truly is, a double is rounding noise.
            most = 2 * (float(self.height - place.value) + self.slack)
            for attempt in range(_ROUNDINGS if place.held else 1):
                drop = self.value - self.oracle.value(point)
                if -self.slack <= drop <= most and drop < math.inf and self._has_slope(point):
                    return point
                reach = EPSILON * (magnitude(nearest) * 1.5**attempt + least * 6.0**attempt)
                point = self.oracle.clip(nearest + each(lambda r: rng.uniform(-r, r), reach))
        return self.x

    def _has_slope(self, point: Point) -> bool:
        """The solver for constraints needs one, even on the edge of the domain."""
        return not self.surface.limits or self.oracle.is_valid(self.oracle.sample(point))
