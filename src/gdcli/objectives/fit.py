"""The mean loss of a model on rows. The whole Jacobian is never held."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self, override

import numpy as np

from gdcli.losses.links import Link
from gdcli.losses.loss import Loss
from gdcli.losses.squared import SQUARED
from gdcli.models.formula import FormulaModel
from gdcli.models.model import Model
from gdcli.objectives.blocks import BLOCK, over_blocks
from gdcli.problem.linearization import Linearization, resolved, triangle_of
from gdcli.problem.objective import Objective
from gdcli.problem.problem import Problem
from gdcli.problem.rows import Rows, sum_of_squares
from gdcli.problem.space import EPSILON, Array, Indexes, Point, vector
lazy from gdcli.models.centring import origin

_MANY_ROWS = 8 * BLOCK  # past this, a sample of the rows does much of the work
_FEW_PARAMETERS = 32  # up to here, JᵀJ costs little more than the gradient
_ILL_CONDITIONED = 0.01  # a singular value below this makes the rounding of Jᵀr count
_REMEMBERED = 16  # points, since a pass over the rows is asked about many times
_OVERHEAD, _ROWS_PER_MICROSECOND = 20, 500  # of an evaluation, and of one operation in it
_MATTERS = 0.01  # of the data: a parameter that can change the predictions so much has an effect
_AT_EDGE = 1e-8  # the root of the variance that a certain row is given
_NO_EFFECT = 1e-11  # of the data: what is left of a parameter that has run off, near a perfect fit
_DEAD = 1e-150  # a slope whose square underflows
_SUM_ROUNDING = 8 * EPSILON  # of a pairwise sum over the rows
_EXACT_MATCH = 30 * EPSILON  # of a small observed value
_NOISE_ROWS = 500  # enough to tell how the model rounds
_NOISE_OF_RESIDUALS, _NOISE_OF_DATA = 1e-3, 1e-9  # rounding above both has shaped the fit


@dataclass(frozen=True, eq=False)
class FitObjective[M: Model = Model](Objective):
    model: M
    rows: Rows
    loss: Loss = SQUARED

    decimals = None  # predictions are not rounded

    @property
    @override
    def cost(self) -> int:
        return _OVERHEAD + self.model.operations * (1 + len(self.rows) // _ROWS_PER_MICROSECOND)

    @property
    def predictor(self) -> Model:
        """The model on the loss's own scale."""
        return _linked(self.model, self.loss.link) if self.loss.link else self.model

    @property
    def is_linear(self) -> bool:
        return bool(self.predictor.linear.all())

    @property
    def is_quadratic(self) -> bool:
        return self.is_linear and self.loss.is_quadratic

    @property
    def is_large(self) -> bool:
        return len(self.rows) > _MANY_ROWS

    @cached_property
    def thinned(self) -> Self:
        return self.sampled(2 * BLOCK) if self.is_large else self

    def sampled(self, most: int, seed: int = 0, also: Indexes | None = None) -> Self:
        rows = self.rows.sample(most, seed, also)
        return self if rows is self.rows else replace(self, rows=rows)

    def centred(self) -> Self:
        """With each input that is far from 0 counted from its origin."""
        origins = [*map(origin, self.rows.inputs)] if isinstance(self.model, FormulaModel) else []
        if not any(origins):
            return self
        inputs = tuple(map(np.subtract, self.rows.inputs, origins, strict=True))
        return replace(self, rows=replace(self.rows, inputs=inputs))

    def with_loss(self, loss: Loss) -> FitObjective[M]:
        return self if loss is self.loss else replace(self, loss=loss)

    def with_observed(self, observed: Array) -> FitObjective[M]:
        return replace(self, rows=replace(self.rows, observed=observed))

    def predictions(self, x: Array) -> Array:
        return self.model.predict(x, self.rows.inputs)

    def for_loss(self, x: Array, rows: Rows) -> Array:
        """The predictions as the loss takes them."""
        return self.predictor.predict(x, rows.inputs)

    def residuals(self, x: Array) -> Array:
        return self.rows.residuals(self.predictions(x))

    def over_blocks[T](self, work: Callable[[Rows], T]) -> list[T]:
        is_narrow = len(self.model.names) < _FEW_PARAMETERS
        return over_blocks(work, self.rows, 2 * BLOCK if self.is_large and is_narrow else BLOCK)

    def system(self, x: Array, rows: Rows) -> Array:
        """[J r]ᵀ on some rows, weighted as the loss has it, in the precision of x."""
        return self._system(x, rows)[0]

    @override
    def value(self, x: Point) -> float:
        def total(rows: Rows) -> float:
            return self.loss.total(self.for_loss(vector(x), rows), rows)

        return sum(self.over_blocks(total)) / len(self.rows)

    @override
    def evaluate(self, x: Point) -> tuple[float, Array]:
        value, products = self._products(x)
        return value, products[-1, :-1]

    def scatter(self, x: Array) -> float:
        """Half the mean squared residual of its local least-squares problem, roughly."""
        return self.value(x)

    def curvature(self, x: Array) -> Array:
        """Gauss and Newton's Hessian."""
        products = self._products(x)[1]
        return products[:-1, :-1] if len(products) > 1 else self._slope_products(x)

    def linearize(self, x: Point, precise: bool = False) -> Linearization:
        """`precise` takes Jᵀr in extended precision, which badly conditioned fits need."""
        rough = self._linearization(x)
        if not precise or len(self.rows) > BLOCK or not rough.is_finite:
            return rough
        singular, _, basis = rough.modes()
        if not (resolved(singular).all() and singular[-1] < _ILL_CONDITIONED):
            return rough
        system = self.system(vector(x).astype(np.longdouble), self.rows)
        gradient = system[:-1] @ system[-1] / len(self.rows)
        along = (gradient @ basis).astype(float) / singular**2
        return rough._replace(projected=rough.triangle @ basis @ along)

    def by_prediction(self, x: Array, rows: Rows) -> tuple[Array, Array]:
        """The slope and the curvature of each row's loss."""
        predicted = self.model.predict(x, rows.inputs)
        roots = self.loss.root_curvatures(predicted, rows)
        curvatures = np.ones(len(rows)) if roots is None else roots**2
        return curvatures * (predicted - rows.observed), curvatures

    def natural_scale(self, x: Array) -> Array:
        natural = np.nan_to_num(_MATTERS * self._data_size / self._slope_sizes(x), posinf=1.0)
        most = np.where(self.predictor.linear, np.inf, 1.0)
        scale = np.maximum(abs(x), natural.clip(max=most))
        return np.where(scale > 0, scale, 1.0)

    @override
    def rounding(self, x: Point) -> float:
        of_residual = EPSILON * (2 * self._data_size + float(self._slope_sizes(x) @ abs(vector(x))))
        value = self.evaluate(x)[0]
        return (math.sqrt(2 * value) + of_residual) * of_residual + _SUM_ROUNDING * value

    def meets_goal(self, x: Point) -> bool:
        rows = self.thinned.rows
        smaller_half = np.sort(abs(rows.weighted(rows.observed)))[: len(rows) // 2 + 1]
        is_matched = self.evaluate(x)[0] <= float(_EXACT_MATCH * np.mean(smaller_half)) ** 2
        return is_matched and not self.is_noise(x) and not self._is_saturated(vector(x))

    def is_noise(self, x: Point) -> bool:
        part = self.sampled(_NOISE_ROWS)
        bounds = part.rows.weighted(self.model.rounding(vector(x), part.rows.inputs))
        scatter = math.sqrt(2 * part.value(x))
        harmless = max(_NOISE_OF_RESIDUALS * scatter, _NOISE_OF_DATA * part._data_size)
        return bool(np.mean(np.nan_to_num(bounds, posinf=0)) > harmless)

    @override
    def undefined_step(self, x: Point) -> str | None:
        failing = np.flatnonzero(~np.isfinite(self.predictions(vector(x))))
        if not len(failing):
            return None
        return self.model.undefined_step(vector(x), [c[failing[0]] for c in self.rows.inputs])

    @override
    def underflows(self, x: Point) -> bool:
        has_dead_slope = bool((self._slope_sizes(x) < _DEAD).any())
        return has_dead_slope and self.model.underflows(vector(x), self.rows[:BLOCK].inputs)

    @cached_property
    def _data_size(self) -> float:
        return math.sqrt(sum_of_squares(self.rows.weighted(self.rows.observed)) / len(self.rows))

    def _is_saturated(self, x: Array) -> bool:
        """Whether a parameter has no effect even nearby, as in a sigmoid that has become a step."""
        scale = self.natural_scale(x)
        effects = self.thinned._slope_sizes(x + _MATTERS * scale) * scale
        return bool((effects < _NO_EFFECT * self._data_size).any())

    def _slope_products(self, x: Array) -> Array:
        """JᵀJ/rows."""
        blocks = self.over_blocks(lambda rows: (slopes := self.system(x, rows)[:-1]) @ slopes.T)
        return np.asarray(sum(blocks)) / len(self.rows)

    def _slope_sizes(self, x: Point) -> Array:
        """For each parameter, over the rows."""
        products = self._products(x)[1]
        if len(products) == 1:
            return self.linearize(x).lengths
        return np.sqrt(np.diagonal(products)[:-1])

    def _system(self, x: Array, rows: Rows) -> tuple[Array, Array]:
        """The system, and the predictions."""
        predicted, *slopes = self._differentiate(x, rows)
        roots, residuals = self.loss.linearized(predicted, rows)
        system = np.empty((len(slopes) + 1, len(rows)), x.dtype)
        for line, values in zip(system, (*slopes, residuals), strict=True):
            line[:] = values
        if roots is not None:
            system[:-1] *= roots
        if self.loss.link and np.isinf(predicted).any():
            system[:, np.isinf(predicted)] = self._at_edge(
                x, rows[np.flatnonzero(np.isinf(predicted))]
            )
        if math.isnan(system.sum()):  # 0·inf, as in the slope of x^b at x = 0, whose limit is 0
            np.nan_to_num(system[:-1], copy=False, posinf=np.inf, neginf=-np.inf)
        return system, predicted

    def _at_edge(self, x: Array, rows: Rows) -> Array:
        """The system of rows whose mean is at an end of its range, where the link has no slope."""
        means, *slopes = np.broadcast_arrays(*self.model.differentiate(x, rows.inputs))
        inwards = np.where(means == rows.observed, np.where(means > 0, -1, 1), 0)
        return rows.weighted(np.array([*np.divide(slopes, _AT_EDGE), inwards * _AT_EDGE]))

    def _differentiate(self, x: Array, rows: Rows) -> Sequence[Array]:
        inputs = [column.astype(x.dtype, copy=False) for column in rows.inputs]
        return self.predictor.differentiate(x, inputs)

    @cached_property
    def _products(self) -> Callable[[Point], tuple[float, Array]]:
        return _remembering(self._multiply)

    @cached_property
    def _linearization(self) -> Callable[[Point], Linearization]:
        return _remembering(self._triangulate)

    def _multiply(self, x: Array) -> tuple[float, Array]:
        """The value, and [J r]ᵀ[J r]/rows; for many parameters only its last row."""

        def multiply(rows: Rows) -> tuple[float, Array]:
            system, predicted = self._system(x, rows)
            products = (system if len(x) <= _FEW_PARAMETERS else system[-1:]) @ system.T
            if self.loss.is_quadratic:
                return products[-1, -1] / 2, products
            return self.loss.total(predicted, rows), products

        losses, products = zip(*self.over_blocks(multiply), strict=True)
        return float(sum(losses)) / len(self.rows), np.asarray(sum(products)) / len(self.rows)

    def _triangulate(self, x: Array) -> Linearization:
        has_products = len(self.rows) > BLOCK and len(x) <= _FEW_PARAMETERS
        quick = Linearization.from_products(self._products(x)[1]) if has_products else None
        if not quick and has_products and self.is_large:  # a sample tells what is redundant
            sample = self.sampled(BLOCK).linearize(x)
            rank = sample.rank() if sample.is_finite else -1
            quick = Linearization.from_singular_products(self._products(x)[1], rank)
        return quick or Linearization.from_triangles(
            self.over_blocks(lambda rows: triangle_of(self.system(x, rows).T)), len(self.rows)
        )


def fit_in(problem: Problem) -> FitObjective:
    assert isinstance(problem.objective, FitObjective)
    return problem.objective


@lru_cache(_REMEMBERED)
def _linked(model: Model, link: Link) -> Model:
    return model.rewritten(link.of_formula)


def _remembering[T](function: Callable[[Array], T]) -> Callable[[Point], T]:
    on_bytes = lru_cache(_REMEMBERED)(lambda key: function(np.frombuffer(key)))
    return lambda x: on_bytes(vector(x).tobytes())
