"""A fit near a point as one short formula, where some rows are on a kink or an edge of the model.

Those rows keep the model's own formula. All the others come down to a quadratic.
"""

from dataclasses import replace

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph
from gdcli.formula.switches import Kind, gap_node, switches
from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.linearization import Linearization
from gdcli.problem.space import Array, Flags

_NEAR = 1e-6  # of each parameter's size; a smooth method stalls about so near to a corner
_MOST_ROWS = 300  # that differ in their inputs


def formula_near_corners(objective: FitObjective, x: Array, size: Array) -> Formula | None:
    model, rows = objective.model, objective.rows
    if not isinstance(model, FormulaModel):
        return None
    is_near = _near_corners(model, x, size, rows.inputs)
    near = rows[np.flatnonzero(is_near)]
    inputs, groups = np.unique(np.column_stack(near.inputs), axis=0, return_inverse=True)
    if not 0 < len(inputs) <= _MOST_ROWS:
        return None
    graph = Graph()
    unknowns = [graph.name(name) for name in model.names]
    terms = []
    if not is_near.all():
        far = replace(objective, rows=rows[np.flatnonzero(~is_near)])
        if not (linear := far.linearize(x)).is_finite:
            return None
        terms += _quadratic(graph, unknowns, x, linear, len(far.rows) / len(rows))
    parts = objective.by_prediction(x, near)
    slopes, curvatures = (np.bincount(groups, part) / len(rows) for part in parts)
    predictions = np.broadcast_to(model.predict(x, list(inputs.T)), len(inputs))
    for row, predicted, slope, bend in zip(inputs, predictions, slopes, curvatures, strict=True):
        known = zip(model.formula.others, map(graph.number, [*model.fixed, *row]), strict=True)
        prediction = graph.insert_copy(model.formula.graph, model.formula.root, dict(known))
        change = graph.apply("sub", prediction, graph.number(predicted))
        mean_slope = graph.total([graph.number(slope), _times(graph, bend / 2, change)])
        terms.append(graph.apply("mul", mean_slope, change))
    return Formula(graph, graph.total(terms), model.names)


def _near_corners(model: FormulaModel, x: Array, size: Array, inputs: tuple[Array, ...]) -> Flags:
    """The rows in which a small change of the parameters can reach a kink, an edge or a jump."""
    formula, graph = model.formula, model.formula.graph
    varying = graph.depending_on(model.names)
    gaps = [
        gap_node(graph, s)
        for s in switches(graph, formula.root)
        if Kind.ZERO < s.kind < Kind.POLE and not varying.isdisjoint((s.node, s.level))
    ]
    is_near = np.full(len(inputs[0]), False)
    for gap in gaps:
        slopes = Formula(graph, gap, model.names, formula.others).gradient
        value, *gradient = slopes.on_arrays(*x, *model.fixed, *inputs)
        is_near |= abs(value) < _NEAR * sum(abs(g) * s for g, s in zip(gradient, size, strict=True))
    return is_near


def _quadratic(
    graph: Graph, unknowns: list[int], x: Array, linear: Linearization, share: float
) -> list[int]:
    steps = [graph.apply("sub", u, graph.number(at)) for u, at in zip(unknowns, x, strict=True)]
    terms = []
    for row, projected in zip(*linear, strict=True):
        parts = (
            _times(graph, entry, step) for entry, step in zip(row, steps, strict=True) if entry
        )
        residual = graph.total([graph.number(projected), *parts])
        terms.append(_times(graph, share / 2, graph.apply("pow", residual, graph.number(2))))
    return terms


def _times(graph: Graph, factor: float, node: int) -> int:
    return graph.apply("mul", graph.number(factor), node)
