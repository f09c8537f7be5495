"""Start values for a model of counts, from least-squares fits that stand in for it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from gdcli.losses.counts import CountLoss
from gdcli.models.model import Model
from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.space import Array, vector
from gdcli.solve.starts.fits.searches import least_squares_search

# How far the data is drawn towards its mean, until every row's mean is within its range.
_SHRINKAGES = 0.5, 0.9, 0.999


class CountSearch:
    """The parameters in `given` keep their values."""

    def __init__(
        self, fit: FitObjective, box: Box | None, given: Mapping[str, float], seed: int
    ) -> None:
        assert isinstance(fit.loss, CountLoss)
        self._fit, self._loss, self._box, self._given = fit, fit.loss, box, given
        self._search = partial(least_squares_search, box=box, given=given, seed=seed)

    def starts(self) -> list[Array]:
        if self._fit.is_linear:
            return [self._on_link_scale()]
        tried: list[Array] = []
        for stand_ins in self._stand_ins():
            tried += [x for fit in stand_ins for x in self._search(fit).starts()]
            if valid := [x for x in tried if np.isfinite(self._fit.value(x))]:
                return sorted(valid, key=self._fit.thinned.value)
        return tried[:1]

    def canonical(self, x: Array) -> Array:
        if self._fit.is_linear:
            return x
        plain = FitObjective(self._fit.model, replace(self._fit.rows, weights=None))
        equal = self._search(plain).canonical(x)
        return equal if np.isfinite(self._fit.value(equal)) else x

    def moderate(self) -> Array:
        """A point at which no row is near certain, whatever the data says."""
        if self._fit.is_linear:
            return self._on_link_scale()
        _, (shrunk,), *_ = self._stand_ins()
        return self._search(shrunk).starts()[0]

    def _on_link_scale(self) -> Array:
        """The first step of iteratively reweighted least squares, which needs no parameters."""
        sample = self._fit.thinned
        x = np.array([self._given.get(name, 0.0) for name in sample.model.names])
        means = self._loss.smoothed(sample.rows)
        weights = sample.rows.weighted(np.sqrt(self._loss.scatter(means)))
        rows = replace(sample.rows, observed=self._loss.link.of(means), weights=weights)
        has_mean = np.isfinite(sample.for_loss(x, sample.rows))
        linear = FitObjective(sample.predictor, rows[np.flatnonzero(has_mean)])
        if has_mean.any() and linear.linearize(x).is_finite:
            x = x + linear.linearize(x).full_step(~np.isin(sample.model.names, [*self._given]))[0]
        return vector(self._box.clip(x)) if self._box else x

    def _stand_ins(self) -> Iterator[list[FitObjective[Model]]]:
        """The data as it is can ask for a step, and smoothed data can miss a floor."""
        rows, scatter = self._fit.rows, self._loss.scatter
        smoothed = self._loss.smoothed(rows)

        def stand_in(observed: Array, means: Array) -> FitObjective[Model]:
            weights = rows.weighted(scatter(means) ** -0.5)
            return FitObjective(self._fit.model, replace(rows, observed=observed, weights=weights))

        # Weights that follow the noise of each row would pull the curve towards the low ones.
        yield [
            stand_in(rows.observed, (smoothed + smoothed.mean()) / 2),
            stand_in(smoothed, smoothed),
        ]
        for share in _SHRINKAGES:
            shrunk = smoothed + share * (smoothed.mean() - smoothed)
            yield [stand_in(shrunk, shrunk)]
