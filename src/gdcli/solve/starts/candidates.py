"""Random start values for a model's nonlinear parameters, in the units that the data implies.

The model is walked from the top, asking each part to come out at a plausible size: a function's
argument near 1, a term like its neighbours, a frequency near a peak of the data's spectrum.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from gdcli.formula.calculus import linear_among
from gdcli.formula.primitives import on_arrays
from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.solve.starts.spectrum import Spectrum

WAVES = ("sin", "cos", "tan")
_MAX_DEPTH = 50


class Candidates:
    def __init__(
        self, objective: FitObjective[FormulaModel], given: Mapping[str, float], seed: int
    ) -> None:
        self.objective, self.rng = objective, np.random.default_rng(seed)
        formula = objective.model.formula
        self.graph, others = formula.graph, formula.others
        self.columns = dict(
            zip(others[len(objective.model.fixed) :], objective.rows.inputs, strict=True)
        )
        self.constants = {**dict(zip(others, objective.model.fixed, strict=False)), **given}
        self.linear = [
            n for n in compress(objective.model.names, objective.model.linear) if n not in given
        ]
        if self._has_overall_factor():  # c*(1-a*dip) is linear in c and c*a
            rest = [name for name in objective.model.names if name not in (*given, *self.linear)]
            self.linear += linear_among(self.graph, formula.root, rest)
        self.unknown = [n for n in objective.model.names if n not in given and n not in self.linear]
        self._with_data = self.graph.depending_on(self.columns)
        self._with_linear = self.graph.depending_on(self.linear)
        self._names: dict[int, list[str]] = {}
        waves = (self.graph.nodes[node] for node in self.graph.below(formula.root))
        self.waves = [
            node.arguments[0]
            for node in waves
            if node.operation in WAVES and self._is_wave(node.arguments[0])
        ]
        axes = [n for node in self.waves for n in self._under(node) if n in self.columns]
        self.axis = self.columns[next(iter(axes or self.columns))]

    def draw(self, count: int) -> np.ndarray:
        """One row for each unknown, and one column for each candidate."""
        self.count = count
        self.drawn: dict[str, Any] = {**self.constants, **dict.fromkeys(self.linear, 1.0)}
        self._ask(
            self.objective.model.formula.root, abs(self.objective.rows.observed[self._rows()]), 0
        )
        values = np.empty((len(self.unknown), count))
        for row, name in zip(values, self.unknown, strict=True):
            row[:] = self.drawn.get(name, self._signs() * self._spread(1.5))
        return np.where(np.isfinite(values), values, 1.0)

    def aliased(self, values: np.ndarray) -> np.ndarray:
        """Which candidates have a wave that turns more than half way between the closest rows."""
        found = np.full(values.shape[1], False)
        self.drawn = {**self.constants, **dict(zip(self.unknown, values, strict=True))}
        for wave in self.waves:
            rows = self._spectrum.closest_rows
            if rows is not None and sum(name in self.columns for name in self._under(wave)) == 1:
                found |= abs(self._at(wave, rows[0]) - self._at(wave, rows[1])) > np.pi * 1.0001
        return found

    def attend(self, rows: np.ndarray) -> None:
        """From now on, draw places and sizes mostly from these rows."""
        self._attention = np.append(
            self.rng.choice(rows, 3_000), self.rng.choice(self._attention, 1_000)
        )

    def groups(self) -> np.ndarray:
        """For each term of the model that has unknowns, which ones: they move well together."""
        terms = (
            self._under(term)
            for term, _ in self.graph.operands(self.objective.model.formula.root, "add")
        )
        groups = [np.isin(self.unknown, names) for names in terms]
        return np.array([group for group in groups if group.any()]).T

    def _has_overall_factor(self) -> bool:
        """Whether the only linear parameter multiplies the whole model."""
        factors = self.graph.operands(self.objective.model.formula.root, "mul")
        return len(self.linear) == 1 and (self.graph.name(self.linear[0]), 1) in factors

    def _ask(self, node: int, size: Any, depth: int, slope: bool = False) -> None:
        """Draw the unknowns under `node` so that it, or its `slope`, is about `size` (or None)."""
        if self._is_known(node) or depth > _MAX_DEPTH:
            return
        operation, arguments, label = self.graph.nodes[node]
        if operation == "name":
            size = self._spread(1.0) if size is None else size * (1 if slope else self._spread(0.4))
            self.drawn[label] = size * (1 if slope else self._signs())
        elif operation in ("add", "sub", "neg"):
            self._ask_sum(self.graph.operands(node, "add"), size, depth + 1, slope)
        elif operation in ("mul", "div"):
            self._ask_product(self.graph.operands(node, "mul"), size, depth + 1, slope)
        elif operation == "pow":
            base, exponent = arguments
            grows = exponent in self._with_data
            self._ask(exponent, self._near_one() if grows else 1.5 * self._spread(0.2), depth + 1)
            if size is not None or grows:
                size = (
                    self._spread(0.1) if grows else size ** (1 / self._at(exponent, self._rows()))
                )
            self._ask(base, size, depth + 1)
        elif operation in WAVES and arguments[0] in self.waves:
            self._ask(
                arguments[0], self._spectrum.draw(self.count, self.rng), depth + 1, slope=True
            )
        elif operation in ("abs", "min", "max", "hypot"):
            self._ask_sum(
                [(part, (-1) ** i) for i, part in enumerate(arguments)], size, depth + 1, slope
            )
        else:
            for argument in arguments:
                squared = operation == "sqrt" and size is not None
                self._ask(argument, size**2 if squared else self._near_one(), depth + 1)

    def _ask_sum(self, terms: list[tuple[int, int]], size: Any, depth: int, slope: bool) -> None:
        for term, sign in sorted(terms, key=lambda part: part[0] not in self._with_data):
            known = [p for p in terms if self._is_known(p[0]) and p[0] not in self._with_linear]
            known = [(part, s) for part, s in known if self.graph.constants.get(part) != 0]
            if self._is_known(term):
                continue
            if slope and term not in self._with_data:
                self._ask(term, self.rng.uniform(-np.pi, np.pi, self.count), depth, slope)
            elif slope or not known or any(part in self._with_linear for part, _ in terms):
                self._ask(term, size, depth, slope)
            elif self.graph.nodes[term].operation == "name" and any(
                p in self._with_data for p, _ in known
            ):
                self.drawn[self.graph.nodes[term].label] = sign * self._offset(known)
            else:
                self._ask(term, abs(self._total(known, self._rows())) * self._spread(0.6), depth)

    def _offset(self, known: list[tuple[int, int]]) -> np.ndarray:
        """What to add to some data: minus one of its values, a bit beyond them, or its like."""
        values = np.array([self._total(known, self._rows()) for _ in range(8)])
        low, high = values.min(axis=0), values.max(axis=0)
        beyond = (high - low) * 10 ** self.rng.uniform(-1, 1.3, self.count)
        options = [-values[0], beyond - low, -high - beyond, values[0] * self._spread(0.6)]
        return np.choose(self.rng.choice(4, self.count, p=[0.64, 0.1, 0.1, 0.16]), options)

    def _ask_product(
        self, factors: list[tuple[int, int]], size: Any, depth: int, slope: bool
    ) -> None:
        """The last factor to be drawn makes up the size; those with data in them come first."""
        unknown = (factor for factor, _ in factors if not self._is_known(factor))
        *earlier, last = sorted(unknown, key=lambda factor: factor not in self._with_data)
        if size is not None and any(set(self._under(last)) & set(self._under(f)) for f in earlier):
            self._ask(last, size, depth)  # a height that also shapes the curve, as in Gompertz's
        for factor in earlier:
            self._ask(factor, None, depth)
        others = [part for part in factors if part[0] != last]
        power = sum(power for factor, power in factors if factor == last)
        if size is None or not power or any(other in self._with_linear for other, _ in others):
            self._ask(last, None, depth)
            return
        rows = self._rows(), self._rows()
        first, second = (math.prod(self._at(o, r) ** p for o, p in others) for r in rows)
        measure = abs(first)
        if any(other in self._with_data for other, _ in others):
            change, run = abs(first - second), abs(self.axis[rows[0]] - self.axis[rows[1]])
            either = np.where(self.rng.random(self.count) < 0.5, measure, change)
            measure = change / run if slope else either
        self._ask(last, (size / measure) ** (1 / power), depth, slope)

    @cached_property
    def _spectrum(self) -> Spectrum:
        return Spectrum(self.axis, self.objective.rows.observed)

    @cached_property
    def _attention(self) -> np.ndarray:
        """Rows to draw from: half of them at random, half where the data stands out."""
        observed = self.objective.rows.observed
        rows = self.rng.integers(len(observed), size=20_000)
        standing = np.cumsum(abs(observed[rows] - np.median(observed[rows])) + 1e-300)
        return np.append(
            rows[:4000], rows[np.searchsorted(standing, self.rng.random(4000) * standing[-1])]
        )

    def _rows(self) -> np.ndarray:
        return self.rng.choice(self._attention, self.count)

    def _signs(self) -> np.ndarray:
        return np.where(self.rng.random(self.count) < 0.7, 1.0, -1.0)

    def _spread(self, decades: float) -> np.ndarray:
        return 10 ** self.rng.normal(0, decades, self.count)

    def _near_one(self) -> np.ndarray:
        return 10 ** self.rng.uniform(-0.8, 2.2, self.count)

    def _under(self, node: int) -> list[str]:
        if node not in self._names:
            self._names[node] = self.graph.names(node)
        return self._names[node]

    def _is_wave(self, argument: int) -> bool:
        return argument in self._with_data and not set(self.unknown).isdisjoint(
            self._under(argument)
        )

    def _is_known(self, node: int) -> bool:
        return all(name in self.drawn or name in self.columns for name in self._under(node))

    def _total(self, terms: list[tuple[int, int]], rows: Any) -> np.ndarray:
        return sum(sign * self._at(term, rows) for term, sign in terms) * np.ones(self.count)

    def _at(self, root: int, rows: Any) -> Any:
        values: dict[int, Any] = {}
        for node in self.graph.below(root):
            operation, arguments, label = self.graph.nodes[node]
            if node in self.graph.constants:
                values[node] = np.float64(self.graph.constants[node])
            elif operation == "name":
                column = self.columns.get(label)
                values[node] = (
                    np.asarray(self.drawn.get(label, 1.0)) if column is None else column[rows]
                )
            else:
                values[node] = on_arrays(operation)(*(values[part] for part in arguments))
        return values[root]
