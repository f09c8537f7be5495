"""Newton's method with an active set: it holds a switch that it meets, while that pays."""

from collections.abc import Iterator
from itertools import filterfalse

from gdcli.formula.precise.numbers import ONE, ZERO, Precise, precise
from gdcli.formula.precise.tape import Vector
from gdcli.formula.switches import Kind, Switch
from gdcli.steps.precise.bends import round_the_bend, to_the_zeros
from gdcli.steps.precise.elimination import dot
from gdcli.steps.precise.expansion import Exit, Expansion
from gdcli.steps.precise.surface import (
    Coordinates,
    Place,
    Surface,
    gap_of,
    gradient_of,
    moved,
    pins_of,
)

SETTLED = precise("1e-90")  # of a variable's size: a shorter step changes nothing that is asked
_TOUCHING = precise("1e-9")  # of a variable: so near, a double may have meant the switch itself
# Newton's step goes 1/(p − 1) of the way to a zero of order p. Past those, steps grow quickly.
_MULTIPLES = tuple(map(precise, (2, 3, 5, 7, 20, 100, 1e3, 1e5, 1e8, 1e12, 1e18, 1e26)))
_LONGEST = 1e4  # times the point's own size, so that doubles can follow the way
_HIGHEST_ORDER = 4  # at an edge, the same holds of a power
# They shrink ever faster, since a flat function's step may be far too long.
_SHARES = tuple(precise(0.25**power) for power in (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144))
_NEAREST = 3  # switches on the way that are tried for a stop
_BETTER = 0.6  # of the decrement: Newton's own step gains a half, or a little more
_FIRST_EXIT = precise("1e-3")  # of a variable's size


def landing(surface: Surface, x: Coordinates) -> Place | None:
    """A place for a point, on the switches that it touches if that is no higher."""
    sweep = surface.sweep(x, {})
    radii = [_TOUCHING * size for size in surface.size]
    near = [
        s for s in surface.switches if s.kind < Kind.POLE and surface.is_within(s, sweep, radii)
    ]
    exact = [switch for switch in near if not gap_of(switch, sweep)]
    choices = (near, [s for s in near if s.kind > Kind.ZERO], exact)
    places = (surface.place(x, held) for held in dict.fromkeys(map(tuple, choices)))
    return min(filter(None, places), key=lambda place: place.value, default=None)


def descent(surface: Surface, place: Place) -> Iterator[Expansion]:
    """Ever lower places, from this one on. It ends where no step gains."""
    before = None
    while True:
        yield (here := Expansion(surface, place))
        has_step = surface.reach(here.newton) > SETTLED and here.decrement > here.noise
        # To let go at once of what was just met would make it zigzag.
        has_met = before is not None and len(place.held) > len(before.place.held)
        lower = None if has_step and has_met else _leave(here, only_if_steeper=has_step)
        if lower is None and has_step:
            lower = _step(before, here) or _leave(here, only_if_steeper=False) or _blocked(here)
        if lower is None:
            return
        before, place = here, lower


def _step(before: Expansion | None, here: Expansion) -> Place | None:
    """Newton's, unless an extrapolation does better, as it does into a flat minimum."""
    if before and here.decrement < before.decrement:
        there = (x := to_the_zeros(before, here)) and here.surface.place(x, here.place.held)
        if there and there.value < here.place.value - here.decrement * _BETTER:
            return there
    return _search(here, here.newton, here.place.held)


def _leave(here: Expansion, only_if_steeper: bool) -> Place | None:
    """Let go of the constraint whose multiplier promises most, if that gains."""
    along = here.decrement / here.surface.reach(here.newton) if only_if_steeper else ZERO
    exits = (way for way in here.exits if -way.rise > max(along, here.noise))
    for way in sorted(exits, key=lambda way: way.rise):
        if _is_square(way.switch) and (lower := _without_squares(here)):
            return lower
        held = tuple(switch for switch in here.place.held if switch is not way.switch)
        if lower := _search(here, _way_off(here, way, held), held):
            return lower
    return None


