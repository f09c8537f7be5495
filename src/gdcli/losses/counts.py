"""What the losses for counts share: a mean's scatter follows from the mean itself."""

import math
from typing import ClassVar

import numpy as np

from gdcli.losses.links import Link
from gdcli.losses.loss import Loss
from gdcli.problem.rows import Rows
from gdcli.problem.space import TINY, Array, Flags

# Of a row's miss. Less curvature changes no answer, and its residual would drown the others.
_LEAST_CURVATURE = 1e-8
_WHOLE = 1e-9  # of a count: what arithmetic on the left side may add


class CountLoss(Loss):
    """Half the deviance. Its predictions are on the link's scale."""

    link: ClassVar[Link]
    has_dispersion = False

    def smoothed(self, rows: Rows) -> Array:
        """The observed values, moved off the edges of the mean's range."""
        raise NotImplementedError

    def scatter(self, means: Array) -> Array:
        """The variance of a row of weight 1."""
        raise NotImplementedError


def scored(misses: Array, variances: Array, rows: Rows) -> tuple[Array, Array]:
    """Fisher's scoring, for a link by which the mean's slope is its variance."""
    roots = np.sqrt(np.maximum(variances, _LEAST_CURVATURE * abs(misses)))
    return rows.weighted(roots), rows.weighted(misses / (roots + TINY))


def divergences(observed: Array, log_means: Array) -> Array:
    """Half of Poisson's deviance for each row, in a form that does not cancel."""
    excess = log_means - np.log(observed)
    return np.where(observed > 0, observed * (np.expm1(excess) - excess), np.exp(log_means))


def best_log_likelihoods(counts: Array) -> Array:
    """Of each count, under a Poisson distribution with that very mean."""
    distinct, places = np.unique(counts, return_inverse=True)
    logs = [k and k * math.log(k) - k - math.lgamma(k + 1) for k in distinct.tolist()]
    return np.array(logs)[places]


def is_fractional(counts: Array) -> Flags:
    return abs(counts - counts.round()) > _WHOLE * np.maximum(counts, 1)
