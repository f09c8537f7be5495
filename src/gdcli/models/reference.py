"""Which levels to hold, where a family is redundant with other terms (treatment contrasts).

It is a property of the formula, so it is looked for at arbitrary values and not on the data.
"""

from collections.abc import Collection

import numpy as np

from gdcli.models.formula import FormulaModel
from gdcli.models.levels import Cells
from gdcli.problem.rows import uniform
from gdcli.problem.space import TINY, Array

_ROWS_PER_PARAMETER = 8
_INDEPENDENT = 1e-11  # the least singular value of columns of length 1, well above their rounding
_TRIES = 5  # points, of which one should be in the formula's domain


def reference_levels(typed: FormulaModel, cells: Cells, given: Collection[str]) -> dict[str, float]:
    """Members to hold: at 0, or at 1 if they multiply. One of the `given` serves as well."""
    inputs = len(typed.inputs)
    rows = _ROWS_PER_PARAMETER * len(typed.names)
    for seed in range(_TRIES):
        x = 0.5 + uniform(len(typed.names), seed)
        columns = (0.1 + 2 * uniform(inputs * rows, _TRIES + seed)).reshape(inputs, rows)
        probe = _Probe(typed, x, columns * 10**seed)
        if 2 * len(probe.slopes) >= rows:
            return _references(probe, cells, given)
    return {}


class _Probe:
    def __init__(self, typed: FormulaModel, x: Array, inputs: Array) -> None:
        self.typed, self.x, self.inputs = typed, x, inputs
        outputs = typed.differentiate(x, list(inputs))
        table = np.array([np.broadcast_to(each, inputs.shape[1]) for each in outputs]).T
        slopes = table[np.isfinite(table).all(axis=1), 1:]
        self.slopes = slopes / (np.linalg.norm(slopes, axis=0) + TINY)

    def rank(self, names: Collection[str]) -> int:
        chosen = self.slopes[:, np.isin(self.typed.names, list(names))]
        return int(np.linalg.matrix_rank(chosen, _INDEPENDENT)) if chosen.size else 0

    def is_redundant(self, name: str, others: Collection[str]) -> bool:
        return self.rank([name]) == 1 and self.rank([*others, name]) == self.rank(others)

    def neutral(self, name: str, others: Collection[str]) -> float:
        """0, unless that would take away the effect of other parameters."""
        x = np.where(np.isin(self.typed.names, name), 0.0, self.x)
        return 0.0 if _Probe(self.typed, x, self.inputs).rank(others) == self.rank(others) else 1.0


def _references(probe: _Probe, cells: Cells, given: Collection[str]) -> dict[str, float]:
    columns = {name: set(cells.families.get(name, ())) for name in probe.typed.names}
    order = sorted(columns, key=lambda name: len(columns[name]))
    held: dict[str, float] = {}
    for place, name in enumerate(order):
        if not columns[name] or not set(given).isdisjoint(cells.members(name)):
            continue
        earlier = [other for other in order[:place] if set(given).isdisjoint(cells.members(other))]
        # In a[A]+ab[A,B], the terms in A alone stand for the first level of B at each level of A.
        for shared in {frozenset(columns[other] & columns[name]) for other in earlier}:
            others = [other for other in earlier if columns[other] & columns[name] <= shared]
            rest = columns[name] - shared
            if rest and probe.is_redundant(name, others):
                members = cells.first_levels(name, sorted(rest))
                held |= dict.fromkeys(members, probe.neutral(name, others))
    members = [member for name in order for member in cells.members(name)]
    return {member: held[member] for member in members if member in held}
