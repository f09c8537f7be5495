"""The sufficient conditions for a minimum on kinks and edges, and what is left in doubt."""

from collections.abc import Collection

from gdcli.formula.precise.numbers import ZERO, Precise, precise
from gdcli.formula.precise.tape import Pin
from gdcli.formula.switches import Kind, Switch, is_never_negative
from gdcli.steps.precise.expansion import JUST_OFF, Expansion
from gdcli.steps.precise.surface import Coordinates, Place, moved, pins_of

_PAST = 4  # Newton steps: if the derivatives still hold there, it converges (Kantorovich)
_STABLE = 2  # the factor within which they must hold
_LEAST_MOVE = precise("1e-80")  # of a variable's size, which stirs up what is only rounding


def doubtful_variables(here: Expansion, radii: Coordinates) -> set[int]:
    """Those in which the place is not shown to be a strict minimum, given the others."""
    return _Conditions(here, radii, cuts=()).doubts()


def is_on_floor(here: Expansion, radii: Coordinates) -> bool:
    """Whether it is a minimum even without some terms that are 0 here, and never less."""
    graph, sweep = here.surface.formula.graph, here.sweep
    pulled = {s.node for s, weight in zip(here.place.held, here.multipliers, strict=True) if weight}
    cuts = [
        step.node
        for step in sweep.tape.steps
        if not sweep.values[step.node]
        and is_never_negative(graph, step.node)
        and pulled.isdisjoint(step.arguments)
    ]
    if not cuts:
        return False
    conditions = _Conditions(here, radii, cuts)
    weights = (conditions.here.adjoints.get(cut, ZERO) for cut in cuts if cut in conditions.nodes)
    return all(weight > 0 for weight in weights) and not conditions.doubts()


def nearby(here: Expansion, radii: Coordinates) -> list[Switch]:
    return [s for s in here.surface.switches if here.surface.is_within(s, here.sweep, radii)]


class _Conditions:
    """The zero of an even power is no constraint here, since the function is smooth across it."""

    def __init__(self, end: Expansion, radii: Coordinates, cuts: Collection[int]) -> None:
        self.surface, self.cuts = end.surface, set(cuts)
        self.graph = self.surface.formula.graph
        roots = self.surface.tape.root, *(limit.node for limit in self.surface.limits)
        self.nodes = set(self.graph.below(*roots, leaves=self.cuts))
        self.corners = [s for s in nearby(end, radii) if s.kind > Kind.ZERO and self._matters(s)]
        held = [switch for switch in end.place.held if switch in self.corners]
        self.here, self.radii = self._expansion(end.place.x, held), radii

    def doubts(self) -> set[int]:
        here, size = self.here, self.surface.size
        least = {index: _LEAST_MOVE * size[index] for index in here.free}
        past = moved(moved(here.place.x, here.newton, _PAST), here.along(least))
        place = self.surface.place(past, here.place.held)
        if place is None or place.held != here.place.held:
            return set(range(len(size)))
        there = self._expansion(place.x, place.held)
        unheld = (s.node for s in self.corners if s.kind is Kind.JUMP or s not in here.place.held)
        return self._uncurved(there) | self._weakly_held(there) | self._variables_of(*unheld)

    def _uncurved(self, there: Expansion) -> set[int]:
        """Free variables along which the bowl is in doubt, unless nothing depends on them."""
        here, later = self.here, there.curvature.pivots
        firm = {
            index
            for index, pivot in here.curvature.pivots.items()
            if _holds(pivot, later.get(index, ZERO)) and _holds(later[index], pivot)
            if _PAST * abs(here.newton.get(index, ZERO)) < self.radii[index]
        }
        pulling = zip(here.place.held, here.multipliers, strict=True)
        roots = [self.surface.tape.root, *(switch.node for switch, weight in pulling if weight)]
        tangents = here.constraints.tangents()
        involved = {free for index in self._variables_of(*roots) for free in tangents[index]}
        return involved - firm

    def _weakly_held(self, there: Expansion) -> set[int]:
        """The basic variables of constraints that can be left without a steady rise."""
        here, nearer = self.here, there.exits_at(JUST_OFF * JUST_OFF)
        if len(nearer) != len(here.exits):
            return set(here.constraints.basic)
        weak = {
            way.switch
            for way, again in zip(here.exits, nearer, strict=True)
            if not (way.rise > here.noise and _holds(way.rise, again.rise))
            if way.switch.node in self.nodes
        }
        return {
            i for s, i in zip(here.place.held, here.constraints.basic, strict=True) if s in weak
        }

    def _matters(self, switch: Switch) -> bool:
        """Whether it is a bound, or a step that was not cut off has it as an argument."""
        return switch.node in self.nodes or self.surface.is_bound(switch)

    def _variables_of(self, *roots: int) -> set[int]:
        below = set(self.graph.below(*roots, leaves=self.cuts))
        return {index for index, node in enumerate(self.surface.tape.inputs) if node in below}

    def _expansion(self, x: Coordinates, held: Collection[Switch]) -> Expansion:
        cuts = dict.fromkeys(self.cuts, Pin(None, ZERO))
        sweep = self.surface.sweep(x, pins_of(held) | cuts)
        return Expansion(self.surface, Place(x, self.surface.linearized(held, sweep)[1], sweep))


def _holds(before: Precise, after: Precise) -> bool:
    return after * _STABLE > before
