"""A point of a nonlinear programme, with all that is known there."""

import copy
import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gdcli.problem.objective import Step
from gdcli.problem.space import EPSILON, Array, Flags, is_finite
from gdcli.problem.sparse import Entries
from gdcli.steps.constrained.matrices import (
    added,
    diagonal,
    magnitudes,
    product,
    row_maxima,
    transposed,
    with_values,
)
from gdcli.steps.constrained.program import NonlinearProgram
from gdcli.steps.constrained.scales import Derivatives, Scales, measure

_ROUNDING_MARGIN = 4  # a bound on rounding is only good to first order
_FEASIBILITY = 1e-12  # a row holds if it would with each variable changed by this share
_NEARBY = 0.01  # of each variable: within it, rounding errors are much the same
_JUST_INSIDE = 1e-24  # of a variable's scale, where a slope stands for one on a bound or a cusp
VANISHED = 8 * EPSILON  # of its size: a variable so small may be a rounded 0


class _Rounding(NamedTuple):
    x: Array
    terms: Array
    rows: Array


class Iterate:
    """Its scales are those of the point that it was reached from, until it is `rescaled`."""

    _measured: _Rounding | None = None  # here or nearby

    def __init__(self, program: NonlinearProgram, x: Array, scales: Scales | None = None) -> None:
        self.program, self.x = program, x
        self.rows = program.rows(x)
        program.oracle.evaluations += 1  # of the problem, whichever of its parts are asked for
        if scales is not None:
            self.scales = scales

    def moved(self, x: Array) -> Iterate:
        there = Iterate(self.program, self.program.clip(x), self.scales)
        known = self._measured
        if known and (abs(there.x - known.x) <= _NEARBY * abs(known.x)).all():
            there._measured = known
        return there

    def rescaled(self, hessian: Entries) -> Self:
        twin = copy.copy(self)
        twin.scales = measure(self.program, self.derivatives(hessian))
        for stale in ("norms", "tolerance", "active"):
            vars(twin).pop(stale, None)
        return twin

    def as_step(self, rate: float) -> Step:
        point = self.program.point
        return point(self.x), self.value, point(self.gradient), rate

    @cached_property
    def scales(self) -> Scales:
        return measure(self.program, self.derivatives(self.objective_hessian))

    @property
    def value(self) -> float:
        return self._evaluated[0]

    @cached_property
    def gradient(self) -> Array:
        gradient = self._evaluated[1]
        if np.isfinite(gradient).all():
            return gradient
        return np.where(np.isfinite(gradient), gradient, self.program.evaluate(self._inside)[1])

    @cached_property
    def jacobian(self) -> Entries:
        jacobian = self.program.jacobian(self.x)
        if (known := np.isfinite(jacobian.values)).all():
            return jacobian
        inside = self.program.jacobian(self._inside)
        return with_values(jacobian, np.where(known, jacobian.values, inside.values))

    @cached_property
    def objective_hessian(self) -> Entries:
        return self.program.objective_hessian(self.x)

    def hessian(self, multipliers: Array) -> Entries:
        """Of the Lagrangian."""
        return added(self.objective_hessian, self.program.rows_hessian(self.x, multipliers))

    def force(self, multipliers: Array) -> Array:
        """The gradient of the Lagrangian."""
        return self.gradient + product(transposed(self.jacobian), multipliers)

    @cached_property
    def has_rows(self) -> bool:
        return bool(np.isfinite(self.rows).all() and np.isfinite(self.jacobian.values).all())

    @cached_property
    def is_defined(self) -> bool:
        return self.has_rows and math.isfinite(self.value) and is_finite(self.gradient)

    @cached_property
    def violation(self) -> Array:
        return np.where(self.program.is_equality, abs(self.rows), np.maximum(self.rows, 0))

    @cached_property
    def norms(self) -> Array:
        """The unit of each row: how much it changes when a variable does by its size."""
        norms = np.maximum(row_maxima(self.jacobian, self.scales.size), self.violation)
        return np.where(norms > 0, norms, np.where(self.rows != 0, abs(self.rows), 1.0))

    @cached_property
    def rounding(self) -> Array:
        """Of each row, with what the rounding of the variables adds to it."""
        # Towards a multiple root a row's terms vanish, however little the point moves.
        if not (self._measured and (2 * self._terms >= self._measured.terms).all()):
            self._measured = _Rounding(self.x, self._terms, self.program.rounding(self.x))
        return self._measured.rows + EPSILON * self._terms

    @cached_property
    def tolerance(self) -> Array:
        """How far from 0 each row may be and yet count as 0."""
        tolerance = _ROUNDING_MARGIN * self.rounding + _FEASIBILITY * self._terms
        return tolerance + self._vanishing_terms()

    @cached_property
    def active(self) -> Flags:
        return self.program.is_equality | (self.rows >= -self.tolerance)

    @property
    def is_feasible(self) -> bool:
        return self.holds and self.is_defined

    @property
    def holds(self) -> bool:
        return self.has_rows and bool((self.violation <= self.tolerance).all())

    def noise(self, multipliers: Array) -> float:
        """The least change of value that neither rounding nor a row's leeway can explain."""
        leeway = _ROUNDING_MARGIN * self.rounding + abs(self.rows) * self.active
        return self._own_noise + float(abs(multipliers) @ leeway)

    @cached_property
    def _own_noise(self) -> float:
        return self.program.oracle.noise(self.program.point(self.x))

    @cached_property
    def _evaluated(self) -> tuple[float, Array]:
        return self.program.evaluate(self.x)

    @cached_property
    def _terms(self) -> Array:
        return product(magnitudes(self.jacobian), abs(self.x))

    @property
    def _inside(self) -> Array:
        program, x = self.program, self.x
        inward = np.where(x >= program.upper, -1.0, 1.0)
        inside: Array = x + inward * np.maximum(_JUST_INSIDE * program.scale, EPSILON * abs(x))
        return inside

    def _vanishing_terms(self) -> Array:
        """What variables that should be 0 may add, in rows that are straight on that scale:
        log(x) at x = 1e-20 is not, and gets no such leeway."""
        nudge = VANISHED * self.scales.size
        nudge *= (self.x != 0) & (abs(self.x) < nudge)
        if not nudge.any():
            return np.zeros(len(self.rows))
        terms = product(magnitudes(self.jacobian), nudge)
        terms[self.program.typed :] = 0
        held = _ROUNDING_MARGIN * product(magnitudes(self.jacobian), abs(self.x) * (nudge > 0))
        bend = self.program.rows(self.x + nudge) - self.rows - product(self.jacobian, nudge)
        return np.where(abs(bend) <= terms / 2, np.minimum(terms, held), 0.0)

    def derivatives(self, hessian: Entries) -> Derivatives:
        curvature = diagonal(hessian)
        return Derivatives(
            self.x, self._own_noise, self.gradient, curvature, self.rows, self.jacobian
        )
