"""A formula that was written out, rolled up: its long sums as families of terms of one shape.

The terms then run as arrays, and their derivatives are sparse, as if `sum` had been typed.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.formula.families.terms import Input, Members, Terms, Totals
from gdcli.formula.families.variables import Variables
from gdcli.formula.graph import Graph
from gdcli.formula.statements import Expression

_LONG = 16  # terms in a sum
_COMMON = 8  # terms of one shape; fewer run faster on floats
_MOST_REPEATS = 8  # of each step on average, where terms share their parts
_MOST_LEVELS = 20  # of sums within sums
_VARIABLE = -1  # the level of an input that is no sum

# An operation on earlier steps, or a leaf: ("input", level), ("data",) or ("fixed", node).
type _Step = tuple[str, *tuple[int, ...]]
type _Shape = tuple[_Step, ...]


class _Term(NamedTuple):
    owner: int  # which of its level's sums it is in
    leaves: list[int]


class _TooTangledError(Exception):
    pass


def rolled(expression: Expression, names: list[str]) -> tuple[Terms, Variables] | None:
    """None if it has no long sum, or if that would not make it shorter."""
    try:
        roller = _Roller(expression, names)
        return roller.top(), Variables(names, {}, {roller.members: np.arange(len(names))})
    except _TooTangledError:
        return None


class _Roller:
    def __init__(self, expression: Expression, names: Sequence[str]) -> None:
        self._graph, self._root = expression
        self._nodes = self._graph.below(self._root)
        self._room = _MOST_REPEATS * len(self._nodes)
        self.members = Members("", [np.arange(len(names))], len(names), None)
        self._origins: dict[int, Members | Totals] = {_VARIABLE: self.members}  # by level
        self._places = {self._graph.name(name): (_VARIABLE, at) for at, name in enumerate(names)}
        self._operands = self._long_sums()

    def top(self) -> Terms:
        levels = self._levels()
        if not 0 < len(levels) <= _MOST_LEVELS:
            raise _TooTangledError
        for level, sums in enumerate(levels):
            self._origins[level] = self._totals(sums)
            self._places |= {node: (level, at) for at, node in enumerate(sums)}
        shape, leaves = self._outline(self._root)
        return self._terms(shape, [leaves])

    def _long_sums(self) -> dict[int, list[int]]:
        """With their terms. A sum that is used twice is no part of another."""
        graph = self._graph
        uses = Counter(part for node in self._nodes for part in graph.nodes[node].arguments)
        inner, found = set[int](), {}
        for node in reversed(self._nodes):
            if node in inner or not self._is_sum(node):
                continue
            terms, pending = [], [(node, False)]
            while pending:
                part, is_negated = pending.pop()
                operation, arguments, _ = graph.nodes[part]
                if self._is_sum(part) and (part == node or uses[part] == 1):
                    inner.add(part)
                    pending.append((arguments[1], is_negated != (operation == "sub")))
                    pending.append((arguments[0], is_negated))
                else:
                    terms.append((part, is_negated))
            if len(terms) >= _LONG:
                found[node] = [
                    graph.apply("neg", t) if is_negated else t for t, is_negated in terms
                ]
        return found

    def _is_sum(self, node: int) -> bool:
        is_constant = node in self._graph.constants
        return self._graph.nodes[node].operation in ("add", "sub") and not is_constant

    def _levels(self) -> list[list[int]]:
        """The long sums, each after those within it."""
        depths: dict[int, int] = {}
        levels = defaultdict(list)
        for node in self._nodes:
            depths[node] = max(
                map(depths.__getitem__, self._graph.nodes[node].arguments), default=0
            )
            if node in self._operands:
                levels[depths[node]].append(node)
                depths[node] += 1
        return [levels[depth] for depth in range(len(levels))]

    def _totals(self, sums: list[int]) -> Totals:
        """Each is a total for each shape, added up."""
        graph, inputs, each = Graph(), dict[str, Input](), np.arange(len(sums))
        for shape, terms in self._by_shape(sums).items():
            lengths = np.bincount([term.owner for term in terms], minlength=len(sums))
            totals = Totals("sum", self._terms(shape, [term.leaves for term in terms]), lengths)
            inputs[f"t{len(inputs)}"] = Input(totals, each)
        body = Expression(graph, graph.total(map(graph.name, inputs)))
        return Totals("sum", Terms(body, len(sums), inputs, {}), np.ones_like(each))

    def _by_shape(self, sums: list[int]) -> dict[_Shape, list[_Term]]:
        """The terms of rare shapes are joined into one."""
        outlines = [[self._outline(term) for term in self._operands[node]] for node in sums]
        counts = Counter(shape for terms in outlines for shape, _ in terms)
        found = defaultdict(list)
        for owner, terms in enumerate(outlines):
            pairs = zip(self._operands[sums[owner]], terms, strict=True)
            rare = [term for term, (shape, _) in pairs if counts[shape] < _COMMON]
            kept = [(shape, leaves) for shape, leaves in terms if counts[shape] >= _COMMON]
            for shape, leaves in kept + ([self._outline(self._graph.total(rare))] if rare else []):
                found[shape].append(_Term(owner, leaves))
        return found

    def _outline(self, root: int) -> tuple[_Shape, list[int]]:
        """A term's steps, and the inputs and constants at their leaves."""
        graph, steps, leaves = self._graph, list[_Step](), []
        positions: dict[int, int] = {}
        pending = [root]

        def add(step: _Step) -> int:
            steps.append(step)
            return len(steps) - 1

        def constant(node: int, is_fixed: bool) -> int:
            if not is_fixed:
                leaves.append(node)
            return add(("fixed", node) if is_fixed else ("data",))

        while pending:
            operation, arguments, _ = graph.nodes[node := pending.pop()]
            if node in positions:
                continue
            if node in graph.constants:
                constant(node, is_fixed=False)
            elif node in self._places:
                leaves.append(node)
                positions[node] = add(("input", self._places[node][0]))
            elif waiting := [
                a for a in arguments if a not in positions and a not in graph.constants
            ]:
                pending += [node, *reversed(waiting)]
            else:
                # An exponent, an order or a branch's value decides how a step is derived.
                is_fixed = operation in ("pow", "besselj", "where")
                parts = [
                    positions[a] if a in positions else constant(a, is_fixed) for a in arguments
                ]
                positions[node] = add((operation, *parts))
        self._room -= len(steps)
        if self._room < 0:
            raise _TooTangledError
        return tuple(steps), leaves

    def _terms(self, shape: _Shape, leaves: list[list[int]]) -> Terms:
        graph, nodes, inputs, data = Graph(), list[int](), {}, {}
        columns, constants = zip(*leaves, strict=True), self._graph.constants
        for operation, *parts in shape:
            name = f"v{len(nodes)}"
            if operation == "input":
                chosen = np.array([self._places[node][1] for node in next(columns)])
                inputs[name] = Input(self._origins[parts[0]], chosen)
                nodes.append(graph.name(name))
            elif operation not in ("data", "fixed"):
                nodes.append(graph.apply(operation, *(nodes[part] for part in parts)))
            elif len(set(column := parts or list(next(columns)))) == 1:
                nodes.append(graph.number(constants[column[0]]))
            else:
                data[name] = np.array([constants[node] for node in column])
                nodes.append(graph.name(name))
        return Terms(Expression(graph, nodes[-1]), len(leaves), inputs, data)
