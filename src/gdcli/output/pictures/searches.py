"""How a tuning run went, and what its model makes of each parameter."""

import numpy as np

from gdcli.output.pictures.figure import Layer, Panel, Shape, framed
from gdcli.output.plain import printable, shortened
from gdcli.problem.space import Array
from gdcli.results.tuning import Tuning
from gdcli.tuning.parameters import Choice
from gdcli.tuning.surrogate.slices import Slice

_WIDE_RANGE = 10  # the highest output so many times the lowest needs a log scale
_MOST_SLICES = 12  # those that mattered most
_LONGEST_LEVEL = 14  # characters


def tuning_panels(result: Tuning) -> list[Panel]:
    outputs = np.array(result.outputs)
    count = np.arange(1.0, len(outputs) + 1)
    layers = [
        Layer(Shape.DOTS, count, outputs, 5, "each run", count),
        Layer(Shape.LINE, count, result.best_so_far, 0, "best so far", count),
    ]
    history = framed("runs", "output", layers, log_y=_is_wide(outputs))
    shown = sorted(result.slices, key=lambda each: -each.effect)[:_MOST_SLICES]
    if not shown:
        return [history]
    # One scale for all, so that a parameter that does not matter looks flat.
    predicted = np.concatenate([[result.value], *(each.outputs[1] for each in shown)])
    log_y = _is_wide(predicted)
    scale = framed("", "", [Layer(Shape.LINE, [], predicted)], log_y=log_y).y_range
    return [
        history,
        *(
            _slice(each, result)._replace(y_range=scale, log_y=log_y, is_small=True)
            for each in shown
        ),
    ]


def _slice(along: Slice, result: Tuning) -> Panel:
    member, (lower, predicted, upper) = along.member, along.outputs
    found, name = result.setting[member.name], printable(member.name)
    if isinstance(member, Choice):
        layers = [
            Layer(Shape.DOTS, range(len(along.at)), predicted, 1),
            Layer(Shape.END, [along.at.index(found)], [result.value], label="result"),
        ]
        names = [shortened(printable(level), _LONGEST_LEVEL) for level in member.levels]
        panel = framed(name, "output", layers, height=0.7)
        return panel._replace(x_names=names, x_range=(-0.5, len(names) - 0.5))
    x = np.array(along.at, float)
    layers = [
        Layer(Shape.BAND, x, np.array([lower, upper]), 1),
        Layer(Shape.LINE, x, predicted, 1, "model, with its doubt"),
        Layer(Shape.END, [float(found)], [result.value], label="result"),
    ]
    return framed(name, "output", layers, log_x=member.log, height=0.7)


def _is_wide(outputs: Array) -> bool:
    finite = outputs[np.isfinite(outputs)]
    return bool(len(finite) and finite.min() > 0 and finite.max() > _WIDE_RANGE * finite.min())
