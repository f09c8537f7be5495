"""A least-squares problem near a point, reduced to one small triangle."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

RANK_TOLERANCE = 5e-14  # of the greatest singular value, with columns scaled to length 1


class Linearization(NamedTuple):
    """|J·step + r|²/rows = |triangle·step + projected|² + a constant."""

    triangle: np.ndarray
    projected: np.ndarray

    @classmethod
    def from_triangles(cls, parts: Sequence[np.ndarray], rows: int) -> Linearization:
        """By QR, from the triangle of each block of [J r]."""
        size = parts[0].shape[1] - 1
        whole = triangle_of(np.vstack([*parts, np.zeros((size, size + 1))])) / rows**0.5
        return cls(whole[:size, :size], whole[:size, size])

    @classmethod
    def from_products(cls, products: np.ndarray) -> Linearization | None:
        """By Cholesky, from [J r]ᵀ[J r]/rows, unless squaring has lost digits that count."""
        lengths = np.sqrt(np.diagonal(products)[:-1])
        scaled = products[:-1, :-1] / lengths / lengths[:, None]
        if not np.isfinite(scaled).all() or np.linalg.eigvalsh(scaled)[0] < 1e-7:
            return None
        lower = np.linalg.cholesky(scaled)
        return cls(lower.T * lengths, np.linalg.solve(lower, products[-1, :-1] / lengths))

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.triangle).all() and np.isfinite(self.projected).all())

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot.reduce(self.triangle, axis=0)

    def modes(
        self, free: np.ndarray | None = None, lengths: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """Singular values, greatest first; the residual along each; and each one's direction."""
        free = np.full(len(self.projected), True) if free is None else free
        lengths = self.lengths if lengths is None else lengths
        lengths = np.where(lengths > 1e-300, lengths, 1)[free]
        left, singular, right = np.linalg.svd(self.triangle[:, free] / lengths, full_matrices=False)
        basis = np.zeros((len(free), len(singular)))
        basis[free] = right.T / lengths[:, None]
        return singular, self.projected @ left, basis

    def rank(self, free: np.ndarray | None = None) -> int:
        return int(resolved(self.modes(free)[0]).sum())

    def full_step(self, free: np.ndarray) -> tuple[np.ndarray, float]:
        """Gauss and Newton's step, and the length of the residual that it would remove."""
        singular, residuals, basis = self.modes(free)
        known = resolved(singular)
        step = -basis[:, known] @ (residuals[known] / singular[known])
        return step, float(np.hypot.reduce(residuals[known], initial=0))


def resolved(singular: np.ndarray) -> np.ndarray:
    return singular > RANK_TOLERANCE * singular.max(initial=0)


def triangle_of(matrix: np.ndarray) -> Any:
    return np.linalg.qr(matrix, mode="r")
