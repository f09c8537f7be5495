"""How well a network does, beside a linear model and beside a guess that sees no inputs."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from gdcli.inference.student import t_reach
from gdcli.network.dataset import Dataset
from gdcli.network.encoding import Examples, Quantity
from gdcli.network.finding import Trained
from gdcli.network.losses import Loss
from gdcli.network.monitor import Monitor
from gdcli.network.objective import NetworkObjective, outputs_of
from gdcli.network.perceptron import Floats, Perceptron
from gdcli.network.training import problem_of
from gdcli.problem.finding import Finding, finding
from gdcli.problem.oracle import Oracle
from gdcli.solve.methods.searching import lbfgs

_LINEAR_STEPS, _LINEAR_GAIN = 200, 1e-7  # it stops at a step that gains less of the first loss
_LINEAR_ROWS, _LINEAR_NUMBERS = 20_000, 2_000_000  # it is fitted to a sample of a larger table
_CONFIDENCE = 0.95  # that two models differ, from their losses taken row by row
_MATTERS = 0.02  # of a loss: a smaller difference is none, however many rows show it
_PLAIN = 0.5  # of a guess's loss: below it something was learnt, however few rows say so
_OVERFIT_RISE = 0.1  # of the best validation loss, or of the guess's if that is more


class Scores(TypedDict):
    loss: float
    accuracy: NotRequired[float]
    confusion: NotRequired[list[list[int]]]  # a row for each true class
    rmse: NotRequired[float]  # in the target's units
    r2: NotRequired[float]


class Tested(NamedTuple):
    losses: Floats  # of each row
    scores: Scores


class Yardsticks(NamedTuple):
    """The models that a network must beat, on the rows that judge it."""

    dataset: Dataset
    loss: Loss
    linear: Tested
    guess: Tested

    @staticmethod
    def of(dataset: Dataset, loss: Loss) -> Yardsticks:
        judges, outputs = judging_rows(dataset), dataset.encoding.outputs
        model = Perceptron((judges.inputs.width, outputs), "relu")
        linear = outputs_of(model, _linear_fit(model, loss, dataset.training), judges.inputs)
        guess = np.tile(loss.constant(dataset.training.targets, outputs), (len(judges), 1))
        return Yardsticks(dataset, loss, *(_tested(dataset, loss, o) for o in (linear, guess)))

    def test(self, model: Perceptron, x: Floats) -> Tested:
        outputs = outputs_of(model, x, judging_rows(self.dataset).inputs)
        return _tested(self.dataset, self.loss, outputs)

    def findings(self, network: Tested, monitor: Monitor) -> Iterator[Finding]:
        if self._overfits_later(monitor):
            yield finding(Trained.OVERFITS_LATER, cycle=monitor.best.cycle)
        elif self._overfits(network, monitor):
            yield finding(Trained.OVERFITS)
        is_plain = network.scores["loss"] < _PLAIN * self.guess.scores["loss"]
        has_learnt = is_plain or self._beats(network, self.guess)
        if not has_learnt:
            yield finding(Trained.LEARNT_NOTHING)
        if self._beats(self.linear, network) and self._beats(self.linear, self.guess):
            yield finding(Trained.WORSE_THAN_LINEAR)
        elif has_learnt and self._beats(network, self.linear) and _errs_less(network, self.linear):
            yield finding(Trained.BEATS_LINEAR)
        elif has_learnt:
            yield finding(Trained.LIKE_LINEAR)

    def _beats(self, one: Tested, other: Tested) -> bool:
        """By more than the luck of which rows were held back."""
        gains = other.losses - one.losses
        luck = _luck(gains) if len(self.dataset.validation) else 0.0
        return bool(gains.mean() > max(luck, _MATTERS * other.scores["loss"]))

    def _overfits_later(self, monitor: Monitor) -> bool:
        best, last = monitor.best, monitor.last
        rise = last.validation_loss - best.validation_loss
        least = _OVERFIT_RISE * max(best.validation_loss, _OVERFIT_RISE * self.guess.scores["loss"])
        return last.loss < best.loss and rise > least

    def _overfits(self, network: Tested, monitor: Monitor) -> bool:
        gap = monitor.best.validation_loss - monitor.best.loss
        luck = _luck(network.losses)
        return gap > max(luck, _OVERFIT_RISE * self.guess.scores["loss"])


def judging_rows(dataset: Dataset) -> Examples:
    return dataset.validation if len(dataset.validation) else dataset.training


def _errs_less(one: Tested, other: Tested) -> bool:
    """Being surer of the same answers is not what a classifier is wanted for."""
    return one.scores.get("accuracy", 1) > other.scores.get("accuracy", 0)


def _luck(values: Floats) -> float:
    """How far their mean may be off."""
    freedom = len(values) - 1
    return (
        t_reach(_CONFIDENCE, freedom) * float(values.std()) / freedom**0.5 if freedom else math.inf
    )


def _linear_fit(model: Perceptron, loss: Loss, training: Examples) -> Floats:
    """Least squares, or logistic regression with the unit prior that keeps its weights finite."""
    sample = training[: max(_LINEAR_ROWS, _LINEAR_NUMBERS // model.size)]
    decay = 1 / len(sample) if model.widths[-1] > 1 else 0.0
    x = np.zeros(model.size)
    oracle = Oracle.starting(problem_of(NetworkObjective(model, loss, sample, decay)), x)
    first = oracle.sample(x)
    before = first.value
    for reached, value, _, _ in islice(lbfgs(oracle, first), _LINEAR_STEPS):
        x = np.asarray(reached)
        if before - value < _LINEAR_GAIN * first.value:
            break
        before = value
    return x


def _tested(dataset: Dataset, loss: Loss, outputs: Floats) -> Tested:
    target, targets = dataset.encoding.target, judging_rows(dataset).targets
    losses = loss.each(outputs.astype(float), targets)
    scores = Scores(loss=float(losses.mean()))
    if isinstance(target, Quantity):
        square, variance = 2 * scores["loss"], float(targets.var(dtype=float))
        scores["rmse"] = target.scale * math.sqrt(square)
        scores["r2"] = 1 - square / variance if variance else math.nan
    else:
        confusion = np.zeros((len(target.levels),) * 2, int)
        np.add.at(confusion, (targets, outputs.argmax(axis=1)), 1)
        scores["accuracy"] = int(confusion.trace()) / len(targets)
        scores["confusion"] = confusion.tolist()
    return Tested(losses, scores)
