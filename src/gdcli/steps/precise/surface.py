"""A formula as smooth pieces: on each, some of its switches are held at 0 as constraints."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple, Self

from gdcli.formula.calculus import degree
from gdcli.formula.compiled import Formula
from gdcli.formula.operations import KINKS
from gdcli.formula.precise.numbers import DIGITS, INFINITY, ZERO, Precise, is_number, precise
from gdcli.formula.precise.tape import Pin, Sweep, Tape, Vector, added
from gdcli.formula.switches import Kind, Switch, switches
from gdcli.steps.precise.elimination import CANCELLED, Constraints

type Coordinates = Sequence[Precise]
type Limits = Mapping[int, bool]  # nodes that must not exceed 0, and whether they must equal it

_ON_SWITCH = precise(f"1e-{DIGITS * 19 // 20}")  # of a variable's size
_PROJECTIONS = 12  # Newton's steps onto the constraints: 8 take one correct digit to all
_FEW_VARIABLES = 10
_EFFORT, _LEAST_SWEEPS = 600_000, 150  # in the units of an objective's cost
_STEP_COST, _SWEEP_OVERHEAD = 10, 100
_WEIGHTS = dict.fromkeys(("erf", "erfc", "normcdf", "gamma", "lgamma", "besselj"), 100)  # in steps


class OutOfEffort(Exception):
    pass


class Place(NamedTuple):
    """A point on the constraints `held`, whose gradients are independent there."""

    x: Coordinates
    held: tuple[Switch, ...]
    sweep: Sweep

    @property
    def value(self) -> Precise:
        return self.sweep.value


class Effort:
    def __init__(self, operations: Sequence[str]) -> None:
        steps = sum(_WEIGHTS.get(name, 1) for name in operations)
        self._cost, self.spent = _SWEEP_OVERHEAD + _STEP_COST * steps, 0
        self.renew()

    def renew(self) -> None:
        self._limit = self.spent + max(_EFFORT, _LEAST_SWEEPS * self._cost)

    def spend(self) -> None:
        self.spent += self._cost
        if self.spent > self._limit:
            raise OutOfEffort


class Surface:
    def __init__(
        self,
        formula: Formula,
        lower: Sequence[float],
        upper: Sequence[float],
        size: Coordinates,
        limits: Limits,
    ) -> None:
        self.formula, self.tape, self.size = formula, Tape(formula, limits), size
        self.limits = {
            Switch(Kind.EDGE, node, side=-1, order=math.inf): is_equality
            for node, is_equality in limits.items()
            if node not in formula.graph.constants
        }
        operations = [formula.graph.nodes[step.node].operation for step in self.tape.steps]
        self.effort = Effort(operations)
        self._is_linear = cache(partial(_is_linear, formula))
        self._own = [*switches(formula.graph, formula.root, *limits), *self.limits]
        # A bound is read as it was typed, so that it meets an edge that was typed alike.
        self.lower, self.upper = ([precise(repr(end)) for end in ends] for ends in (lower, upper))

    def narrowed(self, ranges: Mapping[int, tuple[Precise, Precise]]) -> Self:
        narrower = copy.copy(self)
        vars(narrower).pop("switches", None)
        narrower.lower, narrower.upper = list(self.lower), list(self.upper)
        for index, (low, high) in ranges.items():
            narrower.lower[index] = max(low, self.lower[index])
            narrower.upper[index] = min(high, self.upper[index])
        return narrower

    @cached_property
    def switches(self) -> list[Switch]:
        """The formula's and the bounds', with those that are the same place made one."""
        places: dict[object, Switch] = {}
        for switch in (*self._own, *self._bounds()):
            known = places.get(key := switch[1:4], switch)
            kind, is_same = max(known.kind, switch.kind), known.side in (0, switch.side)
            side = 0 if kind is Kind.JUMP else switch.side if is_same else known.side
            places[key] = switch._replace(
                kind=kind, side=side, order=min(known.order, switch.order)
            )
        return sorted(places.values(), key=lambda switch: switch.node)

    @cached_property
    def parts(self) -> set[int]:
        """The arguments of its curved and kinked steps."""
        steps, graph = self.tape.steps, self.formula.graph
        bending = (s for s in steps if s.rule.curvatures or graph.nodes[s.node].operation in KINKS)
        return {node for step in bending for node in step.varying}

    @cached_property
    def is_bent(self) -> bool:
        """Whether a part or a limit is not linear."""
        graph, powers = self.formula.graph, dict.fromkeys(self.formula.variables, 1)
        nodes = (*self.parts, *(limit.node for limit in self.limits))
        return any(degree(graph, node, powers) > 1 for node in nodes)

    def is_fixed(self, switch: Switch) -> bool:
        index = self._indexes.get(switch.node)
        is_pinned = index is not None and self.lower[index] == self.upper[index]
        return is_pinned or switch[1:4] in self.equalities

    def is_bound(self, switch: Switch) -> bool:
        index = self._indexes.get(switch.node)
        ends = () if index is None else (self.lower[index], self.upper[index])
        is_typed = any(switch[1:4] == limit[1:4] for limit in self.limits)
        return is_typed or (switch.level is None and switch.offset in ends)

    def clip(self, x: Coordinates) -> list[Precise]:
        ends = zip(x, self.lower, self.upper, strict=True)
        return [min(max(value, low), high) for value, low, high in ends]

    def sweep(self, x: Coordinates, pins: Mapping[int, Pin]) -> Sweep:
        self.effort.spend()
        return Sweep(self.tape, x, pins)

    def place(self, x: Coordinates, held: Iterable[Switch]) -> Place | None:
        """The nearest point on as many of `held` as are independent, if it has a value."""
        place = self._projected(x, held)
        return place if place and is_number(place.value) and self._is_inside(place.sweep) else None

    def entered(self, x: Coordinates, held: Iterable[Switch]) -> Place | None:
        """The same, holding as well each edge that it would lie beyond."""
        edges = [switch for switch in self.switches if switch.kind is Kind.EDGE]
        for _ in edges:
            if (place := self._projected(x, held)) is None:
                return None
            free = (edge for edge in edges if edge not in place.held)
            if not (crossed := [s for s in free if s.side * gap_of(s, place.sweep) < 0]):
                break
            x, held = place.x, (*place.held, crossed[0])
        return self.place(x, held)

    def _projected(self, x: Coordinates, held: Iterable[Switch]) -> Place | None:
        def rank(switch: Switch) -> tuple[bool, bool, int]:
            """Where some follow from the others, those that come first are kept."""
            return switch.node not in self._indexes, not self.is_fixed(switch), switch.node

        by_node = {switch.node: switch for switch in (*self.equalities.values(), *held)}
        held = tuple(sorted(by_node.values(), key=rank))
        last_miss = INFINITY
        for _ in range(_PROJECTIONS):
            sweep = self.sweep(x, pins_of(held))
            constraints, independent = self.linearized(held, sweep)
            if independent != held:
                held = independent
                continue
            move = constraints.solve({i: -gap_of(switch, sweep) for i, switch in enumerate(held)})
            shares = (abs(entry) / (self.size[i] + abs(x[i])) for i, entry in move.items())
            miss = max(shares, default=ZERO) if all(map(is_number, move.values())) else INFINITY
            if miss <= _ON_SWITCH:
                return Place(x, held, sweep)
            if not miss < last_miss:
                break
            x, last_miss = moved(x, move), miss
        return None

    def linearized(
        self, held: Iterable[Switch], sweep: Sweep
    ) -> tuple[Constraints, tuple[Switch, ...]]:
        """The constraints, and which of them are independent."""
        constraints, independent = Constraints(self.size), []
        for switch in held:
            gradient = gradient_of(switch, sweep)
            # Solved for a variable that it is linear in, a constraint can be followed for any way.
            few = gradient if 1 < len(gradient) <= _FEW_VARIABLES else ()
            linear = [i for i in few if self._is_linear(switch.node, switch.level, i)]
            if constraints.add(gradient, linear):
                independent.append(switch)
        return constraints, tuple(independent)

    def reach(self, move: Vector) -> Precise:
        """The length of a move, as a share of the variables' sizes."""
        shares = [abs(entry) / self.size[index] for index, entry in move.items()]
        return max(shares, default=ZERO) if all(map(is_number, shares)) else INFINITY

    def is_within(self, switch: Switch, sweep: Sweep, radii: Coordinates) -> bool:
        """Whether a switch passes through the box of these radii."""
        slopes = gradient_of(switch, sweep).items()
        return abs(gap_of(switch, sweep)) <= sum((abs(g) * radii[i] for i, g in slopes), ZERO)

    @cached_property
    def _indexes(self) -> dict[int, int]:
        return {node: index for index, node in enumerate(self.tape.inputs)}

    @cached_property
    def equalities(self) -> dict[object, Switch]:
        places = {limit[1:4] for limit, is_equality in self.limits.items() if is_equality}
        return {switch[1:4]: switch for switch in self.switches if switch[1:4] in places}

    def _bounds(self) -> Iterable[Switch]:
        for node, low, high in zip(self.tape.inputs, self.lower, self.upper, strict=True):
            for end, side in ((low, 1), (high, -1)):
                if is_number(end):
                    yield Switch(Kind.EDGE, node, None, end, side, math.inf)

    def _is_inside(self, sweep: Sweep) -> bool:
        ends = zip(self.tape.inputs, self.lower, self.upper, strict=True)
        is_in_box = all(low <= sweep.values[node] <= high for node, low, high in ends)
        return is_in_box and all(self._holds(limit, sweep) for limit in self.limits)

    def _holds(self, limit: Switch, sweep: Sweep) -> bool:
        """To rounding, since a row that follows from the held ones is not pinned itself."""
        value = sweep.values[limit.node]
        if not value or (value < 0 and not self.limits[limit]):
            return True
        return self.is_within(limit, sweep, [CANCELLED * size for size in self.size])


def _is_linear(formula: Formula, node: int, level: int | None, variable: int) -> bool:
    sides = (node,) if level is None else (node, level)
    return all(degree(formula.graph, s, {formula.variables[variable]: 1}) <= 1 for s in sides)


def pins_of(held: Iterable[Switch]) -> dict[int, Pin]:
    return {switch.node: Pin(switch.level, ZERO + switch.offset) for switch in held}


def gap_of(switch: Switch, sweep: Sweep) -> Precise:
    """How far its node is past a switch."""
    own = sweep.values[~switch.node if switch.node in sweep.pins else switch.node]
    return own - switch.offset - (ZERO if switch.level is None else sweep.values[switch.level])


def gradient_of(switch: Switch, sweep: Sweep) -> Vector:
    own = sweep.gradients[~switch.node if switch.node in sweep.pins else switch.node]
    return own if switch.level is None else added(own, sweep.gradients[switch.level], precise(-1))


def moved(x: Coordinates, move: Vector, times: Precise | float = 1.0) -> list[Precise]:
    return [
        value + move[index] * times if index in move else value for index, value in enumerate(x)
    ]
