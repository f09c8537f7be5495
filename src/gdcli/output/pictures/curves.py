"""A fit as curves over one input: one for each group, level, or value of a second input."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdcli.data.cells.levels import joined
from gdcli.inference.band import edges
from gdcli.objectives.fit import fit_in
from gdcli.problem.rows import Rows, parted
from gdcli.problem.space import Array, vector
from gdcli.results.fit import Fit

_FEW_VALUES = 8  # of a second input, each of which gets a curve
_FEWEST_PLACES = 3  # rows for each such curve


class Curve(NamedTuple):
    label: str
    fit: Fit
    rows: Rows
    axis: int | None  # the input that it runs along, if there is just one

    @property
    def name(self) -> str:
        return f"{self.label} ({self.fit.status})" if self.fit.exit_code else self.label

    @property
    def input(self) -> str | None:
        return None if self.axis is None else self.fit.inputs[self.axis]

    @property
    def places(self) -> Array:
        return self.predicted if self.axis is None else self.rows.inputs[self.axis]

    @property
    def predicted(self) -> Array:
        predicted = fit_in(self.fit.problem).model.predict(
            vector(self.fit.solved.x), self.rows.inputs
        )
        return np.broadcast_to(predicted, len(self.rows))

    def sample(self, size: int) -> Curve:
        return self._replace(rows=self.rows.sample(size))

    def at(self, x: Array, parameters: Array) -> Array:
        values = fit_in(self.fit.problem).model.predict(parameters, self._inputs(x))
        return np.broadcast_to(values, len(x))

    def with_band(self, x: Array) -> Array:
        """Three rows: the curve, and the edges of its band."""
        objective, summary = fit_in(self.fit.problem), self.fit.summary
        spread = summary.root, summary.undetermined, summary.reach, objective.loss.link
        return edges(objective.model, vector(self.fit.solved.x), self._inputs(x), *spread)

    def _inputs(self, x: Array) -> list[Array]:
        columns = enumerate(self.rows.inputs)
        return [x if i == self.axis else np.full(len(x), column[0]) for i, column in columns]


def curves_of(fit: Fit, label: str = "") -> Iterator[Curve]:
    rows, factors = fit.case.rows, fit.case.data.factors
    has_cells = len(rows.inputs) > len(fit.inputs)
    cells = rows.inputs[-1] if has_cells else np.zeros(len(rows))
    parts = [part for part in parted(cells.astype(int)) if len(part)]
    counts = [max(len(np.unique(rows.inputs[i][p])) for p in parts) for i in range(len(fit.inputs))]
    varying = sorted((i for i, count in enumerate(counts) if count > 1), key=lambda i: -counts[i])
    axis, others = next(iter(varying), None), varying[1:]
    if others:
        _, combination = np.unique(
            [cells, *(rows.inputs[i] for i in others)], axis=1, return_inverse=True
        )
        curves = combination.max() + 1
        is_few = curves <= _FEW_VALUES * len(parts) and _FEWEST_PLACES * curves <= len(rows)
        axis, parts = (axis, parted(combination.ravel())) if is_few else (None, parts)
    if axis is None:
        yield Curve(label, fit, rows, None)
        return
    for part in parts:
        names = [levels.names[levels.codes[part[0]]] for levels in factors.values()]
        values = [f"{fit.inputs[i]} = {rows.inputs[i][part[0]]:g}" for i in others]
        yield Curve(", ".join(filter(None, [label, joined(names), *values])), fit, rows[part], axis)
