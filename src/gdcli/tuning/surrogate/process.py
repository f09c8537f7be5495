"""A Gaussian process: a quadratic trend, a Matérn 5/2 departure from it, and noise."""

import math
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array

_JITTER = 1e-12  # of each variance, so that the covariance can always be factorized
_CONSTANT = 10.0  # the variance of the level, which is as good as unknown
_LONGEST_STEP = 2.0  # in the logarithm of a hyperparameter
_NEGLIGIBLE_GAIN = 0.1  # in the logarithm of the posterior
_WEIGHTS = 6


class Prior(NamedTuple):
    """Normal, on the logarithms of six variances and then of each column's inverse square length.

    The variances are those of the Matérn part, the slopes, all second-order terms, the squares
    alone, the noise, and the errors that grow with `Sample.remoteness`.
    """

    centre: Array
    covariance: Array

    def clipped(self, hyperparameters: Array) -> Array:
        reach = 4 * np.sqrt(self.covariance.diagonal())
        return hyperparameters.clip(self.centre - reach, self.centre + reach)


class Sample(NamedTuple):
    points: Array  # about 1 from the origin
    values: Array  # of about unit size
    noise: Array  # each value's share of the variance of one run
    remoteness: Array  # how loosely each value need be matched


class Process:
    def __init__(self, sample: Sample, hyperparameters: Array) -> None:
        self.sample, self.hyperparameters = sample, hyperparameters
        self._weights, self._relevance = np.split(np.exp(hyperparameters), [_WEIGHTS])
        self._distances = self._distance(sample.points, sample.points)
        self._parts = self._kernels(sample.points, sample.points, self._distances)
        self._errors = self._weights[4:, None] * [sample.noise, sample.remoteness]
        covariance = reduce(np.add, self._parts) + _CONSTANT
        covariance += np.diag(self._errors.sum(axis=0) + _JITTER * covariance.diagonal())
        self.whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        whitened = self.whitener @ sample.values
        self.coefficients = whitened @ self.whitener
        self.scale = float(np.mean(whitened**2)) + _JITTER**2  # multiplies every variance

    @cached_property
    def precision(self) -> Array:
        return np.asarray(self.whitener.T @ self.whitener)

    @property
    def noise(self) -> float:
        """The variance of one run."""
        return float(self.scale * self._weights[4])

    def mean(self, points: Array) -> Array:
        return np.asarray(self._prior(points, self.sample.points) @ self.coefficients)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the variance, without the noise."""
        across = self._prior(points, self.sample.points)
        squares, (rough, slopes, full, alone) = points**2, self._weights[:4]
        norms = squares.sum(axis=1)
        prior = _CONSTANT + rough + slopes * norms + full * norms**2 + alone * (squares**2).sum(1)
        variance = prior - np.sum((across @ self.whitener.T) ** 2, axis=1)
        return across @ self.coefficients, self.scale * np.maximum(variance, _JITTER * prior)

    def covariance(self, first: Array, second: Array) -> Array:
        left, right = (self.whitener @ self._prior(self.sample.points, p) for p in (first, second))
        return np.asarray(self.scale * (self._prior(first, second) - left.T @ right))

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian of the mean."""
        points, (rough, slopes, full, alone) = self.sample.points, self._weights[:4]
        offsets = (point - points) * self._relevance
        distances = np.sqrt(5 * np.sum(offsets * (point - points), axis=1))
        decay = rough * self.coefficients * np.exp(-distances)
        pull = -5 / 3 * decay * (1 + distances)
        trend = 2 * full * (points.T * self.coefficients) @ points
        trend += np.diag(2 * alone * self.coefficients @ points**2)
        gradient = pull @ offsets + slopes * self.coefficients @ points + trend @ point
        bend = np.diag(pull.sum() * self._relevance) + 25 / 3 * (offsets.T * decay) @ offsets
        return gradient, trend + bend

    def log_likelihood(self) -> float:
        fit = -len(self.coefficients) / 2 * math.log(self.scale)
        return fit + float(np.log(self.whitener.diagonal()).sum())

    def score(self) -> tuple[Array, Array]:
        """The likelihood's gradient, and Gilmour's average information in place of its Hessian."""
        points, alpha = self.sample.points, self.coefficients / math.sqrt(self.scale)
        excess = np.outer(alpha, alpha) - self.precision
        # By a column's relevance, the covariance changes by `slope` times its squared differences.
        slope = -5 / 6 * self._weights[0] * (1 + self._distances) * np.exp(-self._distances)
        by_column, weighted = points * np.sqrt(self._relevance), excess * slope
        squares = by_column**2
        gradient = np.concatenate(
            [
                [np.vdot(excess, part) for part in self._parts],
                self._errors @ excess.diagonal(),
                2
                * (weighted.sum(axis=0) @ squares - np.sum(by_column * (weighted @ by_column), 0)),
            ]
        )
        pulls = slope * alpha
        moved = squares * pulls.sum(axis=1)[:, None] - 2 * by_column * (pulls @ by_column)
        moves = np.vstack(
            [
                *(part @ alpha for part in self._parts),
                self._errors * alpha,
                (moved + pulls @ squares).T,
            ]
        )
        along, whitened = moves @ alpha, moves @ self.whitener.T
        return gradient / 2, (whitened @ whitened.T - np.outer(along, along) / len(alpha)) / 2

    def _prior(self, first: Array, second: Array) -> Array:
        parts = self._kernels(first, second, self._distance(first, second))
        return np.asarray(reduce(np.add, parts) + _CONSTANT)

    def _distance(self, first: Array, second: Array) -> Array:
        first, second = (points * np.sqrt(5 * self._relevance) for points in (first, second))
        squared = np.sum(first**2, 1)[:, None] + np.sum(second**2, 1) - 2 * first @ second.T
        distances: Array = np.sqrt(squared.clip(0))
        return distances

    def _kernels(self, first: Array, second: Array, distances: Array) -> list[Array]:
        rough, slopes, full, alone = self._weights[:4]
        products = first @ second.T
        matern = (1 + distances * (1 + distances / 3)) * np.exp(-distances)
        return [
            rough * matern,
            slopes * products,
            full * products**2,
            alone * first**2 @ second.T**2,
        ]


def fitted(process: Process, prior: Prior, steps: int) -> Process:
    """Newton's steps towards the most probable hyperparameters."""

    def log_posterior(process: Process) -> float:
        offset = process.hyperparameters - prior.centre
        return process.log_likelihood() - float(offset @ pull @ offset) / 2

    damping, pull = 0.1, np.linalg.inv(prior.covariance)
    scored = None
    for _ in range(steps):
        gradient, information = scored = scored or process.score()
        ascent = gradient - pull @ (process.hyperparameters - prior.centre)
        step = np.linalg.solve(information + pull + damping * np.eye(len(pull)), ascent)
        if step @ ascent < _NEGLIGIBLE_GAIN:
            break
        step *= min(1, _LONGEST_STEP / abs(step).max())
        trial = Process(process.sample, prior.clipped(process.hyperparameters + step))
        if log_posterior(trial) > log_posterior(process):
            process, scored = trial, None
        else:
            damping = 4 * damping + 1
    return process
