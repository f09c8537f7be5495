"""Sums and indices written out term by term, for what needs a flat graph: fits, and `derive`."""

from collections.abc import Mapping
from functools import partial, reduce

from gdcli.formula.families import indices
from gdcli.formula.graph import REDUCTIONS, Graph
from gdcli.formula.statements import Expression

MAX_UNROLLED = 20_000  # terms


def unrolled(
    expression: Expression,
    fixed: Mapping[str, float] | None = None,
    known: Mapping[str, float] | None = None,
) -> Expression:
    """Members become names, or numbers if `fixed`. `known` names may stand in an index."""
    graph, root = expression
    if all(graph.nodes[node].operation == "name" for node in graph.places):
        return expression
    unrolling = _Unrolling(graph, fixed or {}, known or {})
    return Expression(unrolling.flat, unrolling.copy(root, {}))


def unrolled_at(
    expression: Expression, fixed: Mapping[str, float], values: Mapping[int, int]
) -> Expression:
    """One of a family of expressions. `values` are those of its indices, by node."""
    unrolling = _Unrolling(expression.graph, fixed, {})
    return Expression(unrolling.flat, unrolling.copy(expression.root, values))


class _Unrolling:
    def __init__(
        self, graph: Graph, fixed: Mapping[str, float], known: Mapping[str, float]
    ) -> None:
        self.graph, self.fixed, self.known = graph, fixed, known
        self.flat = Graph()
        self.terms = 0
        self.reductions = {n for n in graph.places if graph.nodes[n].operation in REDUCTIONS}

    def copy(self, root: int, values: Mapping[int, int]) -> int:
        """`values` are those of the indices in force."""
        copies: dict[int, int] = {}
        for node in self.graph.below(root, leaves=self.reductions):
            operation, arguments, label = self.graph.nodes[node]
            if operation == "index":
                copies[node] = self.flat.number(values[node])
            elif operation == "element":
                name = indices.member(label, (self._whole(a, node, values) for a in arguments))
                value = self.fixed.get(name, self.fixed.get(label))
                copies[node] = self.flat.name(name) if value is None else self.flat.number(value)
            elif operation in REDUCTIONS:
                copies[node] = self._reduction(node, values)
            else:
                copies[node] = self.flat.copy(self.graph, node, copies)
        return copies[root]

    def _reduction(self, node: int, values: Mapping[int, int]) -> int:
        operation, (term, index, *ends), _ = self.graph.nodes[node]
        first, last = (self._whole(end, index, values) for end in ends)
        if last < first and all(end in self.graph.constants or not values for end in ends):
            raise indices.empty(self.graph, index, first, last)
        if last < first:  # as the last row of a triangle is
            return self.flat.number(0 if operation == "sum" else 1)
        self.terms += last - first + 1
        if self.terms > MAX_UNROLLED:
            raise indices.too_long(self.graph, index, MAX_UNROLLED)
        terms = (self.copy(term, {**values, index: value}) for value in range(first, last + 1))
        return reduce(partial(self.flat.apply, REDUCTIONS[operation]), terms)

    def _whole(self, root: int, owner: int, values: Mapping[int, int]) -> int:
        indices.check_known(self.graph, root, self.known)
        scratch = Graph()
        known = {name: scratch.number(value) for name, value in self.known.items()}
        value = scratch.constants[scratch.insert_copy(self.flat, self.copy(root, values), known)]
        if not value.is_integer() or abs(value) > indices.MAX_INDEX:
            raise indices.not_whole(self.graph, owner, value)
        return int(value)
