"""A fit to data: the rows, the curve with its band, and the residuals."""

from typing import Any

import numpy as np

from gdcli.objectives.least_squares import LeastSquares
from gdcli.objectives.uncertainty import band
from gdcli.output.pictures.figure import Layer, Panel, Shape, extent, framed, without_poles

_MOST_POINTS, _SAMPLES, _MOST_OUTPUTS = 4_000, 1_000, 4


def fit_panels(fit: Any) -> list[Panel]:
    if fit.outputs:
        return [fit_panels(output)[0] for output in fit.outputs[:_MOST_OUTPUTS]]
    part: LeastSquares = fit.objective.subset(_MOST_POINTS)
    target, solution = fit.model.partition("=")[0].strip(), part.point(list(fit.solution.values()))
    predicted = part.predictions(solution)
    label = "data" if part.rows == fit.rows_used else f"{part.rows:,} of {fit.rows_used:,} rows"
    if len(part.inputs) == 1:
        x, top = part.inputs[0], _curve(fit, part, target, label)
    else:
        x, ends = predicted, extent(predicted, part.observed, pad=0)
        layers = [Layer(Shape.DOTS, x, part.observed, 1, label)]
        layers.append(Layer(Shape.LINE, ends, ends, 0, "perfect prediction"))
        top = framed(f"predicted {target}", f"observed {target}", layers)
    level = Layer(Shape.LINE, top.x_range, [0.0, 0.0])
    misses = [level, Layer(Shape.DOTS, x, part.observed - predicted, 1)]
    bottom = framed(top.x_label, "residual", misses, height=0.38, log_x=top.log_x)
    return [top, bottom._replace(x_range=top.x_range)]


def _curve(fit: Any, part: LeastSquares, target: str, label: str) -> Panel:
    (places,), name = part.inputs, part.formula.others[-1]
    low, high = places.min(), places.max()
    log_x = low > 0 and high > 300 * low and np.median(places) < high / 20
    x = np.geomspace(low, high, _SAMPLES) if log_x else np.linspace(low, high, _SAMPLES)
    values = np.array([*fit.solution.values(), *part.fixed])
    root, loose = (
        np.array(list(m.values())) for m in (fit.covariance_root, fit.undetermined_directions)
    )
    y, errors = band(part.formula, values, [x], root, loose)
    inner, outer = extent(part.observed), extent(part.observed, pad=0.3)
    edges = (
        np.array([y - fit.reach * errors, y + fit.reach * errors]) if fit.exit_code == 0 else y[:0]
    )
    y_range = extent(inner, np.clip(y, *outer), np.clip(edges, *outer), pad=0.01)
    rows = [
        (-1, part.point(list(fit.start.values()))),
        *((row[0], row[3]) for row in fit.path[:200]),
    ]
    cycles = np.array([*(cycle for cycle, _ in rows), fit.cycles])
    earlier = [part.formula.value.on_arrays(*point, *part.fixed, x)[0] for _, point in rows]
    history = [without_poles(curve, y_range) for curve in (*earlier, y)]
    layers = [Layer(Shape.DOTS, places, part.observed, 1, label)]
    if np.isfinite(edges).any():
        edges = np.array([without_poles(edge, y_range) for edge in edges])
        layers.insert(0, Layer(Shape.BAND, x, edges, 4, "95% confidence band"))
    layers.append(Layer(Shape.LINE, x, history[-1], 0, "fit", cycles, history))
    column = fit.columns[name]
    if name in fit.date_origins:
        column += f", in days since {fit.date_origins[name]}"
    return Panel(column, target, layers, extent(places, pad=0.03, log=log_x), y_range, log_x)
