"""Where the program fails."""

from collections.abc import Callable

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.surrogate.acquisition import normal_cdf
from gdcli.tuning.surrogate.cube import nearest, squared_distances
from gdcli.tuning.surrogate.process import Prior, Process, Sample, fitted
from gdcli.tuning.surrogate.record import Record

_STEPS = 5  # of Newton's, on the hyperparameters
_POWER = 2  # more than 1, since a failure also teaches little
_MOST_DOUBLINGS = 6


def safety(record: Record, centre: Array, count: int = 100) -> Callable[[Array], Array]:
    """A weight from 0 to 1 for each point, by a classifier on the `count` sites nearest a centre.

    It is a power of the chance that a run works, and the power doubles with each failure in a row.
    """
    points, sites = record.tried(), record.sites.values()
    near = nearest(points, centre, count)
    labels = np.array([1 - 2 * site.failures / site.runs for site in sites])[near]
    if labels.min() == 1:
        return lambda candidates: np.ones(len(candidates))
    unit = np.sqrt(np.mean(squared_distances(points[near], centre))) or 1.0
    ones, width = np.ones(len(near)), len(centre)
    # Mostly a wall, seldom a curved one, and perhaps chance.
    means, deviations = [0, 0, -3, -3, -5, -20] + [0.5] * width, [1, 2, 2, 2, 3, 1] + [1.0] * width
    prior = Prior(np.array(means), np.diag(deviations) ** 2)
    sample = Sample((points[near] - centre) / unit, labels, ones, 0 * ones)
    process = fitted(Process(sample, prior.centre), prior, _STEPS)
    power = _POWER * 2 ** min(record.failures_in_a_row, _MOST_DOUBLINGS)

    def weights(candidates: Array) -> Array:
        mean, variance = process.predict((candidates - centre) / unit)
        return np.asarray(normal_cdf(mean / np.sqrt(variance + process.noise)) ** power)

    return weights
