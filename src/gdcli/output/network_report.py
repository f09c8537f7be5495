"""The report of `train`."""

from collections.abc import Sequence
from itertools import pairwise

from gdcli.network.assessment import Scores
from gdcli.network.backprop import Backprop
from gdcli.output.fit_report import describe_rows
from gdcli.output.page import Column, Page
from gdcli.output.plain import shortened
from gdcli.output.reports import STATUS_STYLES
from gdcli.output.tables import brief, run_name
from gdcli.problem.errors import listing
from gdcli.results.training import Training, TrainingRun

_FIRST, _LAST = 5, 20  # epochs shown, unless --rows says otherwise
_MOST_CLASSES = 30  # in a confusion matrix that is printed
_LONGEST_LABEL = 30


def training(result: Training) -> None:
    page = Page()
    _describe(page, result)
    if result.backprop:
        _backprop(page, result, result.backprop)
    is_abridged = result.session.best.run.options.rows is None
    for run in result.runs or [result]:
        page.say()
        is_whole = run.batch_size == result.rows_used - result.rows_held_back
        batches = "all rows at once" if is_whole else f"batches of {run.batch_size:,}"
        page.say(f" on {batches}", label=run_name(run))
        page.table(_epoch_columns(run, is_abridged, has_validation=result.rows_held_back > 0))
        if result.runs:
            _verdict(page, run)
    if result.runs:
        page.table(_run_columns(result.runs), (0, 1))
        page.say()
        page.say(run_name(result), label="Best run: ")
    if result.status != "diverged":
        _scores(page, result)
    _verdict(page, result)


def _describe(page: Page, result: Training) -> None:
    model, encoding = result.session.objective.model, result.session.dataset.encoding
    if result.classes:
        classes = f"{len(result.classes):,} classes: {listing(map(str, result.classes))}"
        page.say(f"classification of {result.target} into {classes}", label="Task: ")
        page.say("cross-entropy of the softmax", label="Loss: ")
    else:
        page.say(f"regression of {result.target}", label="Task: ")
        page.say(f"half the squared error of standardised {result.target}", label="Loss: ")
    inputs = [quantity.column for quantity in encoding.quantities]
    inputs += [f"{column} ({len(levels):,} levels)" for column, levels in encoding.categories]
    page.say(listing(inputs, 20), label="Inputs: ")
    decay = f", weight decay {brief(result.weight_decay)}" if result.weight_decay else ""
    widths = "-".join(map(str, model.widths))
    page.say(f"{widths}, {model.activation}, {model.size:,} weights{decay}", label="Network: ")
    held = result.rows_held_back
    describe_rows(page, result, f"{result.rows_used - held:,} for training, {held:,} held back")


def _epoch_columns(run: TrainingRun, is_abridged: bool, has_validation: bool) -> list[Column]:
    def is_shown(cycle: float) -> bool:
        is_at_an_end = cycle < _FIRST or cycle >= run.epochs - _LAST
        return not is_abridged or is_at_an_end or cycle == run.best_cycle

    headings = {"rate": "Rate", "loss": "Training loss"}
    if has_validation:
        headings["validation_loss"] = "Validation loss"
    rows = [row for row in run.trace if is_shown(row["cycle"])]
    lines: list[list[str]] = []
    for before, row in pairwise([*rows[:1], *rows]):
        if row["cycle"] > before["cycle"] + 1:
            lines.append([*["..."] * (1 + len(headings)), ""])
        mark = "best" if row["cycle"] == run.best_cycle else ""
        lines.append([str(row["cycle"]), *(brief(row[key], 4) for key in headings), mark])
    names = ["Epoch", *headings.values(), ""]
    return [Column(name, [line[index] for line in lines]) for index, name in enumerate(names)]


def _run_columns(runs: Sequence[TrainingRun]) -> list[Column]:
    return [
        Column("Rate", [brief(run.lr) for run in runs]),
        Column("Method", [run.method for run in runs], left=True),
        Column("Epochs", [str(run.epochs) for run in runs]),
        *_score_columns([run.scores for run in runs]),
        Column("Verdict", [run.status for run in runs], left=True),
    ]


