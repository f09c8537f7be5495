"""Any fixed-rate rule, run on shuffled minibatches, with one step shown for each epoch."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gdcli.core.objective import Objective, Sample, Steps
from gdcli.core.space import Box, Point
from gdcli.methods.table import Method
from gdcli.objectives.least_squares import LeastSquares
from gdcli.objectives.linearization import resolved


class Batching(NamedTuple):
    size: int
    epochs: int
    steps: int  # in an epoch

    @classmethod
    def for_rows(cls, rows: int, size: int | None, epochs: int | None) -> "Batching":
        """By default, batches as large as still leave some thousands of steps."""
        size = min(size or min(max(rows // 200, 8), 1024), rows)
        steps = math.ceil(rows / size)
        return cls(size, epochs or min(max(math.ceil(2_000 / steps), 2), 500), steps)


class _Batches(Objective):
    """Each evaluation sees the next batch. A point z stands for origin + basis·z."""

    def __init__(
        self, whole: LeastSquares, size: int, seed: int, origin: Point, basis: Any
    ) -> None:
        super().__init__(whole.names)
        self.whole, self.origin, self.basis = whole, origin, basis
        self._batches = self._shuffled(size, np.random.default_rng(seed))

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.whole.evaluations += 1
        block = self.whole.block(self.parameters(x), next(self._batches))
        products = block @ block[-1] / self._size
        return products[-1] / 2, products[:-1] @ self.basis

    def parameters(self, x: Point) -> Point:
        return self.whole.clip(self.origin + self.basis @ x)

    def _shuffled(self, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        self._size = size  # also divides a last, short batch, so that every row counts the same
        while True:
            order = rng.permutation(self.whole.rows)
            yield from (order[start : start + size] for start in range(0, len(order), size))


def minibatch(
    objective: LeastSquares,
    start: Sample,
    rule: Callable[..., Steps],
    method: Method,
    batching: Batching,
    rate: Point | None,
    schedule: Callable[..., Iterator[Point]] | None,
    seed: int,
) -> Steps:
    """With a rate, the rule runs as it is. Without, it is scaled, decayed and averaged."""
    total, automatic = batching.epochs * batching.steps, rate is None
    origin, basis, z = np.zeros_like(start.x), np.eye(len(start.x)), start.x
    if automatic:
        origin, z = start.x, origin
        basis, rate = _whitening(objective, start, batching.size, method)
    batches = _Batches(objective, batching.size, seed, origin, basis)
    if objective.box:  # the basis is diagonal then
        batches.box = Box(*((side - origin) / basis.diagonal() for side in objective.box))
    power = 1.5 if method.rate_is_length else 0.6
    decaying = (rate * (1 + 100 * k / total) ** -power for k in range(total))
    steps = rule(batches, batches.sample(z), schedule(rate, total=total) if schedule else decaying)
    average, weight = z, 0
    for k, (z, _, _, used) in zip(range(total), steps, strict=False):
        weight = weight + 1 if automatic and k >= total / 2 else 1
        average = average + (z - average) / weight
        if (k + 1) % batching.steps == 0:
            x = batches.parameters(average)
            yield x, objective.value(x), start.gradient, used


def _whitening(
    objective: LeastSquares, start: Sample, size: int, method: Method
) -> tuple[Any, float]:
    """Coordinates in which the loss is a round bowl, judged by a sample, and a rate that suits."""
    part = objective.sketch()
    linear = part.linearize(start.x)
    singular, _, basis = linear.modes()
    if objective.box or not linear.lengths.all():
        lengths = np.where(linear.lengths > 0, linear.lengths, objective.linearize(start.x).lengths)
        basis = np.diag(1 / np.where(lengths > 0, lengths, 1) / max(singular[0], 1))
    else:
        basis = basis * np.where(resolved(singular), 1 / singular, 0)
    if method.rate_is_length:
        return basis, 0.3 * math.sqrt(2 * start.value) or 1.0
    # A batch's curvature exceeds the mean by its rows' leverage, which small batches feel most.
    leverage = ((basis.T @ part.block(start.x, slice(None))[:-1]) ** 2).sum(axis=0)
    felt = float(leverage @ leverage / (leverage.sum() or 1))
    return basis, 0.5 * (1 - method.constants.get("momentum", 0)) / (1 + felt / size)
