"""The numbers that a model is fitted to."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gdcli.problem.space import Array, Indexes


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: tuple[Array, ...]
    observed: Array
    weights: Array | None = None  # 1/σ, which multiplies a residual
    trials: Array | None = None  # of a proportion. The weights count them too
    input_errors: Mapping[int, Array] = field(default_factory=dict)  # by the input's position

    def __len__(self) -> int:
        return len(self.observed)

    def __getitem__(self, chosen: slice | Indexes) -> Rows:
        return Rows(
            tuple(column[chosen] for column in self.inputs),
            self.observed[chosen],
            None if self.weights is None else self.weights[chosen],
            None if self.trials is None else self.trials[chosen],
            {index: errors[chosen] for index, errors in self.input_errors.items()},
        )

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def unweighted(self, values: Array) -> Array:
        return values if self.weights is None else values / self.weights

    def total(self, costs: Array) -> float:
        """With each row counted by the square of its weight."""
        return float(np.sum(self.weighted(self.weighted(costs))))

    def residuals(self, predicted: Array) -> Array:
        return self.weighted(predicted - self.observed)

    def sample(self, most: int, seed: int = 0, also: Indexes | None = None) -> Rows:
        """One random row from each stretch, since every k-th row could alias a wave."""
        if len(self) <= most:
            return self
        chosen = ((np.arange(most) + uniform(most, seed)) * (len(self) / most)).astype(int)
        return self[chosen if also is None or not len(also) else np.union1d(chosen, also)]


def uniform(count: int, seed: int) -> Array:
    """Random numbers in [0, 1), without the cost of importing NumPy's generators."""
    words = np.frombuffer(random.Random(seed).randbytes(4 * count), "<u4")
    return words.astype(np.float64) / 2.0**32


def sum_of_squares(values: Array) -> float:
    """Not as a dot product, whose last digits would depend on the number of threads."""
    return float(np.einsum("i,i", values, values))
