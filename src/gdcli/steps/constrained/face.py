"""Quadratic steps on a face of the feasible set, and the choice of that face."""

from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array, Flags
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.kkt import KKT
from gdcli.steps.constrained.matrices import (
    from_diagonal,
    magnitudes,
    product,
    submatrix,
    transposed,
)

LEAST_SHIFT = 1e-24  # keeps a variable that has no curvature from making the system singular
_FIRST_SHIFT, _SHIFT_GROWTH, _MOST_SHIFT = 1e-12, 30, 1e20
_STEP_ROUNDING = 1e-12  # of the terms of a row's change along a step
_BLOCK_TRIES = 3  # exchanges of all wrong rows that may pass without making them fewer
_MOST_PIVOTS = 40


class Face:
    """The `working` rows as equations. A bound among them takes its variable out of the system.

    With no Hessian, a step is the shortest one. With one, it is shifted until it is convex.
    """

    def __init__(
        self, at: Iterate, working: Flags, hessian: Entries | None = None, shift: float = 1.0
    ) -> None:
        program = at.program
        self.at, self.working, self.is_curved = at, working, hessian is not None
        self._bounds = np.flatnonzero(working[program.typed :])
        self._held = program.bounded[self._bounds]
        self.free = np.ones(len(at.x), bool)
        self.free[self._held] = False
        self._rows = working.copy()
        self._rows[program.typed :] = False
        self.hessian = from_diagonal(np.zeros(len(at.x))) if hessian is None else hessian
        parts = (
            submatrix(self.hessian, self.free, self.free),
            submatrix(at.jacobian, self._rows, self.free),
            np.zeros(np.count_nonzero(self._rows)),
            at.scales.reach[self.free],
            at.scales.unit,
        )
        self._system = KKT(*parts, shift)
        while hessian is not None and not self._system.is_convex and shift < _MOST_SHIFT:
            shift = max(_SHIFT_GROWTH * shift, _FIRST_SHIFT)
            del self._system  # so that the next factors can take its ordering
            self._system = KKT(*parts, shift)
        self.shift = shift

    def solve(self, gradient: Array, rows: Array) -> tuple[Array, Array]:
        """The step that minimizes the model and brings `rows` to 0, and its multipliers."""
        at, program = self.at, self.at.program
        outward = program.outward[self._bounds]
        step, multipliers = np.zeros(len(gradient)), np.zeros(len(rows))
        step[self._held] = -outward * rows[program.typed + self._bounds]
        top = -gradient - product(self.hessian, step)
        bottom = -rows - product(at.jacobian, step)
        step[self.free], multipliers[self._rows] = self._system.solve(
            top[self.free], bottom[self._rows]
        )
        if len(self._held):
            force = gradient + product(transposed(at.jacobian), multipliers)
            force += product(self.hessian, step)
            force += self.shift * at.scales.unit * step / at.scales.reach**2
            multipliers[program.typed + self._bounds] = -outward * force[self._held]
        return step, multipliers

    def along(self, force: Array) -> Array:
        """How the point gives way to a force, without leaving the face."""
        return self.solve(-force, np.zeros(len(self.working)))[0]


class Move(NamedTuple):
    step: Array
    multipliers: Array
    face: Face
    is_optimal: bool  # no row is crossed, and none pulls the wrong way


def best_move(face: Face, gradient: Array, rows: Array, kept: Flags) -> Move:
    """Solve the quadratic programme by block principal pivoting (Júdice and Pires), from a
    guess at its face. The `kept` rows are equations. With no gradient, any feasible step does."""
    at, shift = face.at, face.shift
    fewest, tries = len(rows) + 1, 0
    for _ in range(_MOST_PIVOTS):
        step, multipliers = face.solve(gradient, rows)
        leeway = at.rounding + _STEP_ROUNDING * product(magnitudes(at.jacobian), abs(step))
        change = rows + product(at.jacobian, step)
        wrong = np.flatnonzero(np.where(face.working, (multipliers < 0) & ~kept, change > leeway))
        move = Move(step, multipliers, face, is_optimal=not len(wrong))
        fewest, tries = (len(wrong), 0) if len(wrong) < fewest else (fewest, tries + 1)
        is_feasible = (np.where(face.working & kept, abs(change), change) <= leeway).all()
        if move.is_optimal or (is_feasible and not gradient.any()):
            break
        if tries >= _BLOCK_TRIES and len(wrong) > _MOST_PIVOTS / 4:
            break  # one at a time, they would take too long
        working = face.working.copy()
        working[wrong if tries < _BLOCK_TRIES else wrong[-1:]] ^= True
        face = Face(at, working, face.hessian if face.is_curved else None, shift)
    return move
