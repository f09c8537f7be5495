"""A least-squares problem near a point, reduced to one small triangle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import TINY, Array, Flags

RANK_TOLERANCE = 5e-14  # of the greatest singular value, with columns scaled to length 1
_SAFE_TO_SQUARE = 1e-7  # the least eigenvalue of JᵀJ, so scaled, that leaves Cholesky 9 digits
_ROUNDING_OF_SQUARES = 1e-13  # of such an eigenvalue


class Modes(NamedTuple):
    """The singular value decomposition, greatest first."""

    singular: Array
    residuals: Array  # along each mode
    basis: Array  # each mode's direction, as a column


class Linearization(NamedTuple):
    """|J·step + r|²/rows = |triangle·step + projected|² + a constant."""

    triangle: Array
    projected: Array

    @classmethod
    def from_triangles(cls, parts: Sequence[Array], rows: int) -> Linearization:
        """By QR, from the triangle of each block of [J r]."""
        size = parts[0].shape[1] - 1
        whole = triangle_of(np.vstack([*parts, np.zeros((size, size + 1))])) / rows**0.5
        return cls(whole[:size, :size], whole[:size, size])

    @classmethod
    def from_products(cls, products: Array) -> Linearization | None:
        """By Cholesky, from [J r]ᵀ[J r]/rows, unless squaring has lost digits that count."""
        lengths = np.sqrt(np.diagonal(products)[:-1])
        scaled = products[:-1, :-1] / lengths / lengths[:, None]
        if not np.isfinite(scaled).all():
            return None
        try:  # which tests its least eigenvalue
            np.linalg.cholesky(scaled - _SAFE_TO_SQUARE * np.eye(len(scaled)))
        except np.linalg.LinAlgError:
            return None
        lower = np.linalg.cholesky(scaled)
        return cls(lower.T * lengths, np.linalg.solve(lower, products[-1, :-1] / lengths))

    @classmethod
    def from_singular_products(cls, products: Array, rank: int) -> Linearization | None:
        """By eigenvalues, if just `rank` of them are safe and the others are mere rounding."""
        lengths = np.sqrt(np.diagonal(products)[:-1])
        units = np.where(lengths > TINY, lengths, 1)
        if not np.isfinite(scaled := products[:-1, :-1] / units / units[:, None]).all():
            return None
        values, directions = np.linalg.eigh(scaled)
        is_kept = values >= _SAFE_TO_SQUARE
        if is_kept.sum() != rank or (abs(values[~is_kept]) > _ROUNDING_OF_SQUARES).any():
            return None
        roots, kept = np.sqrt(values[is_kept]), directions[:, is_kept].T
        projected = kept @ (products[-1, :-1] / units) / roots
        return cls.from_triangles(
            [np.column_stack([roots[:, None] * kept * lengths, projected])], 1
        )

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.triangle).all() and np.isfinite(self.projected).all())

    @property
    def lengths(self) -> Array:
        """Of the Jacobian's columns."""
        return np.asarray(np.hypot.reduce(self.triangle, axis=0))

    @property
    def curvature(self) -> Array:
        """The Gauss-Newton matrix."""
        return np.asarray(self.triangle.T @ self.triangle)

    def modes(self, free: Flags | None = None, lengths: Array | None = None) -> Modes:
        """Of the `free` columns, each divided by its length."""
        free = np.full(len(self.projected), True) if free is None else free
        lengths = self.lengths if lengths is None else lengths
        lengths = np.where(lengths > TINY, lengths, 1)[free]
        left, singular, right = np.linalg.svd(self.triangle[:, free] / lengths, full_matrices=False)
        basis = np.zeros((len(free), len(singular)))
        basis[free] = right.T / lengths[:, None]
        return Modes(singular, self.projected @ left, basis)

    def rank(self, free: Flags | None = None) -> int:
        return int(resolved(self.modes(free).singular).sum())

    def full_step(self, free: Flags) -> tuple[Array, float]:
        """Gauss and Newton's step, and the length of the residual that it would remove."""
        singular, residuals, basis = self.modes(free)
        known = resolved(singular)
        step = -basis[:, known] @ (residuals[known] / singular[known])
        return step, float(np.hypot.reduce(residuals[known], initial=0))


def resolved(singular: Array) -> Flags:
    return singular > RANK_TOLERANCE * float(singular.max(initial=0))


def triangle_of(matrix: Array) -> Array:
    return np.linalg.qr(matrix, mode="r")
