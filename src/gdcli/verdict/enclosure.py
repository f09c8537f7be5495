"""Evidence for a minimum at which derivatives decide nothing: it is higher all around.

The variables in doubt span a tiny box. On each of its faces the function is minimized in all the
other variables, which follows any valley or kink that passes through. If no face is lower than
the centre, a minimum lies inside.
"""

import random
from collections.abc import Collection
from itertools import islice, product
from typing import NamedTuple

from gdcli.formula.precise.numbers import ZERO, Precise, is_number, precise
from gdcli.formula.switches import Kind
from gdcli.steps.precise.descent import descent
from gdcli.steps.precise.elimination import CANCELLED
from gdcli.steps.precise.expansion import Expansion
from gdcli.steps.precise.surface import Coordinates, Place, gap_of
from gdcli.verdict.conditions import nearby
from gdcli.verdict.terrain import Terrain

_FACE_STEPS, _FACE_STARTS = 40, 4
_PLAINLY = precise("1e6")  # times what is still to be gained, or what is lost in rounding
_FAR_FROM_DONE = 4  # times Newton's decrement bounds what is left, even on a flat power
_WIDER = tuple(map(precise, ("1e-6", "1e-3", "0.1")))  # of each variable's size


class Enclosure(NamedTuple):
    lower: Place | None = None
    level: Place | None = None  # as low as the centre
    doubt: Terrain | None = None  # why the faces settle nothing


def enclose(centre: Expansion, doubtful: Collection[int], radii: Coordinates) -> Enclosure:
    level, tolerance, rounding = None, ZERO, centre.noise
    doubtful = _spanning(centre, doubtful)
    for index, side in product(sorted(doubtful), (1, -1)):
        if (face := _lowest_on_face(centre, doubtful, radii, index, side)) is None:
            if any(switch.kind >= Kind.EDGE for switch in nearby(centre, radii)):
                continue
            return Enclosure(doubt=Terrain.UNCONFIRMED)  # it overflows there, with no edge near
        error, rise = _error(face) + _error(centre), face.place.value - centre.place.value
        if rise < -(face.noise + centre.noise):
            return Enclosure(lower=_widened(centre, doubtful, index, side, face.place))
        if error < rise < _left_to_gain(face, radii):
            return Enclosure(doubt=Terrain.UNCONFIRMED)
        if not rise > error:
            level, tolerance, rounding = face.place, max(tolerance, error), rounding + face.noise
    if level is None or _shows_every_term(centre, radii, tolerance):
        return Enclosure(level=level)
    is_unfinished = tolerance > _PLAINLY * rounding
    return Enclosure(doubt=Terrain.UNCONFIRMED if is_unfinished else Terrain.PLATEAU)


def _spanning(centre: Expansion, doubtful: Collection[int]) -> set[int]:
    """The box's variables. One that an equality determines gives way to those it follows from."""
    equalities, _ = centre.surface.linearized(centre.surface.equalities.values(), centre.sweep)
    tangents = equalities.tangents()
    return {free for index in doubtful for free in tangents[index]}


def _left_to_gain(face: Expansion, radii: Coordinates) -> Precise:
    """Generously, by a descent that was creeping, or that could not take a way down."""
    width = face.surface.reach(dict(enumerate(radii)))
    touching = nearby(face, [CANCELLED * size for size in face.surface.size])
    is_cornered = any(s.node not in face.sweep.pins and s.kind > Kind.ZERO for s in touching)
    ways = [] if is_cornered else face.exits  # a switch that it cannot hold may bar them
    return max([_PLAINLY * face.decrement, *(-way.rise * width for way in ways)])


def _error(end: Expansion) -> Precise:
    return end.noise + _FAR_FROM_DONE * end.decrement


def _lowest_on_face(
    centre: Expansion, doubtful: Collection[int], radii: Coordinates, index: int, side: int
) -> Expansion | None:
    """None if the face is outside the bounds or the domain."""
    surface, x = centre.surface, centre.place.x
    at = min(max(x[index] + side * radii[index], surface.lower[index]), surface.upper[index])
    if not abs(at - x[index]) * _PLAINLY > radii[index]:
        return None
    ranges = {other: (x[other] - radii[other], x[other] + radii[other]) for other in doubtful}
    face = surface.narrowed(ranges | {index: (at, at)})
    fixed = [s for s in face.switches if face.is_fixed(s) and face.is_bound(s)]
    rng = random.Random(index)
    for held in (centre.firmly_held(), *[[]] * _FACE_STARTS):
        shares = [rng.uniform(-1, 1) if other in doubtful else 0 for other in range(len(x))]
        if start := face.entered(face.clip(_shifted(x, radii, shares)), [*held, *fixed]):
            break
    else:
        return None
    touched = (s for s in face.switches if s.kind < Kind.JUMP and not gap_of(s, start.sweep))
    start = face.place(start.x, (*start.held, *touched)) or start
    for end in islice(descent(face, start), _FACE_STEPS):
        rise = end.place.value - centre.place.value
        if rise < -_error(centre) - _error(end) or _stays_above(end, rise):
            break
    return end


def _stays_above(end: Expansion, rise: Precise) -> bool:
    """Whether a descent has come so near a strict minimum that it cannot lose `rise` any more."""
    is_near = _PLAINLY * _error(end) < rise and not end.curvature.rest
    return is_near and all(way.rise > 0 for way in end.exits)


def _widened(
    centre: Expansion, doubtful: Collection[int], index: int, side: int, lowest: Place
) -> Place:
    """The same face of ever larger boxes, since a descent only creeps along a curved valley."""
    for share in _WIDER:
        radii = [share * size for size in centre.surface.size]
        face = _lowest_on_face(centre, doubtful, radii, index, side)
        if face is None or not face.place.value < lowest.value:
            break
        lowest = face.place
    return lowest


def _shows_every_term(centre: Expansion, radii: Coordinates, tolerance: Precise) -> bool:
    """Whether a level face means that nothing changes, and not just that it is too small to see."""
    surface, rng = centre.surface, random.Random(0)
    for _ in range(_FACE_STARTS):
        shares = [rng.choice((-1, 1)) * rng.uniform(0.5, 1) for _ in radii]
        sweep = surface.sweep(surface.clip(_shifted(centre.place.x, radii, shares)), {})
        if is_number(sweep.value):
            break
    else:
        sweep = centre.sweep
    return not any(0 < effect <= _PLAINLY * tolerance for effect in sweep.effects(radii))


def _shifted(x: Coordinates, radii: Coordinates, shares: list[float]) -> list[Precise]:
    return [v + share * radius for v, share, radius in zip(x, shares, radii, strict=True)]
