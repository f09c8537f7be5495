"""A model on rows of data: half the mean squared error, in blocks that fit the processor's cache.

The whole Jacobian is never held. Blocks are fixed and combined in order, so that results do not
depend on the number of threads.
"""

import copy
import math
import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from gdcli.core.objective import Objective, Sample
from gdcli.core.quadratic import Quadratic
from gdcli.core.space import EPSILON, Point
from gdcli.formula.calculus import linear_among
from gdcli.formula.compiled import Formula

BLOCK = 8_192
RANK_TOLERANCE = 5e-14  # of the greatest singular value, with columns scaled to length 1
_FEW_PARAMETERS = 32  # up to here, JᵀJ costs little more than the gradient


class Linearization(NamedTuple):
    """|J·step + r|²/rows = |triangle·step + projected|² + a constant."""

    triangle: np.ndarray
    projected: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot.reduce(self.triangle, axis=0)

    def modes(self, free: np.ndarray, lengths: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """Singular values, greatest first; the residual along each; and each one's direction."""
        lengths = self.lengths if lengths is None else lengths
        lengths = np.where(lengths > 1e-300, lengths, 1)[free]
        left, singular, right = np.linalg.svd(self.triangle[:, free] / lengths, full_matrices=False)
        basis = np.zeros((len(free), len(singular)))
        basis[free] = right.T / lengths[:, None]
        return singular, self.projected @ left, basis


def resolved(singular: np.ndarray) -> np.ndarray:
    return singular > RANK_TOLERANCE * singular.max(initial=0)


class LeastSquares(Objective):
    """`weights` multiply the residuals. Past `huber`, a residual costs only its length."""

    has_data = True

    def __init__(
        self,
        formula: Formula,
        fixed: Sequence[float],
        inputs: Sequence[np.ndarray],
        observed: np.ndarray,
        weights: np.ndarray | None = None,
        huber: float | None = None,
    ) -> None:
        super().__init__(formula.variables)
        self.formula, self.fixed, self.inputs = formula, list(map(np.float64, fixed)), list(inputs)
        self.observed, self.weights, self.huber = observed, weights, huber
        self.rows = len(observed)
        self.cost = 20 + formula.length * (1 + self.rows // 500)
        self.linear = linear_among(formula.graph, formula.root, self.names)
        self.is_linear = len(self.linear) == len(self.names)
        self._memo: dict[tuple, Any] = {}

    def point(self, values: Sequence[float]) -> Point:
        return np.array(values, dtype=float)

    def subset(self, most: int, seed: int = 0) -> "LeastSquares":
        """The same on a random choice of rows, which unlike every k-th row aliases nothing."""
        if self.rows <= most:
            return self
        rows = np.sort(np.random.default_rng(seed).choice(self.rows, most, replace=False))
        inputs, weights = [c[rows] for c in self.inputs], self._weights(rows)
        part = LeastSquares(
            self.formula, self.fixed, inputs, self.observed[rows], weights, self.huber
        )
        part.box, part.scale = self.box, getattr(self, "scale", None)
        return part

    def with_huber(self, threshold: float | None) -> "LeastSquares":
        other = copy.copy(self)
        other.huber, other._memo = threshold, {}
        return other

    def residuals(self, x: Point, rows: Any = slice(None)) -> np.ndarray:
        (predicted,) = self.formula.value.on_arrays(*self._arguments(x, rows))
        residuals = predicted - self.observed[rows]
        return residuals if self.weights is None else residuals * self.weights[rows]

    def block(self, x: Point, rows: Any) -> np.ndarray:
        """The Jacobian's columns and then the residuals, as the rows of an array."""
        predicted, *slopes = self.formula.gradient.on_arrays(*self._arguments(x, rows))
        residuals = predicted - self.observed[rows]
        block = np.empty((len(slopes) + 1, len(residuals)), x.dtype)
        for row, values in zip(block, (*slopes, residuals), strict=True):
            row[:] = values
        if math.isnan(block.sum()):  # 0·inf, as in the slope of x^b at x = 0, whose limit is 0
            np.nan_to_num(block[:-1], copy=False, posinf=np.inf, neginf=-np.inf)
        if self.weights is not None:
            block *= self.weights[rows]
        if self.huber:
            block *= np.sqrt(np.minimum(1, self.huber / abs(block[-1])))
        return block

    def value(self, x: Point) -> float:
        self.evaluations += 1
        return sum(self.over_blocks(lambda rows: self._loss(self.residuals(x, rows)))) / self.rows

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.evaluations += 1
        value, products = self._products(x)
        return value, products[-1, :-1]

    def hessian(self, x: Point) -> Any:
        """Gauss and Newton's, which is exact for a linear model and near a good fit."""
        triangle = self.linearize(x).triangle
        return triangle.T @ triangle

    def linearize(self, x: Point, precise: bool = False) -> Linearization:
        """`precise` takes Jᵀr in extended precision, which badly conditioned fits need."""
        rough = self._remembered(("triangle", x.tobytes()), lambda: self._triangulate(x))
        if not precise or self.rows > 16 * BLOCK or not np.isfinite(rough.triangle).all():
            return rough
        singular, _, basis = rough.modes(np.full(len(x), True))
        if not (resolved(singular).all() and singular[-1] < 1e-3):
            return rough

        def moment(rows: slice) -> np.ndarray:
            block = self.block(x.astype(np.longdouble), rows)
            return block[:-1] @ block[-1]

        gradient = np.sum(self.over_blocks(moment), axis=0) / self.rows
        along = (gradient @ basis).astype(float) / singular**2
        return rough._replace(projected=rough.triangle @ basis @ along)

    def quadratic(self, here: Sample, held: Point) -> Quadratic | None:
        linearization = self.linearize(here.x, precise=True)
        if not np.isfinite(linearization.triangle).all():
            return None
        singular, residuals, basis = (part[..., ::-1] for part in linearization.modes(~held))
        lost = int((~resolved(singular)).sum())
        valley = lost > 0 and self._is_always_lost(here.x, held, lost)
        kept = slice(lost * valley, None)
        resolution = (RANK_TOLERANCE * singular.max(initial=0)) ** 2
        slopes, exact = singular * residuals, self.is_linear and not self.huber
        return Quadratic(
            basis[:, kept], slopes[kept], singular[kept] ** 2, resolution, exact, valley
        )

    def rounding(self, x: Point) -> float:
        blur = EPSILON * (2 * self._typical + float(self._lengths(x) @ abs(x)))
        value = self._products(x)[0]
        return (math.sqrt(2 * value) + blur) * blur + 8 * EPSILON * value

    def set_scale(self, start: Point) -> None:
        """A parameter that starts near 0 is as large as it must be to matter."""
        natural = np.nan_to_num(0.01 * self._typical / self._lengths(start), posinf=1.0)
        limits = [np.inf if name in self.linear else 1.0 for name in self.names]
        scale = np.maximum(abs(start), np.minimum(natural, limits))
        self.scale = np.where(scale > 0, scale, 1.0)

    def undefined_step(self, x: Point) -> str | None:
        for row in np.flatnonzero(~np.isfinite(self.residuals(x)))[:1]:
            names = [*self.names, *self.formula.others]
            values = map(float, self._arguments(x, row))
            return self.formula.undefined_step(dict(zip(names, values, strict=True)))
        return None

    def underflows(self, x: Point) -> bool:
        dead = self._lengths(x) < 1e-150
        return bool(dead.any()) and self.formula.underflows(*self._arguments(x, slice(BLOCK)))

    def over_blocks(self, work: Callable[[slice], Any]) -> list:
        def quiet(start: int) -> Any:
            with np.errstate(all="ignore"):
                return work(slice(start, start + size))

        size = 2 * BLOCK if self.rows > 16 * BLOCK and len(self.names) < _FEW_PARAMETERS else BLOCK
        starts = range(0, self.rows, size)
        return list((map if len(starts) < 4 else _pool().map)(quiet, starts))

    def _arguments(self, x: Point, rows: Any) -> list:
        return [*x, *self.fixed, *(c[rows].astype(x.dtype, copy=False) for c in self.inputs)]

    def _weights(self, rows: Any) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def _loss(self, residuals: np.ndarray) -> float:
        inner = residuals.clip(-self.huber, self.huber) if self.huber else residuals
        return float(inner @ residuals - inner @ inner / 2 if self.huber else inner @ inner / 2)

    @cached_property
    def _typical(self) -> float:
        observed = self.observed if self.weights is None else self.observed * self.weights
        return math.sqrt(observed @ observed / self.rows)

    def _lengths(self, x: Point) -> np.ndarray:
        products = self._products(x)[1]
        return (
            np.sqrt(np.diagonal(products)[:-1]) if len(products) > 1 else self.linearize(x).lengths
        )

    def _products(self, x: Point) -> tuple[float, np.ndarray]:
        """The value, and [J r]ᵀ[J r]/rows; for many parameters only its last row."""

        def multiply(rows: slice) -> tuple[float, np.ndarray]:
            block = self.block(x, rows)
            products = (block if len(x) <= _FEW_PARAMETERS else block[-1:]) @ block.T
            return self._loss(self.residuals(x, rows)) if self.huber else products[
                -1, -1
            ] / 2, products

        def total() -> tuple[float, np.ndarray]:
            losses, products = zip(*self.over_blocks(multiply), strict=True)
            return float(sum(losses)) / self.rows, sum(products) / self.rows

        return self._remembered(("products", x.tobytes()), total)

    def _triangulate(self, x: Point) -> Linearization:
        """By QR. On many rows Cholesky serves instead, where squaring loses no digit that counts."""
        size = len(x)
        if self.rows > BLOCK and size <= _FEW_PARAMETERS:
            products, lengths = self._products(x)[1], self._lengths(x)
            scaled = products[:-1, :-1] / lengths / lengths[:, None]
            if np.isfinite(scaled).all() and np.linalg.eigvalsh(scaled)[0] > 1e-7:
                lower = np.linalg.cholesky(scaled)
                return Linearization(
                    lower.T * lengths, np.linalg.solve(lower, products[-1, :-1] / lengths)
                )
        parts = self.over_blocks(lambda rows: np.linalg.qr(self.block(x, rows).T, mode="r"))
        whole = np.linalg.qr(np.vstack([*parts, np.zeros((size, size + 1))]), mode="r")
        whole /= math.sqrt(self.rows)
        return Linearization(whole[:size, :size], whole[:size, size])

    def _is_always_lost(self, x: Point, held: Point, lost: int) -> bool:
        """Whether so many directions change nothing at other points too, as in a*b*x."""
        if self.is_linear:
            return True
        jitter = np.random.default_rng(0).uniform(0.2, 1, len(x))
        for share in (1e-2, 1e-5, 1e-8):
            nearby = self.subset(BLOCK).linearize(x + share * jitter * self.size(x))
            if (
                np.isfinite(nearby.triangle).all()
                and resolved(nearby.modes(~held)[0]).sum() > (~held).sum() - lost
            ):
                return False
        return not self.underflows(x)

    def _remembered(self, key: tuple, compute: Callable[[], Any]) -> Any:
        if key not in self._memo:
            if len(self._memo) > 8:
                del self._memo[next(iter(self._memo))]
            self._memo[key] = compute()
        return self._memo[key]


@cache
def _pool() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
