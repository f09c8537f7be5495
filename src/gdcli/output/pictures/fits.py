"""A fit to data: the rows, the curve with its band, and the residuals."""

import numpy as np

from gdcli.inference.band import edges as band_edges
from gdcli.objectives.fit import FitObjective
from gdcli.output.pictures.figure import Layer, Panel, Shape, extent, framed, without_poles
from gdcli.problem.space import Array, vector
from gdcli.results.fit import Fit

_MOST_POINTS, _SAMPLES, _MOST_OUTPUTS, _MOST_CURVES = 4_000, 1_000, 4, 200
# A log scale suits an input that spans so great a ratio, with most rows in its first such part.
_WIDE_RANGE, _CROWDED_PARTS = 300, 20


def fit_panels(fit: Fit) -> list[Panel]:
    if fit.outputs:
        return [fit_panels(output)[0] for output in fit.outputs[:_MOST_OUTPUTS]]
    assert isinstance(fit.problem.objective, FitObjective)
    part = fit.problem.objective.sampled(_MOST_POINTS)
    target, solution = fit.model.partition("=")[0].strip(), vector(fit.solved.x)
    predicted = part.predictions(solution)
    label = (
        "data"
        if len(part.rows) == fit.rows_used
        else f"{len(part.rows):,} of {fit.rows_used:,} rows"
    )
    if len(part.rows.inputs) == 1:
        x, top = part.rows.inputs[0], _curve(fit, part, target, label)
    else:
        x, ends = predicted, extent(predicted, part.rows.observed, pad=0)
        layers = [Layer(Shape.DOTS, x, part.rows.observed, 1, label)]
        layers.append(Layer(Shape.LINE, ends, ends, 0, "perfect prediction"))
        top = framed(f"predicted {target}", f"observed {target}", layers)
    level = Layer(Shape.LINE, top.x_range, [0.0, 0.0])
    misses = [level, Layer(Shape.DOTS, x, part.rows.observed - predicted, 1)]
    bottom = framed(top.x_label, "residual", misses, height=0.38, log_x=top.log_x)
    return [top, bottom._replace(x_range=top.x_range)]


def _curve(fit: Fit, part: FitObjective, target: str, label: str) -> Panel:
    (places,), name = part.rows.inputs, fit.inputs[0]
    low, high = places.min(), places.max()
    log_x = bool(low > 0 and high > _WIDE_RANGE * low and np.median(places) < high / _CROWDED_PARTS)
    x = np.geomspace(low, high, _SAMPLES) if log_x else np.linspace(low, high, _SAMPLES)
    summary = fit.summary
    spread = summary.root, summary.undetermined, summary.reach, part.loss.link
    y, *sides = band_edges(part.model, vector(fit.solved.x), [x], *spread)
    inner, outer = extent(part.rows.observed), extent(part.rows.observed, pad=0.3)
    edges: Array = np.array(sides) if fit.exit_code == 0 else np.empty(0)
    y_range = extent(inner, np.clip(y, *outer), np.clip(edges, *outer), pad=0.01)
    rows = [
        (-1, fit.solved.start),
        *((row.cycle, row.x) for row in fit.solved.path[:_MOST_CURVES]),
    ]
    cycles = np.array([*(cycle for cycle, _ in rows), fit.cycles], dtype=float)
    earlier = [part.model.predict(vector(point), [x]) for _, point in rows]
    history = [without_poles(curve, y_range) for curve in (*earlier, y)]
    layers = [Layer(Shape.DOTS, places, part.rows.observed, 1, label)]
    if np.isfinite(edges).any():
        edges = np.array([without_poles(edge, y_range) for edge in edges])
        layers.insert(0, Layer(Shape.BAND, x, edges, 4, f"{100 * fit.level:g}% confidence band"))
    layers.append(Layer(Shape.LINE, x, history[-1], 0, "fit", cycles, history))
    column = fit.columns[name]
    if name in fit.date_origins:
        column += f", in days since {fit.date_origins[name]}"
    return Panel(column, target, layers, extent(places, pad=0.03, log=log_x), y_range, log_x)
