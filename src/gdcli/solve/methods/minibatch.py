"""Any fixed-rate rule, run on shuffled minibatches, with one step shown for each epoch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple, override

import numpy as np

from gdcli.objectives.fit import FitObjective
from gdcli.problem.box import Box
from gdcli.problem.objective import Objective, Sample, Steps
from gdcli.problem.oracle import Footsteps, Oracle
from gdcli.problem.rows import shuffled_batches
from gdcli.problem.space import TINY, Array, Indexes, Point, vector
from gdcli.solve.methods.table import Method
from gdcli.solve.methods.whitening import whitening

type Rule = Callable[[Oracle, Sample, Iterator[Point]], Steps]
type Schedule = Callable[[Point, int], Iterator[Point]]  # from the first rate and how many steps

# By default, batches are as large as still leave some thousands of steps.
_STEPS_PER_EPOCH, _STEPS = 200, 2_000
_SMALLEST_BATCH, _LARGEST_BATCH = 8, 1024  # below, overhead is all; above, it is nothing
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 500
_MOST_DRAWN = 2  # parameters

_SHORT_STAGES = 16  # in the first half of a run that has no rate
_COOLING = 30  # over a stage, the rate falls as it would over so many steps of 1/(1+k)
_BURN_IN_PARTS = 3  # the first of so many parts of a stage is not averaged
_BACK_OFF, _RECOVERY = 3, 1.5  # of the rate, after a stage that lost and one that did not


class Batching(NamedTuple):
    size: int
    epochs: int
    steps: int  # in an epoch

    @classmethod
    def for_rows(cls, rows: int, size: int | None, epochs: int | None) -> Batching:
        size = size or min(max(rows // _STEPS_PER_EPOCH, _SMALLEST_BATCH), _LARGEST_BATCH)
        size = min(size, rows)
        steps = math.ceil(rows / size)
        epochs = epochs or min(max(math.ceil(_STEPS / steps), _FEWEST_EPOCHS), _MOST_EPOCHS)
        return cls(size, epochs, steps)

    @property
    def total(self) -> int:
        return self.epochs * self.steps


def at_rates(
    oracle: Oracle[FitObjective],
    start: Sample,
    rule: Rule,
    batching: Batching,
    rates: Iterator[Point],
    seed: int,
) -> Steps:
    """The rule as it is published, in the parameters themselves."""
    size = len(oracle.problem.names)
    batches = shuffled_batches(len(oracle.objective.rows), batching.size, seed)
    on_batches = _OnBatches(oracle, batches, batching.size, np.zeros(size), np.eye(size))
    steps = islice(on_batches.run(rule, start.x, rates), batching.total)
    footsteps = _footsteps(oracle)
    for done, (x, _, _, rate) in enumerate(steps, 1):
        if footsteps and done == footsteps.next_step:
            footsteps.add(done, batching.steps, x)
        if done % batching.steps == 0:
            yield x, oracle.value(x), start.gradient, rate


def self_tuned(
    oracle: Oracle[FitObjective],
    start: Sample,
    rule: Rule,
    batching: Batching,
    method: Method,
    schedule: Schedule | None,
    seed: int,
) -> Steps:
    """For no given rate. Each stage is whitened, cooled, averaged, and undone if it loses."""
    batches = shuffled_batches(len(oracle.objective.rows), batching.size, seed)
    sample = oracle.on(oracle.objective.thinned) if oracle.objective.is_large else oracle
    x, caution, done, footsteps = vector(start.x), 1.0, 0, _footsteps(oracle)
    for length in _stage_lengths(batching.total):
        basis, rate = whitening(sample, x, batching.size, method)
        rate *= caution
        rates = schedule(rate, length) if schedule else _cooled(rate, length, method.cooling)
        stage = _OnBatches(oracle, batches, batching.size, x, basis)
        judge = oracle if length >= batching.steps else sample  # so judging costs no more than it
        # Fitting so many parameters to these rows can gain this much by chance.
        ceiling = judge.value(x) + len(x) * judge.objective.scatter(x) / len(judge.objective.rows)
        stage_end = done + length
        for average, rate_used in _averaged(stage.run(rule, 0 * x, rates), length):
            done += 1
            if footsteps and done == footsteps.next_step:
                footsteps.add(done, batching.steps, stage.parameters(average))
            ends_epoch = done % batching.steps == 0
            if ends_epoch or done == stage_end:
                reached = stage.parameters(average)
                has_held = judge.value(reached) <= ceiling
                x = reached if has_held else stage.origin
            if ends_epoch:
                yield x, oracle.value(x), start.gradient, rate_used
        caution = min(1.0, caution * _RECOVERY) if has_held else caution / _BACK_OFF


@dataclass(frozen=True, eq=False)
class _OnBatches(Objective):
    """Each evaluation sees the next batch. A point z stands for origin + basis·z."""

    whole: Oracle[FitObjective]
    batches: Iterator[Indexes]
    batch_size: int
    origin: Array
    basis: Array  # in which a bounded parameter depends on its own coordinate alone

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        self.whole.evaluations += 1
        fit = self.whole.objective
        system = fit.system(self.parameters(x), fit.rows[next(self.batches)])
        # Even of a short batch, so that each row counts the same.
        products = system @ system[-1] / self.batch_size
        return products[-1] / 2, products[:-1] @ self.basis

    def parameters(self, z: Point) -> Array:
        return vector(self.whole.clip(self.origin + self.basis @ vector(z)))

    def run(self, rule: Rule, z: Point, rates: Iterator[Point]) -> Steps:
        if box := self.whole.box:
            unit = abs(self.basis.diagonal()) + TINY
            box = Box((box.lower - self.origin) / unit, (box.upper - self.origin) / unit)
        oracle = Oracle(replace(self.whole.problem.on(self), box=box), self.whole.scale)
        return rule(oracle, oracle.sample(z), rates)


def _footsteps(oracle: Oracle) -> Footsteps | None:
    if len(oracle.problem.names) <= _MOST_DRAWN:
        oracle.keep(Footsteps())
    return oracle.recall(Footsteps)


def _stage_lengths(steps: int) -> list[int]:
    """Short ones find the minimum, and then a long one averages well."""
    short = steps // 2 // _SHORT_STAGES
    lengths = [short] * _SHORT_STAGES if short else []
    return [*lengths, steps - sum(lengths)]


def _cooled(rate: float, length: int, power: float) -> Iterator[float]:
    return (rate * (1 + _COOLING * k / length) ** -power for k in count())


def _averaged(steps: Steps, length: int) -> Iterator[tuple[Point, Point]]:
    """Polyak and Ruppert's average after each of so many steps, with that step's rate."""
    average: Point = 0.0
    for k, (z, _, _, rate) in enumerate(islice(steps, length), 1):
        average = average + (z - average) / max(k - length // _BURN_IN_PARTS, 1)
        yield average, rate
