"""A network: how its losses fell, beside what it has learnt of one or two inputs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from gdcli.network.encoding import Category, Examples, Quantity
from gdcli.network.losses import softmax
from gdcli.network.monitor import Monitor
from gdcli.network.objective import outputs_of
from gdcli.network.session import Session
from gdcli.output.pictures.figure import (
    COLOURS,
    NEUTRAL,
    Figure,
    Layer,
    Panel,
    Readout,
    Shape,
    extent,
    framed,
    within,
)
from gdcli.output.pictures.style import Style
from gdcli.output.tables import brief, run_name
from gdcli.problem.space import Array
from gdcli.results.training import Training

_GRID, _SAMPLES, _MOST_POINTS = 141, 400, 1_500
_MOST_CLASSES = 2 * len(COLOURS)
_FEW_EPOCHS = 30  # each of which gets a marker
_HEADROOM = 3  # times the loss at the start: a run that goes higher leaves the view
_WIDE_RANGE = 10  # of the highest loss to the lowest, which needs a log scale
_HELD_BACK = 2  # beside a learnt curve, the validation loss's own colour
_RUG = 0.05  # of a probability: the distance between the classes' rows of marks


def training(result: Training, style: Style) -> Figure:
    session = result.session
    learnt = [] if result.runs else list(_Learnt(session, style).panels())
    first_series = len(result.classes or [0]) if learnt else 0
    losses, readouts = _losses(result, first_series)
    widths = "-".join(map(str, session.objective.model.widths))
    title = f"A {widths} network learns {result.target}"
    panels = [*learnt, losses._replace(is_beside=bool(learnt))]
    return Figure(title, _caption(result), panels, "epoch", readouts)


def _caption(result: Training) -> str:
    scores, name = result.scores, f"{'best: ' if result.runs else ''}{run_name(result)}"
    if result.exit_code:
        return f"{name}, {result.status}"
    score = (
        f"{scores['accuracy']:.1%} right" if result.classes else f"R² = {brief(scores['r2'], 3)}"
    )
    return f"{name}: {score} on the {'held-back' if result.rows_held_back else 'training'} rows"


def _losses(result: Training, first_series: int) -> tuple[Panel, list[Readout]]:
    """Of one run both losses, and of several the one by which they are judged."""
    best, judged = (
        result.session.best.run.monitor,
        "validation" if result.rows_held_back else "training",
    )
    curves = [("training", "training", best, "loss")]
    if result.runs:
        runs = zip(result.runs, result.session.outcomes, strict=True)
        curves = [(run_name(run), "loss", each.run.monitor, "score") for run, each in runs]
    elif result.rows_held_back:
        curves.append(("validation", "validation", best, "validation_loss"))
    layers, readouts = [], []
    for series, (label, name, monitor, field) in enumerate(curves, first_series):
        epochs = [monitor.start, *monitor.epochs()]
        x, y = (
            np.array([getattr(each, key) for each in epochs], float) for key in ("cycle", field)
        )
        shape = Shape.STEPS if len(x) <= _FEW_EPOCHS else Shape.LINE
        layers.append(Layer(shape, x[1:], y[1:], series, label, _frames(monitor, x[1:])))
        readouts.append(Readout(name, x, y, series))
    if best.best.cycle >= 0:
        kept = [best.best.cycle]
        layers.append(Layer(Shape.END, kept, [best.best.score], label="best", cycles=kept))
    seen = np.concatenate([layer.y for layer in layers])
    seen = seen[seen <= _HEADROOM * best.start.score]
    is_wide = len(seen) > 0 and seen.max() > _WIDE_RANGE * seen.min()
    panel = framed(
        "epoch", f"{judged} loss" if result.runs else "loss", layers, log_y=bool(is_wide)
    )
    if len(seen):
        panel = panel._replace(y_range=extent(seen, pad=0.07, log=panel.log_y))
    return panel, readouts


def _frames(monitor: Monitor, cycles: Array) -> Array:
    """Each epoch appears with the next one whose weights were kept."""
    kept = np.array([*sorted({*monitor.snapshots, monitor.best.cycle}), np.inf])
    return np.asarray(np.minimum(kept[np.searchsorted(kept, cycles)], cycles.max(initial=0)))


class _Learnt:
    """The network's answers over the range of its inputs, at each epoch up to the best."""

    def __init__(self, session: Session, style: Style) -> None:
        dataset, monitor = session.dataset, session.best.run.monitor
        self.encoding, self.model, self.style = dataset.encoding, session.objective.model, style
        self.rows, self.held_back = dataset.training[:_MOST_POINTS], dataset.validation
        earlier = {cycle: x for cycle, x in monitor.snapshots.items() if cycle < monitor.best.cycle}
        self.weights = earlier | {monitor.best.cycle: monitor.best_x}
        self.cycles = list(self.weights)

    def panels(self) -> Iterator[Panel]:
        quantities, categories, target = self.encoding
        if categories or self.encoding.outputs > _MOST_CLASSES:
            return
        if isinstance(target, Quantity) and len(quantities) == 1:
            yield self._curve(quantities[0], target)
        elif isinstance(target, Category) and len(quantities) == 1:
            yield self._probabilities(quantities[0], target)
        elif isinstance(target, Category) and len(quantities) == 2:
            yield self._boundary(quantities, target)

    def _curve(self, quantity: Quantity, target: Quantity) -> Panel:
        places, observed = self._places(0, self.rows), target.restored(self.rows.targets)
        held = self.held_back[: _MOST_POINTS // 4]
        new = self._places(0, held), target.restored(held.targets)
        x_range = within(extent(places, new[0], pad=0.03), self.style.xlim)
        x = np.linspace(*x_range, _SAMPLES)

        def history(place: int) -> Array:
            return target.restored(self._outputs([x], place)[:, 0])

        layers = [
            Layer(Shape.DOTS, places, observed, NEUTRAL, "training rows"),
            *[Layer(Shape.DOTS, *new, _HELD_BACK, "held-back rows", is_marked=True)] * bool(held),
            Layer(Shape.LINE, x, history(-1), 0, "network", self.cycles, history),
        ]
        return Panel(
            _label(quantity), _label(target), layers, x_range, extent(observed, new[1], pad=0.08)
        )

    def _probabilities(self, quantity: Quantity, target: Category) -> Panel:
        places = self._places(0, self.rows)
        x_range = within(extent(places, pad=0.03), self.style.xlim)
        x = np.linspace(*x_range, _SAMPLES)

        def history(series: int, place: int) -> Array:
            return np.asarray(softmax(self._outputs([x], place))[:, series])

        layers = self._dots(target, places, 1 + _RUG * (1 + self.rows.targets))
        for series in range(len(target.levels)):
            own = partial(history, series)
            layers.append(Layer(Shape.LINE, x, own(-1), series, "", self.cycles, own))
        return framed(_label(quantity), "probability", layers)._replace(x_range=x_range)

    def _boundary(self, quantities: Sequence[Quantity], target: Category) -> Panel:
        places, limits = (
            [self._places(i, self.rows) for i in (0, 1)],
            (self.style.xlim, self.style.ylim),
        )
        pad = 0.25 if len(self.rows) < 20 else 0.07
        ranges = [within(extent(p, pad=pad), lim) for p, lim in zip(places, limits, strict=True)]
        x, y = (np.linspace(*span, _GRID) for span in ranges)
        grid = [each.ravel() for each in np.meshgrid(x, y)]

        @lru_cache(maxsize=1)
        def chances(place: int) -> Array:
            return np.asarray(softmax(self._outputs(grid, place)).T.reshape(-1, _GRID, _GRID))

        def lead(series: int, place: int) -> Array:
            """Of one class's probability over that of its nearest rival."""
            return np.asarray(chances(place)[series] - np.delete(chances(place), series, 0).max(0))

        layers = []
        for shape in (Shape.CLASS, Shape.BORDER):
            for series in range(len(target.levels)):
                own, shown = partial(lead, series), series if shape is Shape.CLASS else NEUTRAL
                layers.append(Layer(shape, x, y, shown, "", self.cycles, own, own(-1)))
        layers += self._dots(target, *places)
        return Panel(_label(quantities[0]), _label(quantities[1]), layers, ranges[0], ranges[1])

    def _dots(self, target: Category, x: Array, y: Array) -> list[Layer]:
        """They are there from the start, and drawn again over each frame."""
        layers = []
        for series, level in enumerate(target.levels):
            own, label = self.rows.targets == series, f"{target.column} = {level}"
            always = np.full(own.sum(), -1.0)
            layers.append(Layer(Shape.DOTS, x[own], y[own], series, label, always, is_marked=True))
        return layers

    def _places(self, index: int, rows: Examples) -> Array:
        """The rows' values of one input, with NaN for a gap."""
        quantities, numbers = self.encoding.quantities, rows.inputs.numbers
        values = quantities[index].restored(numbers[:, index])
        if quantities[index].has_gaps:
            flag = len(quantities) + sum(each.has_gaps for each in quantities[:index])
            values[numbers[:, flag] == 1] = np.nan
        return values

    def _outputs(self, values: Sequence[Array], place: int) -> Array:
        inputs = self.encoding.inputs(iter(values), [], len(values[0]))
        return np.asarray(outputs_of(self.model, self.weights[self.cycles[place]], inputs), float)


def _label(quantity: Quantity) -> str:
    if quantity.origin:
        return f"{quantity.column}, in days since {quantity.origin.date()}"
    return f"{quantity.column} ({quantity.unit})" if quantity.unit else quantity.column
