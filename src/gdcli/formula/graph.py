"""A formula as a flat list of operations, each after its arguments.

Flat, so that no depth of nesting meets a recursion limit. Never rearranged, so that a formula
keeps the domain and the rounding that it was typed with.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gdcli.formula.primitives import on_floats

_EXACT_INTEGER = re.compile(r"-?\d{1,15}(\.0*)?")
_LARGEST_EXACT = 2**53


class Node(NamedTuple):
    operation: str  # "number", "name", or a key of OPERATIONS
    arguments: tuple[int, ...] = ()
    label: str = ""  # a leaf's text


class Graph:
    """Nodes are referred to by position. Equal subexpressions share one node."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[int, float] = {}  # NaN or inf where a constant is out of range
        self.integers: dict[int, int] = {}  # the constants that are whole with no rounding
        self._positions: dict[Node, int] = {}

    def number(self, value: float, label: str = "") -> int:
        node = self._insert(Node("number", (), label or repr(float(value))))
        self.constants[node] = float(value)
        if _EXACT_INTEGER.fullmatch(self.nodes[node].label):
            self.integers[node] = int(value)
        return node

    def name(self, name: str) -> int:
        return self._insert(Node("name", (), name))

    def apply(self, operation: str, *arguments: int) -> int:
        if operation in ("mul", "div") and self.integers.get(arguments[1]) == 1:
            return arguments[0]
        if operation == "mul" and self.integers.get(arguments[0]) == 1:
            return arguments[1]
        if operation == "pow" and self.constants.get(arguments[1]) == 1:
            return arguments[0]
        is_constant = all(map(self.constants.__contains__, arguments))
        if operation == "pow" and self.constants.get(arguments[1]) == 0 and not is_constant:
            return self.number(1)
        node = self._insert(Node(operation, arguments))
        if is_constant and node not in self.constants:
            self._fold(node)
        return node

    def total(self, terms: Iterable[int]) -> int:
        result = None
        for term in terms:
            result = term if result is None else self.apply("add", result, term)
        return self.number(0) if result is None else result

    def below(self, *roots: int) -> list[int]:
        """The nodes that the roots are computed from, themselves included, in order."""
        found, pending = set(roots), list(roots)
        while pending:
            for argument in self.nodes[pending.pop()].arguments:
                if argument not in found:
                    found.add(argument)
                    pending.append(argument)
        return sorted(found)

    def names(self, root: int) -> list[str]:
        """The names under a node, in order of first appearance."""
        nodes = (self.nodes[node] for node in self.below(root))
        return [node.label for node in nodes if node.operation == "name"]

    def operands(self, root: int, kind: str) -> list[tuple[int, int]]:
        """A sum's terms ("add") or a product's factors ("mul"), each with its sign or power."""
        inverse = {"add": "sub", "mul": "div"}[kind]
        found, pending = [], [(root, 1)]
        while pending:
            node, sign = pending.pop()
            operation, arguments, _ = self.nodes[node]
            if operation in (kind, inverse):
                pending += [
                    (arguments[1], sign if operation == kind else -sign),
                    (arguments[0], sign),
                ]
            elif operation == "neg":  # which does not change a product's size
                pending.append((arguments[0], -sign if kind == "add" else sign))
            else:
                found.append((node, sign))
        return found

    def depending_on(self, names: Iterable[str]) -> set[int]:
        found = {self.name(name) for name in names}
        for position, node in enumerate(self.nodes):
            if not found.isdisjoint(node.arguments):
                found.add(position)
        return found

    def insert_copy(self, source: Graph, root: int, names: Mapping[str, int]) -> int:
        """Copy an expression from another graph, with nodes of this one in place of `names`."""
        copies: dict[int, int] = {}
        for position in source.below(root):
            operation, arguments, label = source.nodes[position]
            if operation == "number":
                copies[position] = self.number(source.constants[position], label)
            elif operation == "name":
                copies[position] = names[label] if label in names else self.name(label)
            else:
                copies[position] = self.apply(operation, *(copies[a] for a in arguments))
        return copies[root]

    def _fold(self, node: int) -> None:
        operation, arguments, _ = self.nodes[node]
        value = self.constants[node] = compute(operation, [self.constants[a] for a in arguments])
        stays_whole = operation in ("add", "sub", "mul", "neg") and abs(value) < _LARGEST_EXACT
        if stays_whole and all(argument in self.integers for argument in arguments):
            self.integers[node] = int(value)

    def _insert(self, node: Node) -> int:
        position = self._positions.setdefault(node, len(self.nodes))
        if position == len(self.nodes):
            self.nodes.append(node)
        return position


def compute(operation: str, values: Sequence[float]) -> float:
    """One operation on floats: inf if it overflows, NaN if it is undefined."""
    try:
        return on_floats(operation)(*values)
    except OverflowError:
        return math.inf
    except ValueError, ZeroDivisionError:
        return math.nan
