"""How runs went, where there are too many variables to draw the function itself."""

from collections.abc import Sequence

from gdcli.output.pictures.figure import Layer, Panel, Shape, framed
from gdcli.output.pictures.tracks import tracks
from gdcli.problem.space import EPSILON
from gdcli.results.result import Result

_PACES = {"fastest": 2, "slow": 1, "overshooting": 4, "divergent": 0}  # each one's series
_NEAR_ZERO = 1e-6  # of the first value
_LOPSIDED, _SHORT_RUN = 30, 10  # one run so many times another's length needs a log scale


def descent(result: Result, value_name: str) -> list[Panel]:
    paths, best = tracks(result), result.value
    # A log scale shows convergence only for a value that tends to 0.
    largest = max(abs(path.values[0]) for path in paths)
    offset = 0.0 if 0 <= best < _NEAR_ZERO * largest or result.status == "diverged" else best
    values, steps = [], []
    for series, path in enumerate(paths):
        shown = slice(path.in_view if len(paths) > 1 else None)
        cycles, label = path.cycles[shown], path.label if len(paths) > 1 else ""
        gaps = abs(path.values[shown] - offset).clip(min=EPSILON * abs(offset))
        values.append(Layer(Shape.STEPS, cycles + 1, gaps, series, label, cycles))
        steps.append(Layer(Shape.STEPS, cycles + 1, path.steps[shown], series, "", cycles))
    name = f"|{value_name} - best|" if offset else f"|{value_name}|" if best < 0 else value_name
    counts = [path.cycles[-1] + 1 for path in paths]
    log_x = max(counts) > _LOPSIDED * max(min(counts), _SHORT_RUN)
    return _stacked(
        "epochs" if result.solved.plan.in_epochs else "cycles", name, values, steps, True, log_x
    )


def sweep(runs: Sequence[Result]) -> Panel:
    good = [run for run in runs if run.converged]
    layers = [Layer(Shape.LINE, rates(good), [max(run.cycles, 1) for run in good])]
    never = 3 * max(run.cycles for run in runs) + 3
    tried = rates(runs)
    for run, rate in zip(runs, tried, strict=True):
        label, cycles = str(run.pace), max(run.cycles, 1) if run.converged else never
        layers.append(Layer(Shape.STEPS, [rate], [cycles], _PACES[label], label, [rate]))
    if len(good) < len(runs):
        layers.insert(0, Layer(Shape.LINE, [tried[0], tried[-1]], [never] * 2, 5, "never arrives"))
    return framed("rate", "cycles", layers, log_x=True, log_y=True)


def rates(runs: Sequence[Result]) -> list[float]:
    """In a sweep, each is one number."""
    return [run.lr for run in runs if isinstance(run.lr, float)]


def _stacked(
    x_label: str, name: str, values: list[Layer], steps: list[Layer], log_y: bool, log_x: bool
) -> list[Panel]:
    top = framed(x_label, name, values, log_y=log_y, log_x=log_x)
    bottom = framed(x_label, "step length", steps, log_y=True, log_x=log_x, height=0.7)
    return [top, bottom._replace(x_range=top.x_range)]
