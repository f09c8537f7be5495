"""One run of training, as a plan for the one loop. Its step is an epoch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple, cast

import numpy as np

from gdcli.network.dataset import Dataset
from gdcli.network.monitor import Epoch, Monitor, Patience
from gdcli.network.objective import NetworkObjective, OnBatches
from gdcli.network.perceptron import Floats
from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.problem.rows import shuffled_batches
from gdcli.problem.space import Indexes, Point, significant
from gdcli.solve.loop import descend
from gdcli.solve.methods.table import METHODS
from gdcli.solve.options import Options
from gdcli.solve.plan import Plan
from gdcli.solve.trace import Observer
from gdcli.verdict.status import Status

# For standardised inputs. A method that is not listed needs no rate, or takes Adam's.
RATES = {
    "adam": 0.005,
    "rmsprop": 0.003,
    "adagrad": 0.05,
    "gd": 0.1,
    "sgd": 0.05,
    "momentum": 0.02,
    "nesterov": 0.02,
}
_WEIGHTS = Parameters(("weights",), as_array=True)  # too many to name
_WIDTH_OF_RATES = 64  # units; a narrower network takes longer steps, and a wider one shorter
_BATCHES, _SMALLEST_BATCH, _LARGEST_BATCH = 200, 32, 256  # so many in an epoch, within limits
_MOST_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 20_000, 100, 5_000
_PATIENT_STEPS, _PATIENT_EPOCHS = 100, 1
_COOLINGS = 2
_MEASURED_ROWS = 10_000  # of those for training, on which their loss is reported


class Run(NamedTuple):
    options: Options
    method: str
    rate: float | None
    batch_size: int
    status: Status
    evaluations: int
    planned_epochs: int
    monitor: Monitor

    @property
    def was_interrupted(self) -> bool:
        return self.status is Status.INTERRUPTED


def problem_of(objective: NetworkObjective) -> Problem:
    return Problem(_WEIGHTS, objective)


def shuffled(rows: int, size: int, seed: int) -> Iterator[Indexes]:
    return shuffled_batches(rows, size, [seed, 2])


@dataclass(frozen=True, eq=False)
class Trainer:
    objective: NetworkObjective
    dataset: Dataset
    start: Floats
    patience: int | None

    def run(self, options: Options, observer: Observer) -> Run:
        name, batch_size = self.method(options), self.batch_size(options)
        batches = math.ceil(len(self.dataset.training) / batch_size)
        epochs = options.epochs or min(max(_MOST_STEPS // batches, _FEWEST_EPOCHS), _MOST_EPOCHS)
        measured = self.objective.on(self.dataset.training[:_MEASURED_ROWS])
        held_back = self.objective.on(self.dataset.validation)
        patience = self._patience(options, batches)
        monitor = Monitor(
            measured, held_back, self.start, patience, _reporter(observer), options.rows
        )
        rate = self.rate(options)

        def steps(oracle: Oracle, first: Sample) -> Steps:
            if rate is None:
                ends = self._searched(oracle, name)
            else:
                ends = self._on_batches(oracle, options, rate, epochs, monitor)
            for x, last_rate in ends:
                yield _point(x), monitor.observe(x, last_rate).loss, first.gradient, last_rate
                if monitor.has_given_up:
                    return

        plan = Plan(name, steps, rate, epochs, rows=0, stochastic=True, in_epochs=True)
        plan = plan._replace(has_path=False)
        problem = problem_of(NetworkObjective(measured.model, measured.loss, measured.examples))
        solved = descend(problem, _point(self.start), plan, observer._replace(rows=None))
        status = Status.DIVERGED if solved.status.is_failure else solved.status
        return Run(options, name, rate, batch_size, status, solved.evaluations, epochs, monitor)

    def method(self, options: Options) -> str:
        """Plain descent is gd on all the rows, and sgd on batches."""
        name = options.methods[0]
        return "sgd" if name == "gd" and options.batch_size else name

    def batch_size(self, options: Options) -> int:
        rows, name = len(self.dataset.training), self.method(options)
        if name == "gd" or not METHODS[name].batches:
            return rows
        usual = min(max(rows // _BATCHES, _SMALLEST_BATCH), _LARGEST_BATCH)
        return min(options.batch_size or usual, rows)

    def rate(self, options: Options) -> float | None:
        name = self.method(options)
        if not METHODS[name].batches:
            return None
        if options.lr:
            assert isinstance(options.lr[0], int | float)
            return float(options.lr[0])
        widest = max(self.objective.model.widths[1:-1], default=1)
        return significant(RATES.get(name, RATES["adam"]) * (_WIDTH_OF_RATES / widest) ** 0.5, 1)

    def _patience(self, options: Options, batches: int) -> Patience:
        """A rate or a schedule that is given is followed exactly, and so are given epochs."""
        cools = METHODS[self.method(options)].batches and not (options.lr or options.schedule)
        epochs = max(math.ceil(_PATIENT_STEPS / batches), _PATIENT_EPOCHS)
        if self.patience:
            return Patience(self.patience)
        if options.epochs:
            return Patience(math.inf)
        return Patience(epochs, _COOLINGS) if cools else Patience(epochs * (1 + _COOLINGS))

    def _searched(self, oracle: Oracle, name: str) -> Iterator[tuple[Floats, float]]:
        """A line search needs all the rows, and double precision."""
        whole = oracle.on(self.objective)
        for x, _, _, rate in METHODS[name].steps(whole, whole.sample(self.start.astype(float))):
            oracle.evaluations = whole.evaluations
            yield x.astype(np.float32), rate

    def _on_batches(
        self, oracle: Oracle, options: Options, rate: float, epochs: int, monitor: Monitor
    ) -> Iterator[tuple[Floats, float]]:
        """With no given rate, an epoch ends at the mean of its steps, which averages out noise."""
        rule = METHODS[self.method(options)].rule(options.given())
        rows, size = len(self.dataset.training), self.batch_size(options)
        batches = math.ceil(rows / size)
        planned = options.rates(rate, epochs * batches)
        rates: Iterator[Point] = (each * monitor.heat for each in planned)
        batched = oracle.on(OnBatches(self.objective, shuffled(rows, size, options.seed), size))
        steps: Iterator[Any] = rule(batched, batched.sample(_point(self.start)), rates)
        for _ in count():
            total = np.zeros(len(self.start))
            for x, _, _, last_rate in islice(steps, batches):  # noqa: B007
                total += x
            oracle.evaluations = batched.evaluations
            yield x if options.lr else (total / batches).astype(np.float32), last_rate


def _reporter(observer: Observer) -> Callable[[Epoch], None] | None:
    if observer.rows is None:
        return None
    write = observer.rows()
    return lambda epoch: write(epoch._asdict())


def _point(weights: Floats) -> Point:
    """The loop and the rules work in whichever precision they are given."""
    return cast("Point", weights)
