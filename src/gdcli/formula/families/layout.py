"""Terms to stages: every variable, sum and output gets a slot in one array."""

from collections.abc import Sequence

import numpy as np

from gdcli.formula.calculus import degree
from gdcli.formula.compiled import Formula
from gdcli.formula.families.grid import runs
from gdcli.formula.families.stage import Stage
from gdcli.formula.families.system import System
from gdcli.formula.families.terms import Members, Terms, Totals
from gdcli.formula.families.variables import Variables
from gdcli.formula.graph import Graph
from gdcli.formula.statements import Expression
from gdcli.problem.space import Array, Indexes


def lay_out(tops: Sequence[Terms], variables: Variables) -> System:
    """The outputs are all the terms of `tops`, in order."""
    layout = _Layout(variables)
    outputs = np.concatenate([layout.sums(top, np.ones(top.size, np.intp)) for top in tops])
    constants = np.array([*variables.fixed.values(), 1.0])
    return System(len(variables.names), constants, layout.stages, layout.degrees, outputs)


def single(formula: Formula, others: Sequence[float] = ()) -> System:
    """A flat formula as a system, for its sparse Hessian."""
    count = len(formula.variables)
    output = np.array([count])
    stage = Stage(formula, np.arange(count)[:, None], np.array(others, float)[:, None], output)
    return System(count, np.empty(0), [stage], np.append(np.ones(count), np.inf), output)


class _Layout:
    def __init__(self, variables: Variables) -> None:
        self.stages: list[Stage] = []
        # For each slot, its degree as a polynomial in the variables.
        self.degrees = np.repeat([1.0, 0.0], [len(variables.names), len(variables.fixed) + 1])
        self._one = len(self.degrees) - 1  # the slot of the constant 1
        self._slots: dict[Members | Totals, Indexes] = dict(variables.slots.items())

    def sums(self, terms: Terms, lengths: Indexes) -> Indexes:
        """Adds the stages for runs of terms, and gives the slot of each run's sum."""
        reads = {
            name: np.append(self._slots_of(origin), self._one)[chosen]  # UNUSED takes the last
            for name, (origin, chosen) in terms.inputs.items()
        }
        return self._add_stage(terms.body, reads, terms.data, lengths)

    def _slots_of(self, origin: Members | Totals) -> Indexes:
        if origin not in self._slots and isinstance(origin, Totals):
            combine = self.sums if origin.operation == "sum" else self._products
            self._slots[origin] = combine(origin.terms, origin.lengths)
        return self._slots[origin]

    def _products(self, terms: Terms, lengths: Indexes) -> Indexes:
        """Factors are multiplied in pairs, round by round, so a zero among them does no harm."""
        graph = Graph()
        product = Expression(graph, graph.apply("mul", graph.name("a"), graph.name("b")))
        factors = self.sums(terms, np.ones(terms.size, np.intp))
        while (lengths != 1).any():
            halves = np.maximum((lengths + 1) // 2, 1)
            owners, pair = runs(np.zeros_like(halves), halves)
            starts, padded = (np.cumsum(lengths) - lengths)[owners], np.append(factors, self._one)
            reads = {}
            for name, offset in (("a", 2 * pair), ("b", 2 * pair + 1)):
                is_factor, places = offset < lengths[owners], starts + offset
                reads[name] = padded[np.where(is_factor, places, -1)]
            factors, lengths = self._add_stage(product, reads, {}, np.ones_like(owners)), halves
        return factors

    def _add_stage(
        self, body: Expression, reads: dict[str, Indexes], data: dict[str, Array], lengths: Indexes
    ) -> Indexes:
        slots = len(self.degrees) + np.arange(len(lengths))
        writes = np.repeat(slots, lengths)
        degrees = {name: float(self.degrees[row].max(initial=0)) for name, row in reads.items()}
        self.degrees = np.append(self.degrees, np.where(lengths, degree(*body, degrees), 0))
        if len(writes):
            varying = [name for name in reads if degrees[name]]
            constant = [name for name in reads if not degrees[name]]
            rows = np.array([reads[name] for name in (*varying, *constant)], np.intp)
            table = np.array(list(data.values()), float)
            formula = Formula(*body, varying, [*constant, *data])
            shape = -1, len(writes)
            self.stages.append(Stage(formula, rows.reshape(shape), table.reshape(shape), writes))
        return slots
