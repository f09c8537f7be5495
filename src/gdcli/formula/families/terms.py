"""An expression cut at its sums and products into terms: flat formulas, each on a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcli.formula.families.grid import Grid
from gdcli.formula.families.indices import MAX_TERMS
from gdcli.formula.graph import REDUCTIONS, Graph
from gdcli.formula.parser import Range, expand
from gdcli.formula.statements import Expression
from gdcli.formula.tokens import Place
from gdcli.problem.space import Array, Flags, Indexes


@dataclass(frozen=True, eq=False)
class Members:
    """Variables of one family. A plain variable is a family with no index."""

    family: str
    indices: list[Indexes]
    count: int
    place: Place | None


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums or products, each of a run of consecutive terms."""

    operation: str
    terms: Terms
    lengths: Indexes


class Input(NamedTuple):
    origin: Members | Totals
    chosen: Indexes  # for each term, which of the origin's values it takes, or UNUSED


UNUSED = -1  # the term has this input only in a branch that its indices rule out


@dataclass(frozen=True, eq=False)
class Terms:
    body: Expression
    size: int
    inputs: dict[str, Input]  # by their names in the body
    data: dict[str, Array]  # the parts that depend on the indices alone


def origins(tops: Sequence[Terms]) -> Iterator[Members | Totals]:
    """All that the terms draw on, at any depth, once each."""
    seen, pending = set(), list(reversed(tops))
    while pending:
        for origin, _ in pending.pop().inputs.values():
            if origin not in seen:
                seen.add(origin)
                yield origin
                if isinstance(origin, Totals):
                    pending.append(origin.terms)


def on_each(template: str, a: Members | Totals, **others: Members | Totals | Array) -> Terms:
    """A formula in a, b and c, for each of their values."""
    graph, parts = Graph(), {"a": a, **others}
    each = np.arange(a.count if isinstance(a, Members) else len(a.lengths))
    data = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    inputs = {n: Input(part, each) for n, part in parts.items() if not isinstance(part, np.ndarray)}
    body = Expression(graph, expand(template, graph, *map(graph.name, parts)))
    return Terms(body, len(each), inputs, data)


class Cutter:
    """Cuts the expressions of one graph. `room` is how many more terms the limit allows."""

    def __init__(self, graph: Graph, room: int = MAX_TERMS) -> None:
        self.graph, self.room = graph, room
        self._free: list[frozenset[int]] = []  # for each node, the indices that it depends on
        self._inputs: set[int] = set()
        self._data: set[int] = set()
        self._closed: dict[int, Totals] = {}
        self._classify()

    def grid(self, ranges: Sequence[Range] = ()) -> Grid:
        grid = Grid(self.graph, 1, {})
        for one in ranges:
            grid, _ = self._extended(grid, one)
        return grid

    def terms(self, root: int, grid: Grid) -> Terms:
        nodes = self.graph.below(root, leaves=self._inputs | self._data)
        body, copies = Graph(), dict[int, int]()
        inputs, data = {}, {}
        in_use = self._in_use(nodes, grid)
        for node in nodes:
            name = f" {node}"
            if node in self._data:
                data[name] = grid.values(node)
            elif node in self._inputs:
                inputs[name] = self._input(node, grid, in_use.get(node))
            is_leaf = name in data or name in inputs
            copies[node] = body.name(name) if is_leaf else body.copy(self.graph, node, copies)
        return Terms(Expression(body, copies[root]), grid.size, inputs, data)

    def _classify(self) -> None:
        varying, none = set[int](), frozenset[int]()
        for node, (operation, arguments, _) in enumerate(self.graph.nodes):
            free = none.union(*map(self._free.__getitem__, arguments))
            if operation == "index":
                free = frozenset([node])
            elif operation in REDUCTIONS:
                term, index, first, last = arguments
                free = self._free[term] - {index} | self._free[first] | self._free[last]
            self._free.append(free)
            if operation in ("name", "element") or operation in REDUCTIONS:
                self._inputs.add(node)
            if node in self._inputs or not varying.isdisjoint(arguments):
                varying.add(node)
            elif free:
                self._data.add(node)

    def _in_use(self, nodes: list[int], grid: Grid) -> dict[int, Flags]:
        """Which terms need each node, so that if(i > 1, x[i-1], 0) makes no x[0]."""
        steps = {
            n: self.graph.nodes[n] for n in nodes if n not in self._inputs and n not in self._data
        }
        switches = {
            n for n, s in steps.items() if s.operation == "where" and s.arguments[0] in self._data
        }
        if not switches:
            return {}
        in_use = {nodes[-1]: np.ones(grid.size, bool)}
        for node, (_, arguments, _) in reversed(steps.items()):
            needs = [in_use[node] for _ in arguments]
            if node in switches:
                holds = grid.values(arguments[0])
                needs[1:] = needs[1] & (holds == 1), needs[2] & (holds == 0)
            for argument, needed in zip(arguments, needs, strict=True):
                in_use[argument] = needed | in_use.get(argument, False)
        return in_use

    def _input(self, node: int, grid: Grid, in_use: Flags | None) -> Input:
        if in_use is None:
            return self._used_input(node, grid)
        origin, among_used = self._used_input(node, grid.rows(in_use))
        chosen = np.full(grid.size, UNUSED)
        chosen[in_use] = among_used
        return Input(origin, chosen)

    def _used_input(self, node: int, grid: Grid) -> Input:
        operation, arguments, label = self.graph.nodes[node]
        place = self.graph.places.get(node)
        if operation == "name":
            return Input(Members(label, [], min(grid.size, 1), place), np.zeros(grid.size, np.intp))
        if operation == "element":
            indices = [grid.whole_numbers(argument, node) for argument in arguments]
            return Input(Members(label, indices, grid.size, place), np.arange(grid.size))
        # A sum is worked out once for each value of the indices that it depends on.
        outer, chosen = grid.projected(self._free[node])
        totals = self._closed.get(node)
        if totals is None:
            inner, lengths = self._extended(outer, Range(*arguments[1:]))
            totals = Totals(operation, self.terms(arguments[0], inner), lengths)
        if outer.size and not outer.columns:
            self._closed[node] = totals
        return Input(totals, chosen)

    def _extended(self, grid: Grid, by: Range) -> tuple[Grid, Indexes]:
        extended, lengths = grid.extended(by, self.room)
        self.room -= extended.size
        return extended, lengths
