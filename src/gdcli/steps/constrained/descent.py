"""Newton's method through feasible points. It ends on the exact active set, to full precision."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import EPSILON, Array, Flags
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.face import LEAST_SHIFT, Face, Move, best_move
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.restoration import restore, zeroed

_ARMIJO = 1e-4
_BACKTRACKS, _SHRINK = 14, 4
_DOUBLINGS = 12
_QUICK = 6  # restoring steps that a doubled step is worth
_FAR_OUT = 1e6  # times its first scale: a variable that may be running away
_LONGEST_LEAP = 1e6  # a ratio that is not repeated
_BETTER_THAN_PROMISED = 0.55  # a parabola gives half of what its slope promises
_FIRST_DAMPING, _DAMPING_STEP = 1e-2, 30
_SETTLED = 20 * EPSILON  # of each variable: a step so short is rounding
_LAST_STRIDE = 1e-10  # of each size: after such a step, what is left is its square
_NEARLY_ZERO = 1e-9  # of its scale: a variable so small is tried at 0
_PATIENCE = 2  # steps that gain nothing


class Balance(NamedTuple):
    """The first-order conditions at a feasible point."""

    at: Iterate  # in its own scales
    downhill: Move  # the steepest direction that the active rows allow, and their multipliers
    hessian: Entries  # of the Lagrangian


class Hint(NamedTuple):
    multipliers: Array


def balance(here: Iterate) -> Balance:
    """Least-squares multipliers of the right signs, from the point alone."""
    rows = np.where(here.active, 0.0, -np.inf)
    face = Face(here, here.active)
    move = _as_hinted(face) or best_move(face, here.gradient, rows, here.program.is_equality)
    hessian = here.hessian(move.multipliers)
    return Balance(here.rescaled(hessian), move, hessian)


def _as_hinted(face: Face) -> Move | None:
    """Where more rows are active than are needed, many multipliers balance the slope. Those
    nearest to a barrier's have the right signs, which pivoting would take long to find."""
    at, hint = face.at, face.at.program.oracle.recall(Hint)
    if hint is None:
        return None
    guess = hint.multipliers * face.working
    step, change = face.solve(at.force(guess), np.zeros(len(guess)))
    has_signs = (at.program.is_equality | (guess + change >= 0)).all()
    return Move(step, guess + change, face, is_optimal=True) if has_signs else None


def descend(here: Iterate) -> Iterator[tuple[Iterate, float]]:
    """Ever lower feasible points, each with the share of Newton's step that led to it."""
    damping, shortest, idle = _FIRST_DAMPING, np.inf, 0
    while idle < _PATIENCE:
        state = balance(here)
        here = state.at
        move = _newton(state, damping)
        stride = (abs(move.step) / here.scales.size).max()
        if (abs(move.step) <= _SETTLED * abs(here.x)).all():
            return
        noise = here.noise(state.downhill.multipliers)
        found = _search(state, move, noise) or _search(state, _steepest(state), noise)
        if found is None:
            return
        there, rate = found
        advances = here.value - there.value > noise or stride < shortest / 2
        shortest, idle = (stride, 0) if advances else (shortest, idle + 1)
        damping = damping / _DAMPING_STEP if rate >= 1 else min(1, damping * _DAMPING_STEP)
        here = at_zero(there, move.face.working) or there
        yield here, rate
        if stride <= _LAST_STRIDE and here.value >= state.at.value - noise:
            return


def last_of(path: Iterator[tuple[Iterate, float]], start: Iterate, most: int) -> Iterate:
    last = deque(islice(path, most), maxlen=1)
    return last[0][0] if last else start


def _newton(state: Balance, damping: float) -> Move:
    """Damped in proportion to the slope, as by Levenberg and Marquardt, so ever less."""
    here, downhill = state.at, state.downhill
    slope = (abs(downhill.step) / here.scales.reach).max()
    shift = max(damping * min(slope, 1), LEAST_SHIFT)
    face = Face(here, downhill.face.working, state.hessian, shift)
    rows = np.where(abs(here.rows) > here.rounding, here.rows, 0.0)
    return best_move(face, here.gradient, rows, here.program.is_equality)


def _steepest(state: Balance) -> Move:
    step = state.downhill.step
    return state.downhill._replace(step=step / (abs(step) / state.at.scales.size).max())


def _search(state: Balance, move: Move, noise: float) -> tuple[Iterate, float] | None:
    """Along the step, with each trial brought back to the feasible set."""
    here, working = state.at, move.face.working
    promise = -float(here.gradient @ move.step)
    if not promise > -noise:
        return None

    def trial(rate: float) -> Iterate | None:
        kept = working if rate >= 1 else working & here.active
        return restore(here.moved(here.x + rate * move.step), kept, _nearby(state, kept))

    rate = min(1.0, 1 / (abs(move.step) / here.scales.reach).max())
    allowance = noise if promise <= noise else -_ARMIJO * rate * promise
    for _ in range(_BACKTRACKS):
        there = trial(rate)
        if there is not None and there.value <= here.value + allowance:
            break
        rate, allowance = rate / _SHRINK, min(allowance / _SHRINK, 0)
        if rate * promise <= noise:
            return None
    else:
        return None
    if here.value - there.value > _BETTER_THAN_PROMISED * rate * promise > noise:
        for _ in range(_DOUBLINGS):
            kept = working if rate >= 1 else working & here.active
            further = _twice_as_far(here, there, kept, _nearby(state, kept))
            if further is None or not further.value < there.value - noise:
                break
            there, rate = further, 2 * rate
    return there, float(rate)


def _twice_as_far(here: Iterate, there: Iterate, kept: Flags, face: Face | None) -> Iterate | None:
    """Far out, a curve follows powers of its variables, so there each ratio is repeated."""
    if not has_run_away(there):
        return restore(here.moved(2 * there.x - here.x), kept, face, most_steps=_QUICK)
    ratios = np.where(here.x * there.x > 0, there.x / here.x, np.nan)
    if (ratios > _LONGEST_LEAP).any():
        return None
    x = np.where(ratios > 0, there.x * ratios, 2 * there.x - here.x)
    leap = Iterate(here.program, here.program.clip(x))
    return restore(leap, kept, most_steps=_QUICK) if leap.is_defined else None


def extent(here: Iterate) -> float:
    """How far out the point is, in units of the first scale."""
    return max(1.0, float((abs(here.x) / here.program.scale).max()))


def has_run_away(here: Iterate) -> bool:
    return extent(here) > _FAR_OUT


def _nearby(state: Balance, kept: Flags) -> Face | None:
    face = state.downhill.face
    return face if np.array_equal(face.working, kept) else None


def at_zero(here: Iterate, working: Flags) -> Iterate | None:
    """A minimum at 0 can be neared for hundreds of orders of magnitude, so try 0 itself."""
    there = zeroed(here, _NEARLY_ZERO)
    if np.array_equal(there.x, here.x) or not there.is_feasible or there.value > here.value:
        return None
    return there if there.active[working & here.active].all() else None
