"""What a model's formula says of its parameters: which are linear, and which set a wave."""

from collections.abc import Mapping
from functools import cache
from itertools import compress

import numpy as np

from gdcli.formula.calculus import linear_among
from gdcli.formula.primitives import on_arrays
from gdcli.models.formula import FormulaModel
from gdcli.objectives.fit import FitObjective
from gdcli.problem.space import Array, Flags, Indexes

type FormulaFit = FitObjective[FormulaModel]
type Values = Mapping[str, float | Array]  # by name: one for all candidates, or one for each

PERIODIC = ("sin", "cos", "tan")


class Structure:
    """Each parameter is given, or linear and so solved for, or unknown and so searched for."""

    def __init__(
        self, fit: FormulaFit, given: Mapping[str, float], is_density: bool = False
    ) -> None:
        model = fit.model
        self.graph, self.root = model.formula.graph, model.formula.root
        fixed, inputs = model.formula.others[: len(model.fixed)], model.inputs
        self.columns = dict(zip(inputs, fit.rows.inputs, strict=True))
        self.constants = {**dict(zip(fixed, model.fixed, strict=True)), **given}
        linear = compress(model.names, model.linear & (not is_density))
        self.linear = [name for name in linear if name not in given]
        self.unknown = [name for name in model.names if name not in (*given, *self.linear)]
        if self._has_overall_factor():  # c*(1-a*dip) is linear in c and c*a
            self.linear += linear_among(self.graph, self.root, self.unknown)
            self.unknown = [name for name in self.unknown if name not in self.linear]
        self.nodes_with_data = self.graph.depending_on(self.columns)
        # A density's width also stands before its exponential, where nothing tells its size.
        self.sized_first = self._exponentials() if is_density else []
        self.nodes_with_linear = self.graph.depending_on(self.linear)
        self.names_under = cache(self.graph.names)
        self.wave_angles = self._wave_angles()
        along_waves = [name for node in self.wave_angles for name in self.columns_under(node)]
        self.axis = self.columns[(along_waves or inputs)[0]]  # the column that the data runs along

    def columns_under(self, node: int) -> list[str]:
        return [name for name in self.names_under(node) if name in self.columns]

    def modulations(self, node: int) -> list[int]:
        """The angles of the waves within a part of the model."""
        return [a for a in self.graph.below(node) if a != node and a in self.wave_angles]

    def unknowns_by_term(self) -> list[Flags]:
        """For each term of the model that has unknowns, which ones."""
        terms = self.graph.operands(self.root, "add")
        groups = [np.isin(self.unknown, self.names_under(term)) for term, _ in terms]
        return [group for group in groups if group.any()]

    def evaluate(self, root: int, values: Values, rows: Indexes | int) -> Array:
        """A part of the model, with each candidate on its own row. A name with no value is 1."""
        results: dict[int, Array] = {}
        for node in self.graph.below(root):
            operation, arguments, label = self.graph.nodes[node]
            if node in self.graph.constants:
                results[node] = np.asarray(self.graph.constants[node])
            elif operation != "name":
                results[node] = on_arrays(operation)(*(results[part] for part in arguments))
            elif label in self.columns:
                results[node] = self.columns[label][rows]
            else:
                results[node] = np.asarray(values.get(label, 1.0))
        return results[root]

    def _has_overall_factor(self) -> bool:
        """Whether the only linear parameter multiplies the whole model."""
        factors = self.graph.operands(self.root, "mul")
        return len(self.linear) == 1 and (self.graph.name(self.linear[0]), 1) in factors

    def _exponentials(self) -> list[int]:
        nodes = self.nodes_with_data.intersection(self.graph.below(self.root))
        return [node for node in sorted(nodes) if self.graph.nodes[node].operation == "exp"]

    def _wave_angles(self) -> list[int]:
        """The arguments of periodic functions that hold both data and an unknown."""
        nodes = [self.graph.nodes[node] for node in self.graph.below(self.root)]
        angles = [node.arguments[0] for node in nodes if node.operation in PERIODIC]
        return [
            angle
            for angle in dict.fromkeys(angles)
            if angle in self.nodes_with_data and set(self.unknown) & set(self.names_under(angle))
        ]
