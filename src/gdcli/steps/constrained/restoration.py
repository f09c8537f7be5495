"""From a point near the feasible set onto it, by the shortest Newton steps."""

from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.steps.constrained.face import Face, best_move
from gdcli.steps.constrained.iterate import VANISHED, Iterate

_MOST_STEPS = 80  # a double root halves its distance with each
_FAST = 0.01  # while the error shrinks by this much, the old factorization will do
_PROGRESS = 0.9
_HALVINGS = 4


def restore(
    near: Iterate,
    kept: Flags,
    face: Face | None = None,
    ignored: Flags | None = None,
    most_steps: int = _MOST_STEPS,
) -> Iterate | None:
    """A feasible point where the `kept` rows are 0 to rounding. `face` is one from nearby."""
    goal = _Goal(
        kept | near.program.is_equality, np.zeros_like(kept) if ignored is None else ignored
    )
    here = on_bounds(near, near.x, goal.kept)
    if not here.has_rows:
        return None
    norms, level = here.norms, np.zeros(len(here.x))
    for _ in range(most_steps):
        errors = goal.errors(here)
        if (errors <= here.rounding).all():
            break
        left = partial(goal.worst, norms, here.rounding)
        error, rows = left(here), goal.rows(here)
        if face is not None and not (errors > here.rounding)[~face.working].any():
            step = face.solve(level, np.where(face.working, rows, 0))[0]
            there = on_bounds(here, here.x + step, face.working)
            if left(there) < _FAST * error and there.has_rows:
                here = there
                continue
            if error <= VANISHED and goal.is_met(here):
                break
        step, _, face, _ = best_move(Face(here, goal.kept | (rows > 0)), level, rows, goal.kept)
        shorter = (on_bounds(here, here.x + step / 2**k, goal.kept) for k in range(1, _HALVINGS))
        trials = chain([on_bounds(here, here.x + step, face.working)], shorter)
        closer = (at for at in trials if left(at) < _PROGRESS * error)
        if (found := next((at for at in closer if at.has_rows), None)) is None:
            break
        here = found
    if goal.is_met(here):
        return here
    here = zeroed(here)
    return here if goal.is_met(here) else None


class _Goal(NamedTuple):
    kept: Flags
    ignored: Flags

    def errors(self, here: Iterate) -> Array:
        return np.where(self.kept, abs(here.rows), here.violation * ~self.ignored)

    def worst(self, norms: Array, rounding: Array, here: Iterate) -> float:
        """Past rounding, lest that of a row with large terms hide the error of one with small."""
        return float((np.maximum(self.errors(here) - rounding, 0) / norms).max())

    def rows(self, here: Iterate) -> Array:
        """Rows that repeat each other disagree in their last digits, which no step can mend."""
        rows = np.where(abs(here.rows) > here.rounding / 2, here.rows, 0.0)
        return np.where(self.ignored, -np.inf, rows)

    def is_met(self, here: Iterate) -> bool:
        errors = self.errors(here)
        holds = (errors <= here.rounding).all() or (errors <= here.tolerance).all()
        return bool(holds) and here.is_defined


def zeroed(here: Iterate, below: float = VANISHED) -> Iterate:
    """The point with 0 for each variable that has shrunk below a share of its first scale."""
    scale = np.maximum(here.program.scale, here.scales.size)
    return here.moved(np.where(abs(here.x) > below * scale, here.x, 0.0))


def on_bounds(near: Iterate, x: Array, working: Flags) -> Iterate:
    """With each variable that a working bound holds exactly on it."""
    program = near.program
    bounds = working[program.typed :]
    x = x.copy()
    x[program.bounded[bounds]] = program.limits[bounds]
    return near if np.array_equal(x, near.x) else near.moved(x)
