"""What constraints say of many boxes: which to drop, and a higher bound on the rest."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.intervals.interval import Interval
from gdcli.problem.space import TINY, Array, Flags
from gdcli.solve.proof.enclosure import Enclosure, Ranges

_REWEIGHTINGS = 8  # any multipliers give a true bound, so these need not converge
_LEAST_RESIDUAL = 1e-6  # of the objective's spread over the box
_RIDGE = 1e-10  # since rows may repeat each other
_WORK_OF_AN_ENTRY = 6  # of the Jacobian, in steps of a formula


class RowRanges(NamedTuple):
    """Over each box. The axes are rows, then for slopes variables, then boxes."""

    values: Ranges
    slopes: Ranges
    is_equality: Flags  # a column

    def take(self, chosen: Flags) -> RowRanges:
        return RowRanges(self.values.take(chosen), self.slopes.take(chosen), self.is_equality)

    @property
    def may_bind(self) -> Flags:
        return self.is_equality | (self.values.high > 0) | ~self.values.is_continuous

    def allow(self) -> tuple[Flags, Flags]:
        """Which variables can be lowered, and which raised, with no harm to any row."""
        rises, falls = self.slopes.low >= 0, self.slopes.high <= 0
        is_free = ~self.may_bind[:, None] | rises & falls
        one_sided = ~self.is_equality[:, None]
        return (is_free | one_sided & rises).all(axis=0), (is_free | one_sided & falls).all(axis=0)


class Region:
    """Rows c(x) = 0 or c(x) ≤ 0. Where one has no value, it does not hold."""

    def __init__(self, rows: Sequence[Formula], is_equality: Flags) -> None:
        self._rows, self._is_equality = [*map(Enclosure, rows)], is_equality[:, None]
        self.length = sum(row.length + len(row.variables) for row in rows)
        self._entries = 0

    @property
    def work(self) -> int:
        return sum(row.work for row in self._rows) + _WORK_OF_AN_ENTRY * self._entries

    def values(self, low: Array, high: Array) -> Ranges:
        return _stacked([row.values(low, high) for row in self._rows])

    def with_slopes(self, values: Ranges, low: Array, high: Array) -> RowRanges:
        slopes = _stacked([row.slopes(low, high) for row in self._rows])
        self._entries += slopes.low.size
        return RowRanges(values, slopes, self._is_equality)

    def may_hold(self, values: Ranges) -> Flags:
        fails = (values.low > 0) | self._is_equality & (values.high < 0)
        return ~fails.any(axis=0)

    def holds(self, values: Ranges) -> Flags:
        is_met = (values.high <= 0) & (~self._is_equality | (values.low >= 0))
        return (is_met & values.is_continuous).all(axis=0)


def lagrangian(objective: Ranges, slopes: Ranges, rows: RowRanges, radius: Array) -> list[Ranges]:
    """The value at each box's middle and the slopes of f + λ·c, which is at most f where feasible.

    `objective` and the rows' values are those at the middle. Unlike f, this is level at a minimum
    on a constraint, so its mean-value form closes in on one as fast as on a free minimum.
    """
    is_usable = np.isfinite(rows.slopes.high - rows.slopes.low).all(axis=1)
    is_usable &= np.isfinite(rows.values.high - rows.values.low)
    rows = rows._replace(
        values=_masked(rows.values, is_usable), slopes=_masked(rows.slopes, is_usable[:, None])
    )
    multipliers = _multipliers(slopes, rows, radius)
    return [_plus(objective, multipliers, rows.values), _plus(slopes, multipliers, rows.slopes)]


def _multipliers(slopes: Ranges, rows: RowRanges, radius: Array) -> Array:
    """For each box, from the dual of the linear programme that it is close to.

    That dual maximizes λ·c − Σ|g + Jᵀλ|·radius. A slack joins each row as one more variable, and
    reweighted least squares solves it for all boxes at once.
    """
    pull = np.nan_to_num((slopes.low + slopes.high) / 2 * radius, posinf=0, neginf=0).T
    spread = abs(pull).sum(axis=1, keepdims=True) + TINY
    jacobian = ((rows.slopes.low + rows.slopes.high) / 2 * radius).transpose(2, 0, 1)
    error = ((rows.slopes.high - rows.slopes.low) / 2 * radius).sum(axis=1).T
    values, reach = rows.values.low.T, abs(jacobian).sum(axis=2) + error
    room = np.where(rows.is_equality.T, 0, np.maximum(reach - values, 0) / 2)
    scale = reach + abs(values) + TINY
    pull, jacobian = pull / spread, jacobian / scale[..., None]
    centres, slacks = (values + room) / scale, (error + room) / scale
    residuals, multipliers = np.ones_like(pull), np.ones_like(values)
    for _ in range(_REWEIGHTINGS):
        weighted = jacobian / (abs(residuals) + _LEAST_RESIDUAL)[:, None]
        normal = weighted @ jacobian.mT
        diagonal = np.einsum("kii->ki", normal)
        diagonal += slacks / (abs(multipliers) + _LEAST_RESIDUAL) + _RIDGE * (1 + diagonal)
        wanted = centres - np.matvec(weighted, pull)
        multipliers = np.linalg.solve(normal, wanted[..., None])[..., 0]
        residuals = pull + np.vecmat(multipliers, jacobian)
    found = np.nan_to_num(multipliers * spread / scale, posinf=0, neginf=0).T
    return np.where(rows.is_equality, found, np.maximum(found, 0))


def _plus(first: Ranges, weights: Array, terms: Ranges) -> Ranges:
    products = (
        _interval(weight, weight) * _interval(low, high)
        for weight, low, high in zip(weights, terms.low, terms.high, strict=True)
    )
    total = sum(products, _interval(first.low, first.high))
    return Ranges(np.asarray(total.low), np.asarray(total.high), first.is_continuous)


def _interval(low: Array, high: Array) -> Interval:
    return Interval(cast("float", low), cast("float", high))


def _masked(ranges: Ranges, kept: Flags) -> Ranges:
    return ranges._replace(low=np.where(kept, ranges.low, 0), high=np.where(kept, ranges.high, 0))


def _stacked(rows: Sequence[Ranges]) -> Ranges:
    return Ranges(*map(np.stack, zip(*rows, strict=True)))
