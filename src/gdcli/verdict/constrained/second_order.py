"""The second-order conditions at a feasible point, and whether the function bears them out."""

import math
import random
from collections.abc import Iterator

import numpy as np

from gdcli.problem.constraints import Duals
from gdcli.problem.space import EPSILON, Array, Flags
from gdcli.steps.constrained.descent import balance
from gdcli.steps.constrained.face import LEAST_SHIFT, Face
from gdcli.steps.constrained.iterate import Iterate
from gdcli.steps.constrained.matrices import diagonal, magnitudes, product, transposed
from gdcli.steps.constrained.restoration import restore

_BINDS = 1e-11  # a multiplier below this, in the problem's units, may be a rounded 0
_ROUNDED_ZERO = 1e-15  # and one below this surely is
_CUSP = 1e9  # a multiplier beyond this comes from rows that are all but parallel
_SURELY_NEGATIVE = 1e-4  # curvature, in the problem's units
_NEAR = 1e-6  # of each variable's size: the longest Newton step from a minimum
_AT = 1e-11  # of each variable: a point so near a minimum is at it
_CLEAR = 1e3  # times the noise: a rise that can be measured to a few digits
_PAST = 4  # times Newton's step, where an inflection or an asymptote no longer looks like a bowl
_SHORTEST_TEST = 1e-7  # of the variables' sizes
_LONGEST_TEST = 0.1
_AGREEMENT = 0.25
_INVERSE_ITERATIONS = 3
_NO_FREEDOM = 1e-9  # of a force: what is left of it where the face is a point


class Model:
    """The quadratic model on the face of the rows that bind. Rows that are active with no force
    are left free, so a minimum on this face is one whether or not they may be crossed."""

    def __init__(self, here: Iterate) -> None:
        self.at, self.downhill, self.hessian = balance(here)
        at, self.multipliers = self.at, self.downhill.multipliers
        self._forces = self.multipliers * at.norms / at.scales.unit
        self.binding: Flags = at.program.is_equality | (self._forces > _BINDS)
        self.face = Face(at, self.binding, self.hessian, LEAST_SHIFT)
        self.tangent = self.downhill.face
        if not np.array_equal(self.tangent.working, self.binding):
            self.tangent = Face(at, self.binding)
        force = at.force(self.multipliers * self.binding) * self.face.free
        self.newton = self.face.along(-force)
        self._gap = -float(force @ self.newton) / 2
        # Rounding in the variables themselves leaves the value this far above its least.
        blur = EPSILON * abs(at.x)
        self.noise = at.noise(self.multipliers) + float(abs(force) @ abs(at.x)) * _AT
        self.noise += _CLEAR * float(blur @ product(magnitudes(self.hessian), blur))
        self._rng = random.Random(0)

    @property
    def is_stationary(self) -> bool:
        is_near = (abs(self.newton) <= _NEAR * self.at.scales.size).all()
        return bool(is_near and self._gap <= self.noise + self._closeness())

    @property
    def is_cusp(self) -> bool:
        return bool(abs(self._forces).max(initial=0) > _CUSP)

    @property
    def curves_down(self) -> bool:
        """Surely so, in a direction that no row forbids."""
        is_regular = np.array_equal(self.binding, self.at.active) and not self.is_cusp
        return is_regular and self.face.shift > _SURELY_NEGATIVE

    @property
    def duals(self) -> Duals:
        """At a cusp the optimum has no slope by the right sides."""
        multipliers = np.where(abs(self._forces) > _ROUNDED_ZERO, self.multipliers, 0.0)
        return Duals(self.at.active, multipliers + (np.nan if self.is_cusp else 0.0))

    def is_strict_minimum(self) -> bool:
        is_bowl = self.face.shift == LEAST_SHIFT and self.downhill.is_optimal and not self.is_cusp
        return is_bowl and self.is_stationary and all(map(self._is_borne_out, self._tests()))

    def unbalanced(self, share: float) -> Flags:
        """The variables on which more than a share of the forces is left over."""
        at = self.at
        forces = abs(at.gradient) + abs(diagonal(self.hessian)) * at.scales.size
        forces += product(transposed(magnitudes(at.jacobian)), abs(self.multipliers))
        return abs(at.force(self.multipliers)) > share * forces

    def random_direction(self) -> Array:
        """In units of each variable's size."""
        draws = np.frombuffer(self._rng.randbytes(4 * len(self.at.x)), np.int32)
        return (np.sign(draws) + draws / 2**31) / 2

    def softest(self, mix: Array, lengths: Array) -> Array | None:
        """The part of a direction that curves up least, by inverse iteration."""
        direction = self.tangent.along(self.at.scales.unit * mix * lengths / self._reach**2)
        if not (abs(direction) / lengths).max() > _NO_FREEDOM:
            return None
        for _ in range(_INVERSE_ITERATIONS):
            direction = direction / (abs(direction) / lengths).max()
            direction = self.face.along(self.at.scales.unit * direction / lengths**2)
        return direction if np.isfinite(direction).all() and direction.any() else None

    @property
    def _reach(self) -> Array:
        return self.tangent.at.scales.reach

    def _closeness(self) -> float:
        offset = _AT * self.at.scales.size
        return float(offset**2 @ abs(diagonal(self.hessian)))

    def _tests(self) -> Iterator[Array]:
        """Directions in which a bowl is most likely to be an illusion."""
        at = self.at
        softest = self.softest(self.random_direction(), at.scales.size)
        if softest is None:
            return
        yield softest
        # Each variable by its own curvature, so that one soft variable cannot hide another.
        curvatures = abs(diagonal(self.hessian))
        yield self.face.along(np.sqrt(curvatures) * self.random_direction())
        if self._gap > self.noise / _CLEAR:
            yield self.newton

    def _is_borne_out(self, direction: Array) -> bool:
        """Whether the value rises as the model says, on both sides and well past rounding."""
        at = self.at
        if not direction.any():
            return True
        direction = direction / (abs(direction) / at.scales.size).max()
        curvature = float(direction @ product(self.hessian, direction))
        if not curvature > LEAST_SHIFT * at.scales.unit * ((direction / self._reach) ** 2).sum():
            return False
        rise = max(_CLEAR * self.noise, _PAST**2 * self._gap)
        distance = max(math.sqrt(2 * rise / curvature), _SHORTEST_TEST)
        if distance > _LONGEST_TEST:
            return False
        force = at.force(self.multipliers)
        for step in (distance * direction, -distance * direction):
            near = at.moved(at.x + step)
            there = restore(near, self.binding, self.tangent, ignored=~self.binding)
            if there is None:
                return False
            if not np.array_equal(near.x, at.x + step):
                step = there.x - at.x  # a bound has turned it aside
            bowl = float(step @ product(self.hessian, step)) / 2
            misfit = there.value - at.value - float(force @ step) - bowl
            if abs(misfit) > _AGREEMENT * bowl + self.noise:
                return False
        return True
