"""Many small least-squares problems of one model, side by side in arrays.

A lane is one trial point on one group's rows. Lanes run along the last axis of every array, so
that each operation of the formula is one long loop.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.models.formula import FormulaModel
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array, Indexes

_CELLS = 16_000  # rows times lanes in one go, to stay in the processor's cache


class Stack:
    """`rows` have a column for each group. A short one repeats its last row, at no weight."""

    def __init__(self, model: FormulaModel, rows: Rows, sizes: Indexes) -> None:
        self.model, self.rows, self.sizes = model, rows, sizes
        self._formulas = {tuple(range(len(model.names))): model.formula}

    @classmethod
    def of(cls, model: FormulaModel, groups: Sequence[Rows]) -> Stack:
        sizes = np.array([len(rows) for rows in groups])
        depths = np.arange(sizes.max())[:, None]
        places = np.cumsum(sizes) - sizes + np.minimum(depths, sizes - 1)

        def laid_out(parts: Sequence[Array]) -> Array:
            return np.asarray(np.concatenate(parts)[places])

        inputs = tuple(map(laid_out, zip(*(rows.inputs for rows in groups), strict=True)))
        given = [rows.weights for rows in groups if rows.weights is not None]
        weights = laid_out(given) if given else None
        if (is_padding := depths >= sizes).any():
            weights = np.where(is_padding, 0.0, 1.0 if weights is None else weights)
        return cls(model, Rows(inputs, laid_out([g.observed for g in groups]), weights), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def matching(self, points: Array) -> Stack:
        """With what each group's point predicts in place of its data."""
        predicted = self.model.predict(points, self.rows.inputs)
        observed = np.broadcast_to(predicted, self.rows.observed.shape)
        return Stack(self.model, replace(self.rows, observed=observed), self.sizes)

    def total_squares(self) -> Array:
        """For each group, about its mean."""
        shares = self.rows.weighted(np.ones(self.rows.observed.shape)) ** 2
        mean = np.average(self.rows.observed, axis=0, weights=shares)
        return np.asarray(np.sum(shares * (self.rows.observed - mean) ** 2, axis=0))

    def data_squares(self) -> Array:
        return np.asarray(np.sum(self.rows.weighted(self.rows.observed) ** 2, axis=0))

    def products(self, free: tuple[int, ...], points: Array, groups: Indexes) -> Array:
        """[J r]ᵀ[J r] of each lane, by the `free` parameters. Where undefined, rᵀr is inf."""
        gradient, order = self._by(free).gradient, self._order(free)
        products = np.empty((len(free) + 1, len(free) + 1, len(groups)))
        step = 1 + _CELLS // len(self.rows)
        for lanes in (slice(start, start + step) for start in range(0, len(groups), step)):
            chosen = groups[lanes]
            inputs = (column.take(chosen, axis=1) for column in self.rows.inputs)
            predicted, *slopes = gradient.on_arrays(
                *points[order, lanes], *self.model.fixed, *inputs
            )
            system = np.empty((len(free) + 1, len(self.rows), len(chosen)))
            for line, slope in zip(system, slopes, strict=False):
                line[:] = slope
            np.subtract(predicted, self.rows.observed.take(chosen, axis=1), out=system[-1])
            # 0·inf, as in the slope of x^b at x = 0, whose limit is 0
            np.copyto(system[:-1], 0, where=np.isnan(system[:-1]))
            if self.rows.weights is not None:
                system *= self.rows.weights.take(chosen, axis=1)
            products[..., lanes] = _multiplied(system)
        products[-1, -1, ~np.isfinite(products).all(axis=(0, 1))] = np.inf
        return products

    def _order(self, free: tuple[int, ...]) -> list[int]:
        return [*free, *(index for index in range(len(self.model.names)) if index not in free)]

    def _by(self, free: tuple[int, ...]) -> Formula:
        if free not in self._formulas:
            whole, names = self.model.formula, [self.model.names[i] for i in self._order(free)]
            others = [*names[len(free) :], *whole.others]
            self._formulas[free] = Formula(whole.graph, whole.root, names[: len(free)], others)
        return self._formulas[free]


def alike_in_size(sizes: Sequence[int]) -> Iterator[list[int]]:
    """Sets of groups to stack together, so that less than half of each stack is padding."""
    waiting = sorted(range(len(sizes)), key=lambda group: -sizes[group])
    while waiting:
        alike = [group for group in waiting if 2 * sizes[group] > sizes[waiting[0]]]
        yield sorted(alike)
        waiting = waiting[len(alike) :]


def _multiplied(system: Array) -> Array:
    _, rows, lanes = system.shape
    if rows < lanes:
        return np.asarray(np.einsum("irl,jrl->ijl", system, system))
    by_lane = np.ascontiguousarray(system.transpose(2, 0, 1))
    return np.asarray((by_lane @ by_lane.mT).transpose(1, 2, 0))
