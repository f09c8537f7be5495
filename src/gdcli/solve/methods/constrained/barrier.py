"""A primal–dual interior-point method with a filter line search, after Wächter and Biegler.

Each inequality gets a slack s > 0, and f − μ Σ log s is minimized for ever smaller μ. Every
quantity is measured in the problem's own units at the current point.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import EPSILON, Array, Flags
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.face import LEAST_SHIFT
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.kkt import KKT
from gdcli.steps.constrained.matrices import added, from_diagonal, product, submatrix, with_values

_FIRST_BARRIER = 0.1  # μ, in the objective's unit
_PUSH = 0.01  # of its unit: the least slack that a row starts with
_LAST_BARRIER = 1e-9  # of the steepest slope: by now the active set shows
_COLLAPSE = 1e-18  # of the first μ or the unit: slopes can shrink for ever, towards a minimum
_ROUNDING = 1e-13  # in the scaled optimality conditions
_BARRIER_SHRINK, _BARRIER_POWER = 0.2, 1.5
_JAMMED = 0.3  # of a step: if a wall is nearer, μ may grow…
_BARRIER_GROWTH = 2, 10  # …by at least and at most so much
_CENTRED = 10  # times μ: the error at which one barrier problem is solved
_PATIENCE, _MOST_STEPS = 60, 300  # for one barrier problem and for all…
_FEW = 100  # …in so many variables; more get more, since each may have a bound to find
_LEASH = 1e-3  # a pull on each slack, lest the barrier push a free variable away for ever
_TO_BOUNDARY = 0.99  # the share of the way that a step may go
_MULTIPLIER_BAND = 1e10  # how far a multiplier may stray from μ/s
_LARGEST_GUESS = 1e3  # a first multiplier beyond this comes from a nearly singular Jacobian
_WILD = 1e11  # a multiplier beyond this says that the linearized rows contradict each other
_FIRST_SHIFT, _MOST_SHIFT = 1e-4, 1e20
_SHIFT_DOWN, _SHIFT_UP = 3, 8
_LONGEST_STEP = 10  # times each variable's reach
_MARGIN = 1e-5  # of the violation, by which a trial must beat the filter
_ARMIJO = 1e-8
_NEARLY_FEASIBLE = 1e-4
_MOST_VIOLATION = 1e2  # times that at the start
_SWITCH_VALUE, _SWITCH_VIOLATION = 2.3, 1.1  # Wächter and Biegler's exponents
_BACKTRACKS, _CORRECTIONS = 20, 3
_PRESSED = 1e3  # times its slack, in the problem's units: with such a force a row surely binds
_DRIFT = 100  # when a row's unit has changed by this factor, the filter starts afresh


class Direction(NamedTuple):
    x: Array
    slacks: Array
    multipliers: Array


class Barrier:
    """`here`, `slacks` and `multipliers` are the iterate. An equality's slack is a dummy 1."""

    def __init__(self, start: Iterate) -> None:
        self.program = start.program
        self.soft = ~self.program.is_equality
        self.is_solved = False
        self.here = here = _pushed_inside(start, _PUSH)
        self.mu = _FIRST_BARRIER * here.scales.unit
        self._least_mu = _COLLAPSE * self.mu
        least = _PUSH * here.norms
        least[self.program.typed :] = 0
        self.slacks = np.where(self.soft, np.maximum(abs(here.rows), least), 1.0)
        lengths = np.maximum(here.norms, self.slacks * self.soft)
        self._pull = _LEASH * self.soft / lengths
        self.multipliers = self.soft * self.mu / self.slacks
        self._shift, self._tries = 0.0, 0
        self._reset_filter()
        self._guess_multipliers()

    def steps(self) -> Iterator[tuple[Iterate, float]]:
        """They end when it `is_solved`, or when no step is acceptable."""
        allowance = math.sqrt(max(1, len(self.here.x) / _FEW))
        for _ in range(round(allowance * _MOST_STEPS)):
            self._tries += 1
            if self._tries > allowance * _PATIENCE:
                return
            hessian = self.here.hessian(self.multipliers - self.mu * self._pull)
            self.here = self.here.rescaled(hessian)
            self._tighten()
            if self.is_solved or not self._factor(hessian):
                return
            rate = self._advance(self._unjammed_direction())
            if rate is None or rate < EPSILON:
                return
            yield self.here, rate
            if (abs(self.multipliers) * self.here.norms).max(initial=0) > _WILD * max(
                self.here.scales.unit, self.mu
            ):
                return

    def binding(self) -> Flags:
        """Tapia's indicator: the rows whose slack, not whose multiplier, would go to 0 with μ."""
        if not self._factor(self.here.hessian(self.multipliers)):
            return ~self.soft
        limit = self._direction(self._residuals(self.here, self.slacks), 0.0)
        closes: Flags = limit.slacks / self.slacks < limit.multipliers / self.multipliers
        norms, unit = self.here.norms, self.here.scales.unit
        is_pressed: Flags = self.multipliers * norms / unit > _PRESSED * self.slacks / norms
        return closes | is_pressed | ~self.soft

    def _guess_multipliers(self) -> None:
        """By least squares, so that the first step sees the curvature of the equalities."""
        if self.soft.all():
            return
        places = self.here.hessian(self.multipliers)  # as in every step, so they share an ordering
        if not self._factor(with_values(places, np.zeros(len(places.rows))), least_shift=1.0):
            return
        guess = self._direction(np.zeros(len(self.slacks)), self.mu).multipliers * ~self.soft
        if (abs(guess) * self.here.norms).max() < _LARGEST_GUESS * self.here.scales.unit:
            self.multipliers = self.multipliers + guess

    def _tighten(self) -> None:
        """Lower μ for as long as the point solves the barrier problem."""
        here, unit = self.here, self.here.scales.unit
        forces = abs(self.multipliers) * here.norms / unit
        damping = max(1.0, float(forces.mean()) / 100) if len(forces) else 1.0
        force = here.force(self.multipliers - self.mu * self._pull) * ~self.program.is_pinned
        error = max(
            (abs(force) * here.scales.size).max() / unit / damping,
            (abs(self._residuals(here, self.slacks)) / here.norms).max(initial=0),
        )
        products = (self.multipliers * self.slacks)[self.soft]
        before = self.mu
        error = max((error - _ROUNDING) * unit, 0)
        slope = float((abs(here.gradient) * here.scales.size).max())
        last = max(_LAST_BARRIER * min(slope, unit), _COLLAPSE * unit, self._least_mu)
        if not len(products):
            last = max(last, _LAST_BARRIER * unit)
        while max(error, abs(products - self.mu).max(initial=0)) <= _CENTRED * self.mu:
            share, self._tries = self.mu / unit, 0
            if self.mu <= last:
                self.is_solved = True
                break
            self.mu = max(unit * min(_BARRIER_SHRINK * share, share**_BARRIER_POWER), last / 2)
        drift = abs(np.log(here.norms / self._norms)).max(initial=0)
        if self.mu != before or drift > math.log(_DRIFT):
            self._reset_filter()

    def _unjammed_direction(self) -> Direction:
        """A step that gains more than the duality gap, and soon meets a wall, needs a higher μ."""
        residuals = self._residuals(self.here, self.slacks)
        direction = self._direction(residuals, self.mu)
        room = self._longest(self.slacks, direction.slacks)
        if room < _JAMMED:
            promise = abs(float(self.here.gradient @ direction.x)) * room / _JAMMED
            growth, (least, most) = promise / (self.mu * int(self.soft.sum())), _BARRIER_GROWTH
            if growth > least:
                self.mu *= min(growth, most)
                self._reset_filter()
                return self._direction(residuals, self.mu)
        return direction

    def _reset_filter(self) -> None:
        self._norms = self.here.norms
        self._filter: list[tuple[float, float]] = []
        self._most_violation = _MOST_VIOLATION * max(1, self._merits(self.here, self.slacks)[0])

    def _factor(self, hessian: Entries, least_shift: float = LEAST_SHIFT) -> bool:
        """With the bounds' rows folded into the Hessian, and that shifted until it is convex."""
        here, program, typed = self.here, self.program, self.program.typed
        softness = np.where(self.soft, self.slacks / self.multipliers, 0.0)
        walls = np.bincount(program.bounded, self._stiffness(), len(here.x)).astype(float)
        free = ~program.is_pinned
        parts = (
            submatrix(added(hessian, from_diagonal(walls)), free, free),
            submatrix(here.jacobian, np.arange(len(softness)) < typed, free),
            softness[:typed],
            self._reach()[free],
            here.scales.unit,
        )
        vars(self).pop("_system", None)  # so that the next factors can take its ordering
        self._system = KKT(*parts, least_shift)
        shift = self._shift / _SHIFT_DOWN or _FIRST_SHIFT
        while not self._system.is_convex and shift < _MOST_SHIFT:
            del self._system
            self._system, self._shift = KKT(*parts, shift), shift
            shift *= _SHIFT_UP
        return self._system.is_convex

    def _direction(self, residuals: Array, mu: float) -> Direction:
        """Newton's step for the barrier problem's optimality conditions."""
        here, program, typed = self.here, self.program, self.program.typed
        slacks, multipliers = self.slacks, self.multipliers
        bottom = -residuals + np.where(self.soft, slacks - mu / multipliers, 0.0)
        stiffness = self._stiffness()
        folded = program.outward * stiffness * bottom[typed:]
        top = np.bincount(program.bounded, folded, len(here.x)) - here.force(
            multipliers - mu * self._pull
        )
        step, free = np.zeros(len(top)), ~program.is_pinned
        step[free], changes = self._system.solve(top[free], bottom[:typed])
        slopes = product(here.jacobian, step)
        changes = np.concatenate([changes, stiffness * (slopes - bottom)[typed:]])
        return Direction(step, (-residuals - slopes) * self.soft, changes)

    def _reach(self) -> Array:
        """A member of a family, such as a wave near its node, may move as far as any other."""
        families = self.program.oracle.problem.parameters.families
        furthest = np.zeros(len(families))
        np.maximum.at(furthest, families, self.here.scales.reach)
        return furthest[families]

    def _stiffness(self) -> Array:
        """Of the barrier at each bound."""
        stiffness: Array = self.soft * self.multipliers / self.slacks
        return stiffness[self.program.typed :]

    def _advance(self, direction: Direction) -> float | None:
        """Backtrack to a point that the filter accepts, and move there."""
        here = self.here
        merits = self._merits(here, self.slacks)
        slope = float(here.gradient @ direction.x)
        slope += self.mu * float((self._pull - 1 / self.slacks) @ direction.slacks)
        stride = (abs(direction.x) / self._reach()).max()
        rate = float(min(self._longest(self.slacks, direction.slacks), _LONGEST_STEP / stride))
        for attempt in range(_BACKTRACKS):
            trials = self._trials(direction, rate, merits[0] if attempt == 0 else math.inf)
            for there, slacks, taken in trials:
                if self._accepts(merits, self._merits(there, slacks), slope, rate):
                    if not there.is_defined:
                        break
                    self._move(there, slacks, taken.multipliers, rate)
                    return rate
            rate /= 2
        return None

    def _trials(
        self, direction: Direction, rate: float, violation: float
    ) -> Iterator[tuple[Iterate, Array, Direction]]:
        """The step, then second-order corrections if curvature has raised the `violation`."""
        residuals, last = self._residuals(self.here, self.slacks), math.inf
        for _ in range(1 + _CORRECTIONS):
            there = self.here.moved(self.here.x + rate * direction.x)
            slacks = self.slacks + rate * direction.slacks
            yield there, np.where(self.soft, np.maximum(slacks, -there.rows), 1.0), direction
            left = self._residuals(there, slacks)
            reached = float((abs(left) / self._norms).sum())
            if not violation <= reached < last:
                return
            residuals, last = rate * residuals + left, reached
            direction = self._direction(residuals, self.mu)
            rate = self._longest(self.slacks, direction.slacks)

    def _accepts(
        self, now: tuple[float, float], trial: tuple[float, float], slope: float, rate: float
    ) -> bool:
        (violation, value), (new_violation, new_value) = now, trial
        if not (new_violation <= self._most_violation and math.isfinite(new_value)):
            return False
        if any(new_violation >= was and new_value >= cost for was, cost in self._filter):
            return False
        unit = self.here.scales.unit
        promise = np.float64(max(-slope, 0) / unit) ** _SWITCH_VALUE
        if violation <= _NEARLY_FEASIBLE and rate * promise > violation**_SWITCH_VIOLATION:
            return self._falls(new_value - value - _ARMIJO * rate * slope)
        entry = (1 - _MARGIN) * violation, value - _MARGIN * violation * unit
        if new_violation < entry[0] or self._falls(new_value - entry[1]):
            if violation > _LAST_BARRIER:
                self._filter.append(entry)
            return True
        return False

    def _falls(self, change: float) -> bool:
        return change <= 0 or change <= self.here.noise(self.multipliers)

    def _move(self, there: Iterate, slacks: Array, changes: Array, rate: float) -> None:
        dual_rate = self._longest(self.multipliers, changes)
        multipliers = self.multipliers + np.where(self.soft, dual_rate, rate) * changes
        central = self.mu / slacks
        banded = multipliers.clip(central / _MULTIPLIER_BAND, central * _MULTIPLIER_BAND)
        self.here, self.slacks = there, slacks
        self.multipliers = np.where(self.soft, banded, multipliers)

    def _longest(self, positive: Array, change: Array) -> float:
        """The rate, up to 1, that keeps the inequalities' entries of `positive` so."""
        share = max(_TO_BOUNDARY, 1 - self.mu / self.here.scales.unit)
        return share / max(share, float((-change / positive).max(initial=0, where=self.soft)))

    def _residuals(self, at: Iterate, slacks: Array) -> Array:
        return at.rows + np.where(self.soft, slacks, 0.0)

    def _merits(self, at: Iterate, slacks: Array) -> tuple[float, float]:
        """The violation, and the barrier function."""
        violation = (abs(self._residuals(at, slacks)) / self._norms).sum()
        barrier = self._pull @ slacks - np.log(slacks).sum()
        return float(violation), at.value + self.mu * float(barrier)


def _pushed_inside(start: Iterate, share: float) -> Iterate:
    """Off each bound by a share of the variable's size, or less if there is no value there."""
    program = start.program
    room = np.minimum(start.scales.size, program.upper - program.lower)
    for _ in range(_BACKTRACKS):
        x = start.x.clip(program.lower + share * room, program.upper - share * room)
        if np.array_equal(x, start.x):
            break
        if (inside := Iterate(program, x)).is_defined:
            return inside
        share /= 4
    return start
