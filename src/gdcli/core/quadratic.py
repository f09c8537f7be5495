"""The second-order model at a point, as independent directions that no choice of units changes."""

import math
from typing import Any, NamedTuple

lazy import numpy as np

from gdcli.problem.space import Point, dot, each, largest, length, listed


class Quadratic(NamedTuple):
    """f(x + basis·c) ≈ f(x) + Σ slopes·c + ½ Σ curvatures·c², with the lowest curvature first."""

    basis: Any  # one column per mode
    slopes: Point
    curvatures: Point
    resolution: float  # a curvature smaller than this may be rounding
    exact: bool = False  # the function is this quadratic everywhere
    valley: bool = False  # directions known to change nothing were left out

    def mode(self, index: int) -> Point:
        return self.basis if isinstance(self.basis, float) else self.basis[:, index]

    def lowest(self) -> float:
        return min(listed(self.curvatures), default=math.inf)

    def newton(self, size: Point) -> Point:
        """Newton's step. Along modes that do not curve up it goes downhill, by at most `size`."""
        negligible = 1e-14 * length(self.slopes)

        def move(slope: float, curvature: float, spread: float) -> float:
            if curvature > self.resolution:
                return -slope / curvature
            if abs(slope) <= negligible and curvature >= -self.resolution:
                return 0.0
            distance = min(abs(slope) / max(abs(curvature), 1e-300), 1 / (spread or 1))
            return -math.copysign(distance, slope)

        spreads = self.slopes
        if self.lowest() <= self.resolution:
            spreads = abs(self.basis) / size if isinstance(size, float) else self._spreads(size)
        return dot(self.basis, each(move, self.slopes, self.curvatures, spreads))

    def correction(self, gradient: Point, stiff: float) -> Point:
        """The step back to a valley's floor, along the modes that curve more than `stiff`."""
        slopes = dot(gradient, self.basis)
        moves = each(lambda s, c: -s / c if c > stiff else 0.0, slopes, self.curvatures)
        return dot(self.basis, moves)

    def _spreads(self, size: Point) -> Point:
        return (abs(self.basis) / size[:, None]).max(axis=0)


def decompose(hessian: Any, gradient: Point, size: Point, held: Point) -> Quadratic | None:
    """Diagonalize the Hessian after scaling it to entries of about 1."""
    if isinstance(hessian, float):
        if held:
            return Quadratic(0.0, 0.0, 1.0, 0.0)
        if not math.isfinite(hessian + gradient):
            return None
        unit = abs(hessian) ** -0.5 if hessian else size
        return Quadratic(unit, unit * gradient, math.copysign(bool(hessian), hessian), 0.0)

    free = np.flatnonzero(~held)
    hessian, gradient = hessian[np.ix_(free, free)], gradient[free]
    if not (np.isfinite(hessian).all() and np.isfinite(gradient).all()):
        return None
    units = _balance(hessian, gradient, size[free])
    balanced = hessian * units * units[:, None]
    if not np.isfinite(balanced).all():
        return None
    if np.count_nonzero(balanced) > np.count_nonzero(diagonal := np.diagonal(balanced)):
        curvatures, vectors = np.linalg.eigh(balanced)
    else:
        curvatures, vectors = np.sort(diagonal), np.eye(len(free))[np.argsort(diagonal)].T
    basis = np.zeros((len(held), len(free)))
    basis[free] = vectors * units[:, None]
    resolution = 2e-15 * largest(curvatures) * math.sqrt(len(free))
    return Quadratic(basis, gradient @ basis[free], curvatures, resolution)


def _balance(hessian: Any, gradient: Point, size: Point) -> Point:
    """Units in which each row's largest entry is near 1 (Ruiz's equilibration)."""
    magnitudes = abs(hessian)
    units = np.diagonal(magnitudes) ** -0.5
    if (magnitudes * units * units[:, None]).max(initial=0) < 2:
        return units
    units = np.where(gradient != 0, np.sqrt(size / abs(gradient)), size).clip(1e-150, 1e150)
    for _ in range(10):
        rows = (magnitudes * units).max(axis=1) * units
        units = units / np.sqrt(np.where(rows > 0, rows, 1))
    return units
