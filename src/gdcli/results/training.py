"""A trained network as users see it. Its JSON is the saved network that `predict` reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gdcli.data.account import Account
from gdcli.network.assessment import Scores
from gdcli.network.backprop import Backprop
from gdcli.network.encoding import Category, Label
from gdcli.network.finding import Trained
from gdcli.network.prediction import Network
from gdcli.network.session import Outcome, Session
from gdcli.network.settings import CLASSIFICATION, REGRESSION
from gdcli.problem.finding import finding
from gdcli.results.command import command_line
from gdcli.results.network_wording import in_words
from gdcli.results.record import Record, attached, optional
from gdcli.results.saved_network import FORMAT_VERSION, network_fields
from gdcli.verdict.status import Status


@dataclass(kw_only=True)
class TrainingRun(Record):
    method: str
    lr: float | None
    batch_size: int
    epochs: int  # that were run
    best_cycle: int | None  # the epoch whose weights are kept, from 0; None for the start
    evaluations: int
    scores: Scores  # on the held-back rows, or on all if there are none
    advice: dict[str, str] | None
    trace: list[dict[str, float]] = field(repr=False)


@dataclass(kw_only=True)
class Training(TrainingRun):
    format_version: int = FORMAT_VERSION
    task: str
    target: str
    classes: list[Label] | None = optional()
    inputs: list[str]
    left_out: list[str]
    hidden: list[int]
    activation: str
    weight_decay: float
    rows_used: int
    rows_held_back: int  # of those
    rows_dropped: int
    where: list[str] | None = optional()
    rows_left_out: int | None = optional()  # by --where
    source: Account | None
    linear: Scores  # on the same rows
    notes: list[str]
    runs: list[TrainingRun] | None = optional()
    backprop: Backprop | None = optional()
    network: dict[str, Any] = field(repr=False)
    session: Session = attached()

    view = "training"


def training_of(session: Session, where: Sequence[str], words: Sequence[str]) -> Training:
    """`words` are the command line, less the options that advice may change."""
    dataset, model, outcomes, best = session.dataset, session.objective.model, *_ranked(session)
    network, target = (
        Network(dataset.encoding, model, best.run.monitor.best_x),
        dataset.encoding.target,
    )
    return Training(
        **vars(_run_of(best, words)),
        task=CLASSIFICATION if isinstance(target, Category) else REGRESSION,
        target=target.column,
        classes=list(target.levels) if isinstance(target, Category) else None,
        inputs=network.columns,
        left_out=dataset.left_out,
        hidden=list(model.widths[1:-1]),
        activation=model.activation,
        weight_decay=session.objective.decay,
        rows_used=len(dataset.training) + len(dataset.validation),
        rows_held_back=len(dataset.validation),
        rows_dropped=dataset.dropped,
        where=list(where) or None,
        rows_left_out=dataset.rows_left_out,
        source=dataset.source,
        linear=session.linear,
        notes=[*dict.fromkeys(dataset.notes), *(in_words([each]) for each in dataset.findings)],
        runs=[_run_of(outcome, words) for outcome in outcomes] if len(outcomes) > 1 else None,
        backprop=session.step,
        network=network_fields(network),
        session=session,
    )


def _ranked(session: Session) -> tuple[list[Outcome], Outcome]:
    """All the runs, and the best, which also tells of a Ctrl-C in a later one."""
    best = session.best
    if session.outcomes[-1].run.was_interrupted and not best.run.was_interrupted:
        findings = finding(Trained.INTERRUPTED), *best.findings
        best = best._replace(run=best.run._replace(status=Status.INTERRUPTED), findings=findings)
    return session.outcomes, best


def _run_of(outcome: Outcome, words: Sequence[str]) -> TrainingRun:
    run, scores, findings, advice = outcome
    history, best, rows = run.monitor.epochs(), run.monitor.best.cycle, run.options.rows
    shown = history[max(len(history) - rows, 0) :] if isinstance(rows, int) else history
    return TrainingRun(
        status=run.status.value,
        message=in_words(findings),
        method=run.method,
        lr=run.rate,
        batch_size=run.batch_size,
        epochs=run.monitor.count,
        best_cycle=best if best >= 0 else None,
        evaluations=run.evaluations,
        scores=scores,
        advice={"command": command_line(words, advice)} if advice else None,
        trace=[epoch._asdict() for epoch in shown],
    )
