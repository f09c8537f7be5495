"""Any fixed-rate rule, run on shuffled minibatches, with one step shown for each epoch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.linearization import resolved
from gdcli.problem.objective import Objective, Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array, Point, vector
from gdcli.solve.methods.table import Method

_STAGES = 16  # in the first half of a run that has no rate


class Batching(NamedTuple):
    size: int
    epochs: int
    steps: int  # in an epoch

    @classmethod
    def for_rows(
        cls, oracle: Oracle[FitObjective], size: int | None, epochs: int | None
    ) -> Batching:
        """By default, batches as large as still leave some thousands of steps."""
        rows = len(oracle.objective.rows)
        size = min(size or min(max(rows // 200, 8), 1024), rows)
        steps = math.ceil(rows / size)
        return cls(size, epochs or min(max(math.ceil(2_000 / steps), 3), 500), steps)


class _Batches(Objective):
    """Each evaluation sees the next batch. A point z stands for origin + basis·z."""

    def __init__(self, whole: Oracle[FitObjective], size: int, seed: int) -> None:
        self.names = whole.problem.names
        self.whole, self.rows = whole, size
        self._batches = self._shuffled(np.random.default_rng(seed))
        self.move_to(np.zeros(len(self.names)), np.eye(len(self.names)))

    def move_to(self, origin: Point, basis: Any) -> None:
        """A bounded parameter must depend on its own coordinate alone."""
        self.origin, self.basis = origin, basis

    def oracle(self) -> Oracle:
        if box := self.whole.box:
            own = abs(self.basis.diagonal()) + 1e-300
            box = Box((box.lower - self.origin) / own, (box.upper - self.origin) / own)
        return Oracle(replace(self.whole.problem.on(self), box=box), self.whole.scale)

    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.whole.evaluations += 1
        fit = self.whole.objective
        block = fit.system(self.parameters(x), fit.rows[next(self._batches)])
        products = block @ block[-1] / self.rows  # even of a short batch: each row counts the same
        return products[-1] / 2, products[:-1] @ self.basis

    def parameters(self, x: Point) -> Array:
        return vector(self.whole.clip(self.origin + self.basis @ x))

    def _shuffled(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            order = rng.permutation(len(self.whole.objective.rows))
            yield from (order[start:][: self.rows] for start in range(0, len(order), self.rows))


def minibatch(
    oracle: Oracle[FitObjective],
    start: Sample,
    rule: Callable[..., Steps],
    method: Method,
    batching: Batching,
    rate: Point | None,
    schedule: Callable[..., Iterator[Point]] | None,
    seed: int,
) -> Steps:
    """With a rate, the rule runs as it is. Without, it is scaled, decayed and averaged."""
    total = batching.epochs * batching.steps
    batches = _Batches(oracle, batching.size, seed)
    if rate is not None and schedule:
        steps = rule(
            moving := batches.oracle(), moving.sample(start.x), schedule(rate, total=total)
        )
        ends = ((s[0], s[3]) for s in islice(steps, batching.steps - 1, total, batching.steps))
        yield from ((x, oracle.value(x), start.gradient, used) for x, used in ends)
        return
    x, caution, counter = vector(start.x), 1.0, count(1)
    lengths = [total // 2 // _STAGES] * _STAGES
    # Each stage is scaled afresh, and undone if it loses. The last is long, to average well.
    for length in filter(None, [*lengths, total - sum(lengths)]):
        basis, first = _whitening(oracle.thinned(), x, batching.size, method)
        batches.move_to(x, basis)
        judge = oracle if length >= batching.steps else oracle.thinned()
        average, ceiling = 0 * x, judge.value(x) * (1 + len(x) / len(judge.objective.rows))
        cooling = (caution * first * (1 + 30 * k / length) ** -method.cooling for k in count())
        rates = schedule(caution * first, total=length) if schedule else cooling
        steps = rule(moving := batches.oracle(), moving.sample(average), rates)
        for k, (z, *_, used) in enumerate(islice(steps, length), 1):
            average = average + (z - average) / max(k - length // 3, 1)
            ends_epoch = next(counter) % batching.steps == 0
            if ends_epoch or k == length:
                holds = judge.value(reached := batches.parameters(average)) <= ceiling
                reached = reached if holds else x
            if ends_epoch:
                yield reached, oracle.value(reached), start.gradient, used
        x, caution = reached, min(1.0, caution * 1.5) if holds else caution / 3


def _whitening(
    sample: Oracle[FitObjective], x: Array, size: int, method: Method
) -> tuple[Any, float]:
    """Coordinates in which the loss is a round bowl near x, and a rate that suits them."""
    part = sample.objective
    linear, box = part.linearize(x), sample.box
    if not linear.is_finite:
        return np.eye(len(x)), 0.0
    free = np.isinf(box.lower) & np.isinf(box.upper) if box else np.full(len(x), True)
    singular, _, modes = linear.modes(free)
    basis = np.eye(len(x))
    basis[:, free] = modes = modes * np.where(resolved(singular), 1 / singular, 0)
    # As a bounded parameter moves, the free ones make up for as much of it as they can.
    basis[:, ~free] -= modes @ (linear.triangle @ modes).T @ linear.triangle[:, ~free]
    lengths = np.hypot.reduce(linear.triangle @ basis[:, ~free], axis=0) * math.sqrt(sum(~free))
    basis[:, ~free] /= np.maximum(lengths, 1e-7 * linear.lengths[~free] + 1e-150)
    # A nonlinear parameter may change by about its own size in a stage, and no more.
    curved = ~part.model.linear & (x != 0)
    reach = (abs(basis[curved]) / abs(x[curved, None])).max(axis=0, initial=0)
    basis /= np.maximum(1, reach * linear.full_step(free)[1])
    if method.rate_is_length:
        return basis, 0.3 * math.sqrt(2 * sample.value(x)) or 1.0
    # A batch's curvature exceeds the mean by its rows' leverage, which small batches feel most.
    leverage = ((basis.T @ part.system(x, part.rows)[:-1]) ** 2).sum(axis=0)
    felt = float(leverage @ leverage / (leverage.sum() or 1))
    return basis, 0.5 * (1 - method.constants.get("momentum", 0)) / (1 + felt / size)
