"""Every run that `train` was asked for, each tested and put into findings."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from gdcli.network import backprop
from gdcli.network.assessment import Scores, Yardsticks
from gdcli.network.dataset import Dataset
from gdcli.network.encoding import Category
from gdcli.network.finding import Trained
from gdcli.network.losses import CrossEntropy, HalfSquare
from gdcli.network.objective import NetworkObjective
from gdcli.network.perceptron import Perceptron
from gdcli.network.settings import Settings
from gdcli.network.training import RATES, Run, Trainer, shuffled
from gdcli.problem.errors import InputError, listing
from gdcli.problem.finding import Finding, finding
from gdcli.problem.space import significant
from gdcli.solve.methods.table import METHODS
from gdcli.solve.options import Options
from gdcli.solve.trace import Observer
from gdcli.verdict.status import Status

MAX_WEIGHTS, MAX_LAYERS = 2_000_000, 50
_SEARCHES = "steepest", "cg", "lbfgs"  # which need no more than the gradient
_NOT_FOR_NETWORKS = {"x0", "bounds", "precision", "max_iter", "sweep", "noise", "budget"}
_NARROW = 16  # units: in a layer with fewer, those that relu leaves dead are missed
# The default weight decay for classes, times the rows: each input is a way to overfit.
_PRIOR_PER_INPUT, _STRONGEST_PRIOR = 0.15, 2.0
_LATE = 0.9  # of the epochs: a run whose best came later was cut short


class Outcome(NamedTuple):
    run: Run
    scores: Scores
    findings: tuple[Finding, ...]
    advice: Options | None  # that were tried, and did not blow up


class Session(NamedTuple):
    dataset: Dataset
    objective: NetworkObjective
    linear: Scores
    outcomes: list[Outcome]
    step: backprop.Backprop | None

    @property
    def best(self) -> Outcome:
        def rank(outcome: Outcome) -> tuple[bool, float]:
            return outcome.run.status.is_failure, outcome.run.monitor.best.score

        return min(self.outcomes, key=rank)


def check_request(settings: Settings, options: Options) -> None:
    """Refuses what cannot work, before any file is read."""
    if not all(isinstance(name, str) for name in settings.columns):
        raise InputError("--y, --x and --ignore each take the name of a column.")
    if unused := options.given().keys() & _NOT_FOR_NETWORKS:
        raise InputError(f"train does not take {min(unused)}.")
    usable = [name for name, method in METHODS.items() if method.batches or name in _SEARCHES]
    if others := [name for name in options.methods if name not in usable]:
        raise InputError(
            f"--method {others[0]} would be too slow for a network's many weights. Choose from "
            f"{listing(usable, len(usable))}."
        )
    if any(isinstance(rate, Mapping) and not options.is_by_method(rate) for rate in options.lr):
        raise InputError("--lr takes a number, or one for each --method, as in sgd=0.1,adam=0.01.")
    if len(settings.hidden) > MAX_LAYERS:
        raise InputError(f"--hidden takes up to {MAX_LAYERS} layers.")
    _check_size((1, *settings.hidden, 1), settings.backprop)


def _check_size(widths: tuple[int, ...], shows_step: bool) -> None:
    size = Perceptron(widths, "relu").size
    if size > MAX_WEIGHTS:
        raise InputError(
            f"This network has at least {size:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Give a smaller --hidden."
        )
    if shows_step and size > backprop.MAX_WEIGHTS:
        raise InputError(
            f"--backprop shows up to {backprop.MAX_WEIGHTS} weights, and this network has at "
            f"least {size:,}. Give a smaller --hidden, such as 2."
        )


@np.errstate(all="ignore")
def train_all(
    dataset: Dataset, settings: Settings, options: Options, observer: Observer
) -> Session:
    objective = _objective(dataset, settings)
    start = objective.model.initial(np.random.default_rng([options.seed, 0]))
    trainer = Trainer(objective, dataset, start, settings.patience)
    yardsticks, outcomes = Yardsticks.of(dataset, objective.loss), []
    for each in options.split():
        run = trainer.run(each := each._replace(epochs=options.epochs), observer)
        advice = None
        if run.status.is_failure and each.lr:
            retry = trainer.run(each._replace(lr=()), observer._replace(rows=None))
            advice = retry.options if retry.status.is_success else None
            run = run._replace(status=retry.status) if retry.was_interrupted else run
        tested = yardsticks.test(objective.model, run.monitor.best_x)
        findings = [*_ending(run), *_validation(dataset, settings)]
        if run.status.is_success:
            findings += yardsticks.findings(tested, run.monitor)
        outcomes.append(Outcome(run, tested.scores, tuple(findings), advice))
        if run.was_interrupted:
            break
    step = _first_step(trainer, options) if settings.backprop else None
    return Session(dataset, objective, yardsticks.linear.scores, outcomes, step)


def _objective(dataset: Dataset, settings: Settings) -> NetworkObjective:
    widths = dataset.training.inputs.width, *settings.hidden, dataset.encoding.outputs
    _check_size(widths, settings.backprop)
    activation = settings.activation or ("tanh" if min(settings.hidden) < _NARROW else "relu")
    has_classes = isinstance(dataset.encoding.target, Category)
    decay = settings.weight_decay
    if decay is None:
        is_wanted = has_classes and len(dataset.validation) > 0
        inputs = len(dataset.encoding.quantities) + len(dataset.encoding.categories)
        prior = min(_PRIOR_PER_INPUT * inputs, _STRONGEST_PRIOR)
        decay = significant(prior / len(dataset.training), 1) if is_wanted else 0.0
    loss = CrossEntropy() if has_classes else HalfSquare()
    return NetworkObjective(Perceptron(widths, activation), loss, dataset.training, decay)


def _first_step(trainer: Trainer, options: Options) -> backprop.Backprop:
    """The very step that `--method sgd --batch-size 1` begins with."""
    dataset = trainer.dataset
    (row,) = next(shuffled(len(dataset.training), 1, options.seed))
    rate = trainer.rate(options.split()[0]) if options.lr else None
    return backprop.one_step(
        trainer.objective, dataset.encoding, trainer.start, row, rate or RATES["gd"]
    )


def _ending(run: Run) -> Iterator[Finding]:
    monitor, epochs = run.monitor, run.monitor.count
    if run.was_interrupted:
        yield finding(Trained.INTERRUPTED)
    elif run.status is not Status.COMPLETED:
        yield finding(Trained.BLEW_UP)
    elif epochs < run.planned_epochs:
        is_validated = not math.isnan(monitor.best.validation_loss)
        kind = Trained.STOPPED_EARLY if is_validated else Trained.LEVELLED_OFF
        yield finding(kind, epochs=epochs)
    else:
        yield finding(Trained.RAN_ALL_EPOCHS, epochs=epochs)
        if monitor.last_gain + 1 > _LATE * epochs:
            yield finding(Trained.STILL_IMPROVING)
    is_trained = monitor.best.cycle >= 0
    yield finding(Trained.KEPT if is_trained else Trained.KEPT_START, cycle=monitor.best.cycle)


def _validation(dataset: Dataset, settings: Settings) -> list[Finding]:
    if len(dataset.validation):
        return []
    kind = Trained.TOO_FEW_TO_VALIDATE if settings.validation is None else Trained.NOT_VALIDATED
    return [finding(kind, rows=len(dataset.training))]
