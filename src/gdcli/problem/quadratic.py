"""The second-order model at a point, as independent directions that no choice of units changes."""

import math
from typing import NamedTuple

lazy import numpy as np

from gdcli.problem.space import (
    TINY,
    Array,
    Mask,
    Matrix,
    Point,
    each,
    largest,
    length,
    listed,
    magnitude,
    times,
    vector,
)

_EIGENVALUE_ROUNDING = 2e-15  # of the greatest, times the root of their number
_NEGLIGIBLE_SLOPE = 1e-14  # of the whole gradient: what projecting it on a mode can leave behind
_BALANCED = 2  # the largest entry that a scaled Hessian may have
_BALANCING_SWEEPS = 10  # each halves the logarithm of the imbalance
_UNIT_RANGE = 1e-150, 1e150  # so that a unit can be squared


class Quadratic(NamedTuple):
    """f(x + basis·c) ≈ f(x) + Σ slopes·c + ½ Σ curvatures·c², with the lowest curvature first."""

    basis: Matrix  # one column per mode
    slopes: Point
    curvatures: Point
    resolution: float  # a curvature smaller than this may be rounding
    exact: bool = False  # the function is this quadratic everywhere
    valley: bool = False  # directions that change nothing here were left out

    def mode(self, index: int) -> Point:
        return self.basis if isinstance(self.basis, float) else self.basis[:, index]

    def lowest(self) -> float:
        return min(listed(self.curvatures), default=math.inf)

    def units(self) -> Point:
        """Of each variable, in which the curvatures hold. 0 for one that takes no part."""
        if isinstance(self.basis, float):
            return self.basis
        lengths: Array = np.sqrt(np.einsum("ij,ij->i", self.basis, self.basis))
        return lengths

    def newton(self, size: Point) -> Point:
        """Newton's step. Along modes that do not curve up it goes downhill, by at most `size`."""
        negligible = _NEGLIGIBLE_SLOPE * length(self.slopes)

        def move(slope: float, curvature: float, spread: float) -> float:
            if curvature > self.resolution:
                return -slope / curvature
            if abs(slope) <= negligible and curvature >= -self.resolution:
                return 0.0
            distance = min(abs(slope) / max(abs(curvature), TINY), 1 / (spread or 1))
            return -math.copysign(distance, slope)

        spreads = self._spreads(size) if self.lowest() <= self.resolution else 0 * self.slopes
        return times(self.basis, each(move, self.slopes, self.curvatures, spreads))

    def _spreads(self, size: Point) -> Point:
        """How far each mode moves any variable, as a share of its size."""
        if isinstance(size, float):
            return magnitude(self.basis) / size
        spreads: Array = (np.abs(self.basis) / size[:, None]).max(axis=0)
        return spreads


def decompose(hessian: Matrix, gradient: Point, size: Point, held: Mask) -> Quadratic | None:
    """Diagonalize the Hessian after scaling it to entries of about 1. None if it is not finite."""
    if isinstance(hessian, float):
        if held:
            return Quadratic(0.0, 0.0, 1.0, 0.0)
        if not math.isfinite(hessian + gradient):
            return None
        unit = abs(hessian) ** -0.5 if hessian else size
        return Quadratic(unit, unit * gradient, math.copysign(bool(hessian), hessian), 0.0)

    free = np.flatnonzero(np.logical_not(held))
    basis = np.zeros((len(hessian), len(free)))
    hessian, gradient = hessian[np.ix_(free, free)], vector(gradient)[free]
    if not (np.isfinite(hessian).all() and np.isfinite(gradient).all()):
        return None
    units = _balance(hessian, gradient, vector(size)[free])
    balanced = hessian * units * units[:, None]
    if not np.isfinite(balanced).all():
        return None
    if np.count_nonzero(balanced) > np.count_nonzero(diagonal := np.diagonal(balanced)):
        curvatures, vectors = np.linalg.eigh(balanced)
    else:
        curvatures, vectors = np.sort(diagonal), np.eye(len(free))[np.argsort(diagonal)].T
    basis[free] = vectors * units[:, None]
    resolution = _EIGENVALUE_ROUNDING * largest(curvatures) * math.sqrt(len(free))
    return Quadratic(basis, gradient @ basis[free], curvatures, resolution)


def _balance(hessian: Array, gradient: Array, size: Array) -> Array:
    """Units in which each row's largest entry is near 1 (Ruiz's equilibration)."""
    magnitudes = abs(hessian)
    units = np.diagonal(magnitudes) ** -0.5
    if (magnitudes * units * units[:, None]).max(initial=0) < _BALANCED:
        return units
    units = np.where(gradient != 0, np.sqrt(size / abs(gradient)), size).clip(*_UNIT_RANGE)
    for _ in range(_BALANCING_SWEEPS):
        rows = (magnitudes * units).max(axis=1) * units
        units = units / np.sqrt(np.where(rows > 0, rows, 1))
    return units