def _score_columns(models: Sequence[Scores]) -> list[Column]:
    losses = Column("Loss", [brief(scores["loss"], 4) for scores in models])
    if "accuracy" in models[0]:
        return [Column("Accuracy", [f"{scores['accuracy']:.1%}" for scores in models]), losses]
    errors = Column("RMSE", [brief(scores["rmse"], 5) for scores in models])
    return [errors, Column("R^2", [brief(scores["r2"], 5) for scores in models]), losses]


def _scores(page: Page, result: Training) -> None:
    rows = result.rows_held_back or result.rows_used
    heading = f"On {rows:,} {'held-back' if result.rows_held_back else 'training'} rows"
    models = Column(heading, ["network", "linear model"], left=True)
    page.table([models, *_score_columns([result.scores, result.linear])])
    if result.classes and len(result.classes) > _MOST_CLASSES:
        page.say()
        page.say("The confusion matrix is too large to print, and is in --json.")
    elif result.classes:
        labels = [_short(label) for label in result.classes]
        columns = zip(labels, zip(*result.scores["confusion"], strict=True), strict=True)
        counts = [Column(label, [*map(str, column)]) for label, column in columns]
        page.table([Column("True \\ predicted", labels, left=True), *counts])


def _short(label: object) -> str:
    return shortened(str(label), _LONGEST_LABEL)


def _backprop(page: Page, result: Training, step: Backprop) -> None:
    def numbers(heading: str, values: Sequence[float | None]) -> Column:
        return Column(heading, ["-" if value is None else f"{value:z.4f}" for value in values])

    units, weights, target = step["units"], step["weights"], step["target"]
    inputs = listing((f"{name} = {value:.4g}" for name, value in step["inputs"].items()), 20)
    wanted = target if result.classes else f"{target:.4f}"
    page.say()
    page.say(f"{inputs} (standardised), and {result.target} = {wanted}", label="One row: ")
    page.say()
    last = "a class's is the softmax of the sums" if result.classes else "the output is its sum"
    page.say(
        f"sum = weights * signals + bias, and activation = {result.activation}(sum); {last}.",
        label="Forward: ",
    )
    page.table(
        [
            Column("Unit", [unit["name"] for unit in units], left=True),
            numbers("Sum", [unit["sum"] for unit in units]),
            numbers("Activation", [unit["activation"] for unit in units]),
        ]
    )
    page.say()
    page.say(
        f"the loss is {step['loss']:.4f}. At an output, dL/dsum = activation - target. Before it, "
        "dL/dactivation adds up weight * dL/dsum over the next layer, and dL/dsum is that times "
        f"the slope of {result.activation}.",
        label="Backward: ",
    )
    page.table(
        [
            Column("Unit", [unit["name"] for unit in reversed(units)], left=True),
            numbers("dL/dactivation", [unit["by_activation"] for unit in reversed(units)]),
            numbers("dL/dsum", [unit["by_sum"] for unit in reversed(units)]),
        ]
    )
    page.say()
    decay = f" + {brief(result.weight_decay)} * weight" if result.weight_decay else ""
    page.say(
        f"derivative = signal * dL/dsum{decay}, and "
        f"new weight = weight - {brief(step['rate'])} * derivative.",
        label="Update: ",
    )
    page.table(
        [
            Column("From", [weight["source"] for weight in weights], left=True),
            Column("To", [weight["unit"] for weight in weights], left=True),
            numbers("Signal", [weight["signal"] for weight in weights]),
            numbers("Weight", [weight["weight"] for weight in weights]),
            numbers("Derivative", [weight["derivative"] for weight in weights]),
            numbers("New weight", [weight["new_weight"] for weight in weights]),
        ],
        (0, 1),
    )
    page.say()
    page.say(f"With the new weights, this row's loss is {step['new_loss']:.4f}.")


def _verdict(page: Page, run: TrainingRun) -> None:
    page.say()
    page.say(run.message, label=f"{run.status}: ", style=STATUS_STYLES[run.exit_code])
    if run.advice:
        page.say("This was tried, and completes:")
        page.verbatim(f"  {run.advice['command']}", "cyan")
