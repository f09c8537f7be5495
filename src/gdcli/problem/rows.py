"""The numbers that a model is fitted to."""

import random
from collections.abc import Iterator, Mapping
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

    def counted(self, values: Array) -> Array:
        """As a loss counts each row, which is by the square of its weight."""
        return self.weighted(self.weighted(values))

    def total(self, costs: Array) -> float:
        return float(np.sum(self.counted(costs)))

    def log_weight(self) -> float:
        """What the weights add to a log-likelihood."""
        return 0.0 if self.weights is None else float(np.log(self.weights).sum())

    def residuals(self, predicted: Array) -> Array:
        return self.weighted(predicted - self.observed)

    def sample(self, most: int, seed: int = 0, also: Indexes | None = None) -> Rows:
        """One random row from each stretch, since every k-th row could alias a wave."""
        if len(self) <= most:
            return self
        chosen = ((np.arange(most) + uniform(most, seed)) * (len(self) / most)).astype(int)
        return self[chosen if also is None or not len(also) else np.union1d(chosen, also)]


def parted(codes: Indexes, count: int = 0) -> list[Indexes]:
    """The rows that have each code, from 0 on, for at least `count` codes."""
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def shuffled_batches(rows: int, size: int, seed: int | list[int]) -> Iterator[Indexes]:
    """Epoch after epoch, each in a new order."""
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(rows)
        yield from (order[start : start + size] for start in range(0, rows, size))


def uniform(count: int, seed: int) -> Array:
    """Random numbers in [0, 1), without the cost of importing NumPy's generators."""
    words = np.frombuffer(random.Random(seed).randbytes(4 * count), "<u4")
    return words.astype(np.float64) / 2.0**32


def sum_of_squares(values: Array) -> float:
    """Not as a dot product, whose last digits would depend on the number of threads."""
    return float(np.einsum("i,i", values, values))
