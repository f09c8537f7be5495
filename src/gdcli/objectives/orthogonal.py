"""A fit whose inputs have errors too: each row is as far as the nearest point of the curve.

Each row finds that point for itself, so the time is linear in the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, override

import numpy as np

from gdcli.formula.calculus import gradient
from gdcli.formula.graph import Graph
from gdcli.models.model import Model
from gdcli.objectives.fit import FitObjective
from gdcli.problem.rows import Rows
from gdcli.problem.space import Array, Indexes

_STEPS = 60
_SETTLED = 1e-11  # of an input's error; the distance is then right to the square of this
_ROUNDING = 1e-9  # of a distance: a step that seems to lose so little has not lost
_OFF_THE_CURVE = 1e-3  # of a distance: far more than rounding
_LONGEST = 10  # times Gauss and Newton's step
_MODELS_KEPT = 32


class _Foot(NamedTuple):
    """Near a point of the curve, for each row. Lengths are in units of the errors."""

    squared: Array  # the distance to it
    miss: Array  # the part of that which is in the target
    across: Array  # the signed distance to the tangent there
    cosine: Array  # of the tangent's tilt
    move: Array  # to the tangent's nearest point, in each input


@dataclass(frozen=True, eq=False)
class OrthogonalFit(FitObjective):
    """Its predictions for the loss are the observed values, off by the signed distances."""

    uncertain: tuple[str, ...] = ()  # the names of the inputs that have errors

    @property
    @override
    def is_linear(self) -> bool:
        return False

    @override
    def residuals(self, x: Array) -> Array:
        return self.rows.residuals(self.for_loss(x, self.rows))

    @override
    def for_loss(self, x: Array, rows: Rows) -> Array:
        return rows.observed + rows.unweighted(self._nearest(x, rows)[1].across)

    @override
    def _differentiate(self, x: Array, rows: Rows) -> Sequence[Array]:
        inputs, foot = self._nearest(x, rows)
        _, *slopes = self.model.differentiate(x, inputs)
        return rows.observed + rows.unweighted(foot.across), *(s * foot.cosine for s in slopes)

    def _nearest(self, x: Array, rows: Rows) -> tuple[list[Array], _Foot]:
        """Gauss and Newton's steps, at the secant's length, or halved while they lose."""
        shifts = np.zeros((len(self.uncertain), len(rows)), x.dtype)
        foot, length = self._foot(x, rows, shifts), np.ones(len(rows))
        active: Indexes = np.arange(len(rows))
        for _ in range(_STEPS):
            step = length[active] * foot.move[:, active]
            is_moving = abs(step).max(axis=0) > _SETTLED
            active, step = active[is_moving], step[:, is_moving]
            if not len(active):
                break
            trial = self._foot(x, rows[active], shifts[:, active] + step)
            gains = trial.squared <= foot.squared[active] * (1 + _ROUNDING)
            secant = (step**2).sum(axis=0) / (step * (foot.move[:, active] - trial.move)).sum(
                axis=0
            )
            onward = np.where(secant > 0, np.minimum(secant, _LONGEST), 1)
            length[active] = np.where(gains, onward, length[active] / 2)
            shifts[:, active[gains]] += step[:, gains]
            for known, new in zip(foot, trial, strict=True):
                known[..., active[gains]] = new[..., gains]
        return _shifted(rows, shifts), _to_the_curve(foot)

    def _foot(self, x: Array, rows: Rows, shifts: Array) -> _Foot:
        inputs = _shifted(rows, shifts)
        miss = rows.residuals(self.model.predict(x, inputs))
        pairs = zip(self.uncertain, rows.input_errors.values(), strict=True)
        slopes = [_slope(self.model, name).predict(x, inputs) * error for name, error in pairs]
        tilts = rows.weighted(np.nan_to_num(slopes, posinf=0, neginf=0))
        cosine = (1 + (tilts**2).sum(axis=0)) ** -0.5
        across = (miss - (tilts * shifts).sum(axis=0)) * cosine
        squared = miss**2 + (shifts**2).sum(axis=0)
        return _Foot(squared, miss, across, cosine, -tilts * cosine * across - shifts)


def _to_the_curve(foot: _Foot) -> _Foot:
    """A tangent can pass nearer than the curve: at a corner, at an end, or when still far off."""
    distance = np.sqrt(foot.squared)
    is_off = ~(abs(foot.across) >= distance * (1 - _OFF_THE_CURVE))
    return foot._replace(
        across=np.where(is_off, np.copysign(distance, foot.miss), foot.across),
        cosine=np.where(is_off, abs(foot.miss) / distance, foot.cosine),
    )


def _shifted(rows: Rows, shifts: Array) -> list[Array]:
    inputs = list(rows.inputs)
    for (index, error), shift in zip(rows.input_errors.items(), shifts, strict=True):
        inputs[index] = inputs[index] + error * shift
    return inputs


@lru_cache(_MODELS_KEPT)
def _slope(model: Model, name: str) -> Model:
    return model.rewritten(partial(_derivative, name))


def _derivative(name: str, graph: Graph, root: int) -> int:
    return gradient(graph, root, [name])[0]