def _way_off(here: Expansion, way: Exit, held: tuple[Switch, ...]) -> Vector:
    """The move that keeps `held`, of which some may depend on the switch that is let go."""
    surface, move = here.surface, way.move
    sweep = surface.sweep(here.place.x, pins_of(held))
    constraints, independent = surface.linearized((*held, way.switch), sweep)
    if len(independent) > len(held):
        move = constraints.solve({len(held): dot(gradient_of(way.switch, sweep), way.move)})
    length = _FIRST_EXIT / (surface.reach(move) or ONE)
    return {index: entry * length for index, entry in move.items()}


def _is_square(switch: Switch) -> bool:
    return switch.kind is Kind.ZERO and switch.order == 2


def _without_squares(here: Expansion) -> Place | None:
    """Squares that cannot all be 0 are let go together, since Newton's method is at home there."""
    place = here.surface.place(here.place.x, filterfalse(_is_square, here.place.held))
    return place and _search(free := Expansion(here.surface, place), free.newton, place.held)


def _blocked(here: Expansion) -> Place | None:
    """The same point, holding a switch that it lies on and that Newton's step would cross."""
    surface, (x, held, _) = here.surface, here.place
    for at, switch in _crossings(here, here.newton)[:1]:
        there = at <= SETTLED and surface.place(x, (*held, switch))
        if (
            there
            and len(there.held) > len(held)
            and not there.value > here.place.value + here.noise
        ):
            return there
    return None


def _search(here: Expansion, move: Vector, held: tuple[Switch, ...]) -> Place | None:
    """The lowest place found along a move, with or without the switches on the way."""
    surface, start = here.surface, here.place
    best, length = None, ONE

    def improves(x: Coordinates | None, switches: tuple[Switch, ...]) -> bool:
        nonlocal best
        there = x and surface.place(x, switches)
        if not there or not there.value < (best or start).value - here.noise:
            return False
        best = there
        return True

    def is_lower(times: Precise, more: tuple[Switch, ...] = ()) -> bool:
        is_long = not more and times >= _SHARES[0]
        if is_long and improves(round_the_bend(here, held, move, times), held):
            return True
        return improves(moved(start.x, move, times), held + more)

    crossings = _crossings(here, move)
    farthest = _LONGEST * (ONE + surface.reach(dict(enumerate(start.x))))
    if is_lower(ONE):
        for times in _MULTIPLES:
            length = times
            if times * surface.reach(move) > farthest or not is_lower(times):
                break
    hard = [(at, switch) for at, switch in crossings if switch.kind > Kind.ZERO]
    for at, switch in hard[:1]:
        if at <= length * min(switch.order, _HIGHEST_ORDER):
            is_lower(at, (switch,))
    zeros = tuple(s for at, s in crossings if s.kind is Kind.ZERO and at <= length * s.order)
    if zeros and not is_lower(ONE, zeros) and len(zeros) > 1:
        is_lower(ONE, zeros[:1])
    for at, switch in crossings[:_NEAREST]:
        if not best and switch.kind is Kind.ZERO and at < 1:  # as in sqrt(x^2), it may be a kink
            is_lower(at, (switch,))
    length = min(ONE, hard[0][0]) if hard else ONE
    for share in _SHARES:
        if best:
            break
        is_lower(length * share)
    return best


def _crossings(here: Expansion, move: Vector) -> list[tuple[Precise, Switch]]:
    """After how many moves each other switch is met, to first order, with the nearest first."""
    found = []
    for switch in here.surface.switches:
        if switch.kind < Kind.POLE and switch.node not in here.sweep.pins:
            rate = dot(gradient_of(switch, here.sweep), move)
            if rate and (at := -gap_of(switch, here.sweep) / rate) >= 0:
                found.append((at, switch))
    return sorted(found, key=lambda crossing: crossing[0])
