"""The first and second derivatives at a place, along the constraints that it holds and across."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from gdcli.formula.precise.numbers import ONE, RESOLUTION, ZERO, Precise, is_number, precise
from gdcli.formula.precise.tape import Matrix, Pin, Sweep, Vector
from gdcli.formula.switches import Kind, Switch
from gdcli.steps.precise.elimination import Cholesky, congruence, dot
from gdcli.steps.precise.surface import Place, Surface

_CLEAR = precise("1e20")  # times the rounding, so that a few digits of a difference are sure
_BESIDE = precise("1e-9")  # of a variable's size
_SOFT = precise("1e-8")  # of the greatest curvature, and of the whole step's gain
JUST_OFF = precise("1e-60")  # of a variable's size: there, a slope is the one-sided one


class Exit(NamedTuple):
    """One way to leave a constraint."""

    switch: Switch
    move: Vector  # as long as the variables are large
    rise: Precise  # at that slope, over the whole move; NaN where there is no value


class Expansion:
    def __init__(self, surface: Surface, place: Place) -> None:
        self.surface, self.place, self.sweep = surface, place, place.sweep
        self.constraints, _ = surface.linearized(place.held, self.sweep)
        gradient = self.sweep.gradients[surface.tape.root]
        self.slopes, self.multipliers = self.constraints.split(gradient)
        self.adjoints = self._lagrangian(self.sweep)
        # What the constraints take off the gradient leaves its rounding in the slopes along them.
        pulls = (abs(slope) * surface.size[index] for index, slope in gradient.items())
        of_slopes = RESOLUTION * sum(filter(is_number, pulls), ZERO)
        self.noise = _CLEAR * (self.sweep.rounding(self.adjoints) + of_slopes)
        self.free = sorted(set(range(len(place.x))).difference(self.constraints.basic))

    @cached_property
    def curvature(self) -> Cholesky:
        """Of the Lagrangian, in the free variables."""
        return self._factored(self.noise)

    @cached_property
    def newton(self) -> Vector:
        """Beside a valley's floor the slope along it says nothing yet, so the floor comes first."""
        downhill = {index: -slope for index, slope in self.slopes.items() if is_number(slope)}
        step = self._whole_step(downhill)
        if self.surface.reach(step) < _BESIDE:
            return step
        size = self.surface.size
        diagonal = (abs(row.get(i, ZERO)) * size[i] * size[i] for i, row in self._hessian.items())
        walls = self._factored(max(self.noise, _SOFT * max(diagonal, default=ZERO)))
        across = self.along(walls.complete(walls.reduce(downhill), {}))
        gain = abs(dot(self.slopes, across))
        is_beside = self.surface.reach(across) < _BESIDE and gain > self.noise
        return across if is_beside and gain > _SOFT * abs(dot(self.slopes, step)) else step

    @cached_property
    def _hessian(self) -> Matrix:
        return congruence(self.sweep.hessian(self.adjoints), self.constraints.tangents())

    def _factored(self, least: Precise) -> Cholesky:
        size = self.surface.size
        return Cholesky(self._hessian, self.free, {i: least / size[i] / size[i] for i in self.free})

    def _whole_step(self, downhill: Vector) -> Vector:
        """Where there is no upward curve it goes downhill, by at most a size."""
        sides, rest = self.curvature.reduce(downhill), {}
        for index, row in self.curvature.rest.items():
            slope, size = (
                sides.get(index, ZERO),
                max(self.surface.size[index], abs(self.place.x[index])),
            )
            bend = abs(row.get(index, ZERO))
            if abs(slope) * size > self.noise:
                least = abs(slope) / size
                rest[index] = slope / (bend if bend > least else least)
        return self.along(self.curvature.complete(sides, rest))

    @property
    def decrement(self) -> Precise:
        """The drop that the slope promises over Newton's step."""
        return abs(dot(self.slopes, self.newton))

    def along(self, free: Vector) -> Vector:
        """A move of the free variables, with that of the others which keeps the constraints."""
        return self.constraints.solve({}, free)

    @cached_property
    def exits(self) -> list[Exit]:
        return self.exits_at(JUST_OFF)

    @cached_property
    def sharp_exits(self) -> list[Exit]:
        """Those whose slope does not fade near the constraint."""
        ways = zip(self.exits, self.exits_at(JUST_OFF * JUST_OFF), strict=True)
        return [way for way, nearer in ways if 2 * abs(nearer.rise) > abs(way.rise) > self.noise]

    def firmly_held(self) -> list[Switch]:
        soft = [way.switch for way in self.exits if way.rise < 0 or way not in self.sharp_exits]
        return [switch for switch in self.place.held if switch not in soft]

    def exits_at(self, offset: Precise) -> list[Exit]:
        return list(self._exits(offset))

    def _exits(self, offset: Precise) -> Iterator[Exit]:
        """The multipliers, together with each kink's own slope on that side."""
        held = self.place.held
        moves = {s: self.constraints.solve({index: ONE}) for index, s in enumerate(held)}
        ways = [switch for switch in held if not self.surface.is_fixed(switch)]
        # Kinks can be left all at once. Past a jump, the slopes at the others are no longer theirs.
        groups = [
            [s for s in ways if s.kind < Kind.JUMP],
            *([s] for s in ways if s.kind >= Kind.JUMP),
        ]
        for group, either in product(groups, (1, -1)):
            if leaving := [switch for switch in group if switch.side in (0, either)]:
                gaps = {s: ONE * (s.side or either) / self.surface.reach(moves[s]) for s in group}
                pins = {s.node: Pin(s.level, gaps[s] * offset + s.offset) for s in group}
                sweep = self.surface.sweep(self.place.x, {**self.sweep.pins, **pins})
                adjoints = self._lagrangian(sweep)
                for switch in leaving:
                    move = {index: entry * gaps[switch] for index, entry in moves[switch].items()}
                    yield Exit(switch, move, gaps[switch] * adjoints.get(switch.node, ZERO))

    def _lagrangian(self, sweep: Sweep) -> dict[int, Precise]:
        seeds = {self.surface.tape.root: ONE}
        for switch, multiplier in zip(self.place.held, self.multipliers, strict=True):
            seeds[switch.node] = seeds.get(switch.node, ZERO) + multiplier
            seeds[~switch.node] = -multiplier
        return sweep.adjoints(seeds)
