"""What to call a point, once a descent in high precision has shown what lies around it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from gdcli.formula.precise.numbers import ZERO, Precise, is_number, precise
from gdcli.formula.precise.tape import Pin, Vector
from gdcli.formula.switches import Kind, Switch
from gdcli.problem.space import EPSILON
from gdcli.steps.precise.expansion import Expansion
from gdcli.steps.precise.surface import Place, Surface, gap_of, gradient_of, moved, pins_of
from gdcli.verdict.terrain import Terrain

_STATIONARY = precise("1e-8")  # of a variable's size: Newton's step to where the slope is 0
_FIRST_STEP = precise("1e-3")  # of a variable's size; a slope must show over so much
_APPROACH = tuple(map(precise, ("1e-20", "1e-30", "1e-40")))  # of a variable's size
_ROUNDING = 4 * EPSILON
_UNDIMINISHED, _STAGES = 0.9, 8


def shape_around(surface: Surface, start: Place, path: Sequence[Place], slack: float) -> Terrain:
    here = Expansion(surface, start)
    way = _way(start, path[-1])
    steepest = max((-each.rise for each in here.sharp_exits), default=ZERO)
    if surface.reach(here.newton) > _STATIONARY or steepest * _STATIONARY > slack:
        slopes = [abs(slope) * surface.size[index] for index, slope in here.slopes.items()]
        is_visible = max([*slopes, steepest]) * _FIRST_STEP > slack
        return Terrain.SLOPE if is_visible else Terrain.PLATEAU
    if not surface.reach(way):  # doubles missed what the landing on a switch found
        return Terrain.SLOPE
    step = _FIRST_STEP / surface.reach(way)
    behind = surface.place(moved(start.x, way, -step), ())
    if len(start.x) == 1:
        if behind is None or behind.value < start.value:
            return Terrain.MAXIMUM
        return Terrain.INFLECTION if behind.value > start.value else Terrain.PLATEAU
    rest = here.curvature.rest
    is_summit = len(rest) == len(start.x) and all(row.get(i, ZERO) < 0 for i, row in rest.items())
    return Terrain.MAXIMUM if is_summit else Terrain.SADDLE


def corner_at(end: Expansion, near: Sequence[Switch]) -> Terrain | None:
    """For a minimum. A kink at which the slope does not jump, as in max(0,x)^2, is none."""
    kinds, held = {s.kind for s in near if s.kind > Kind.ZERO}, end.place.held
    if not kinds:
        return None
    if kinds == {Kind.EDGE} and any(switch.kind is Kind.EDGE for switch in held):
        return Terrain.EDGE
    return Terrain.KINK if end.sharp_exits or not held else None


def is_attained(end: Expansion, switch: Switch) -> bool:
    """Whether the value on a jump or a hole is as low as beside it."""
    if switch in end.place.held:
        return True
    on_it = end.surface.sweep(end.place.x, {**end.sweep.pins, **pins_of([switch])})
    return is_number(on_it.value) and on_it.value <= end.place.value + end.noise


def sinks_at(surface: Surface, place: Place, switch: Switch, side: int = 0) -> bool:
    """Whether a place with no value is a pole, from the given side or else from its own."""
    slopes = gradient_of(switch, place.sweep).items()
    unit = sum((abs(slope) * surface.size[index] for index, slope in slopes), ZERO)
    side = side or (-1 if gap_of(switch, place.sweep) < 0 else 1)
    pins = (Pin(switch.level, side * unit * share + switch.offset) for share in _APPROACH)
    return _sinks(surface.sweep(place.x, {**place.sweep.pins, switch.node: p}).value for p in pins)


def is_on_pole(surface: Surface, place: Place) -> bool:
    """Whether it is so near to one that doubles cannot tell on which side."""
    radii = [_ROUNDING * abs(value) for value in place.x]
    poles = (s for s in surface.switches if s.kind is Kind.POLE)
    near = (pole for pole in poles if surface.is_within(pole, place.sweep, radii))
    return any(sinks_at(surface, place, pole, side) for pole in near for side in (1, -1))


def falls_into_pole(surface: Surface, path: Sequence[Place]) -> bool:
    """As into one of tan or gamma, which no switch marks."""
    last = path[-_STAGES:]
    steps = [surface.reach(_way(before, after)) for before, after in pairwise(last)]
    closes_in = all(later < _UNDIMINISHED * step for step, later in pairwise(steps))
    return len(last) == _STAGES and closes_in and _sinks(place.value for place in last)


def _sinks(approach: Iterable[Precise]) -> bool:
    """Whether each stage loses as much as the one before, as only on the way to a pole."""
    drops = (before - after for before, after in pairwise(approach))
    return all(later > _UNDIMINISHED * drop > 0 for drop, later in pairwise(drops))


def _way(start: Place, end: Place) -> Vector:
    return {index: value - start.x[index] for index, value in enumerate(end.x)}
