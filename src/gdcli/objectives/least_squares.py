"""A model on rows of data: half the mean squared error, in blocks that fit the processor's cache.

The whole Jacobian is never held. Blocks are fixed and combined in order, so that results do not
depend on the number of threads.
"""

import copy
import math
import os
import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gdcli.core.objective import Objective, Sample
from gdcli.core.quadratic import Quadratic
from gdcli.formula.calculus import linear_among
from gdcli.formula.compiled import Formula
from gdcli.objectives.linearization import RANK_TOLERANCE, Linearization, resolved, triangle_of
from gdcli.problem.space import EPSILON, Point

BLOCK = 8_192
_FEW_PARAMETERS = 32  # up to here, JᵀJ costs little more than the gradient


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
        self.linear = linear_among(formula.graph, formula.root, self.names)
        self.is_linear = len(self.linear) == len(self.names)
        self._memo: dict[tuple, Any] = {}

    @property
    def cost(self) -> int:  # type: ignore[override]
        return 20 + self.formula.length * (1 + self.rows // 500)

    @property
    def is_large(self) -> bool:
        return self.rows > 8 * BLOCK

    def sketch(self) -> LeastSquares:
        return (
            self._remembered(("sketch",), lambda: self.subset(2 * BLOCK)) if self.is_large else self
        )

    def point(self, values: Sequence[float]) -> Point:
        return np.array(values, dtype=float)

    def subset(self, most: int, seed: int = 0, also: Any = ()) -> LeastSquares:
        """The same on one random row from each stretch: every k-th row could alias a wave."""
        if self.rows <= most:
            return self
        rows = ((np.arange(most) + _jitter(most, seed)) * (self.rows / most)).astype(int)
        return self.on_rows(np.union1d(rows, also) if len(also) else rows)

    def on_rows(self, rows: np.ndarray) -> LeastSquares:
        return self._changed(
            rows=len(rows),
            inputs=[column[rows] for column in self.inputs],
            observed=self.observed[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def with_huber(self, threshold: float | None) -> LeastSquares:
        return self if threshold == self.huber else self._changed(huber=threshold)

    def with_observed(self, observed: np.ndarray) -> LeastSquares:
        return self._changed(observed=observed)

    def weighted(self, values: Any, rows: Any = slice(None)) -> np.ndarray:
        return values if self.weights is None else values * self.weights[rows]

    def predictions(self, x: Point, rows: Any = slice(None)) -> np.ndarray:
        return self.formula.value.on_arrays(*self._arguments(x, rows))[0]

    def residuals(self, x: Point, rows: Any = slice(None)) -> np.ndarray:
        return self.weighted(self.predictions(x, rows) - self.observed[rows], rows)

    def block(self, x: Point, rows: Any) -> np.ndarray:
        """The Jacobian's columns and then the residuals, as the rows of an array."""
        predicted, *slopes = self.formula.gradient.on_arrays(*self._arguments(x, rows))
        residuals = predicted - self.observed[rows]
        block = np.empty((len(slopes) + 1, len(residuals)), x.dtype)
        for row, values in zip(block, (*slopes, residuals), strict=True):
            row[:] = values
        if math.isnan(block.sum()):  # 0·inf, as in the slope of x^b at x = 0, whose limit is 0
            np.nan_to_num(block[:-1], copy=False, posinf=np.inf, neginf=-np.inf)
        block = self.weighted(block, rows)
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
        if not precise or self.rows > BLOCK or not rough.is_finite:
            return rough
        singular, _, basis = rough.modes()
        if not (resolved(singular).all() and singular[-1] < 0.01):
            return rough
        block = self.block(x.astype(np.longdouble), slice(None))
        gradient = block[:-1] @ block[-1] / self.rows
        along = (gradient @ basis).astype(float) / singular**2
        return rough._replace(projected=rough.triangle @ basis @ along)

    def quadratic(self, here: Sample, held: Point) -> Quadratic | None:
        linearization = self.linearize(here.x, precise=True)
        if not linearization.is_finite:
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

    def goal_met(self, x: Point) -> str | None:
        part = self.sketch()
        blur = (
            30 * EPSILON * np.mean(np.sort(abs(part.weighted(part.observed)))[: part.rows // 2 + 1])
        )
        return "the model matches every row" if self._products(x)[0] <= blur**2 else None

    def is_blurred(self, x: Point) -> bool:
        if self.is_linear:
            return False
        part = self.subset(500)
        (bounds,) = self.formula.rounding.on_arrays(*part._arguments(x, slice(None)))
        blur = EPSILON * np.mean(np.nan_to_num(part.weighted(bounds), posinf=0))
        return bool(blur > max(1e-3 * math.sqrt(2 * part.value(x)), 1e-9 * part._typical))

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

        size = 2 * BLOCK if self.is_large and len(self.names) < _FEW_PARAMETERS else BLOCK
        starts = range(0, self.rows, size)
        return list((map if len(starts) < 4 else _pool().map)(quiet, starts))

    def _arguments(self, x: Point, rows: Any) -> list:
        return [*x, *self.fixed, *(c[rows].astype(x.dtype, copy=False) for c in self.inputs)]

    def _changed(self, **changes: Any) -> LeastSquares:
        other = copy.copy(self)
        vars(other).update(changes, _memo={})
        return other

    def _loss(self, residuals: np.ndarray) -> float:
        if not self.huber:
            return squares(residuals) / 2
        inner = residuals.clip(-self.huber, self.huber)
        return float(np.sum(inner * (residuals - inner / 2)))

    @property
    def _typical(self) -> float:
        """The size of an observed value."""
        norm = self._remembered(("norm",), lambda: squares(self.weighted(self.observed)))
        return math.sqrt(norm / self.rows)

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
            loss = self._loss(self.residuals(x, rows)) if self.huber else products[-1, -1] / 2
            return loss, products

        def total() -> tuple[float, Any]:
            losses, products = zip(*self.over_blocks(multiply), strict=True)
            return float(sum(losses)) / self.rows, sum(products) / self.rows

        return self._remembered(("products", x.tobytes()), total)

    def _triangulate(self, x: Point) -> Linearization:
        has_products = self.rows > BLOCK and len(x) <= _FEW_PARAMETERS
        quick = Linearization.from_products(self._products(x)[1]) if has_products else None
        return quick or Linearization.from_triangles(
            self.over_blocks(lambda rows: triangle_of(self.block(x, rows).T)), self.rows
        )

    def _is_always_lost(self, x: Point, held: Point, lost: int) -> bool:
        """Whether so many directions change nothing at other points too, as in a*b*x."""
        if self.is_linear:
            return True
        jitter = 0.2 + 0.8 * _jitter(len(x), 0)
        points = [x + share * jitter * self.size(x) for share in (1e-2, 1e-5, 1e-8)]
        # A parameter that has run off towards infinity regains its effect on the way back.
        for index in np.argsort(-abs(x))[:8]:
            points += [np.where(np.arange(len(x)) == index, x / cut, x) for cut in (3, abs(x) + 1)]
        for nearby in map(self.subset(BLOCK).linearize, points):
            if nearby.is_finite and nearby.rank(~held) > (~held).sum() - lost:
                return False
        return not self.underflows(x)

    def _remembered(self, key: tuple, compute: Callable[[], Any]) -> Any:
        if key not in self._memo:
            if len(self._memo) > 16:
                del self._memo[next(iter(self._memo))]
            self._memo[key] = compute()
        return self._memo[key]


def _jitter(count: int, seed: int) -> np.ndarray:
    """Uniform in [0, 1), without the cost of importing NumPy's generators."""
    return np.frombuffer(random.Random(seed).randbytes(4 * count), "<u4") / 2.0**32


def squares(values: np.ndarray) -> float:
    """Their sum. A dot product's last digits would depend on the number of threads."""
    return float(np.einsum("i,i", values, values))


@cache
def _pool() -> Any:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
