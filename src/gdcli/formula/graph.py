"""A formula as a flat list of operations, each after its arguments.

Flat, so that no depth of nesting meets a recursion limit. Never rearranged, so that a formula
keeps the domain and the rounding that it was typed with.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from gdcli.formula.operations import OPERATIONS
from gdcli.formula.primitives import on_floats
from gdcli.formula.special import forgiving
from gdcli.formula.tokens import Place

REDUCTIONS: dict[str, str] = {"sum": "add", "prod": "mul"}

_EXACT_INTEGER = re.compile(r"-?\d{1,15}(\.0*)?")
_LARGEST_EXACT = 2**53


class Node(NamedTuple):
    """A key of OPERATIONS, a leaf ("number", "name" or "index"), or a piece of a family.

    An "element" has the family's name as its label, and its indices as arguments. A "sum" or
    "prod" has the arguments term, index, first and last.
    """

    operation: str
    arguments: tuple[int, ...] = ()
    label: str = ""


class Graph:
    """Nodes are referred to by position. Equal subexpressions share one node."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.constants: dict[int, float] = {}  # NaN or inf where a constant is out of range
        self.integers: dict[int, int] = {}  # the constants that are whole with no rounding
        self.places: dict[int, Place] = {}  # of names, indices and elements
        self._positions: dict[Node, int] = {}

    def number(self, value: float, label: str = "") -> int:
        node = self._insert(Node("number", (), label or repr(float(value))))
        self.constants[node] = float(value)
        if _EXACT_INTEGER.fullmatch(self.nodes[node].label):
            self.integers[node] = int(value)
        return node

    def name(self, name: str) -> int:
        return self._insert(Node("name", (), name))

    def placed(self, node: Node, place: Place | None) -> int:
        position = self._insert(node)
        if place:
            self.places.setdefault(position, place)
        return position

    def apply(self, operation: str, *arguments: int) -> int:
        if operation == "where" and self.constants.get(arguments[0]) in (0, 1):
            return arguments[1 if self.constants[arguments[0]] else 2]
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

    def both(self, first: int, second: int) -> int:
        return self.apply("where", first, second, self.number(0))

    def either(self, first: int, second: int) -> int:
        return self.apply("where", first, self.number(1), second)

    def opposite(self, condition: int) -> int:
        return self.apply("where", condition, self.number(0), self.number(1))

    def below(self, *roots: int, leaves: Container[int] = ()) -> list[int]:
        """The nodes that the roots are computed from, down to `leaves`, all included, in order."""
        found, pending = set(roots), list(roots)
        while pending:
            node = pending.pop()
            for argument in () if node in leaves else self.nodes[node].arguments:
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
            operation, _, label = source.nodes[position]
            is_replaced = operation == "name" and label in names
            copies[position] = names[label] if is_replaced else self.copy(source, position, copies)
        return copies[root]

    def copy(self, source: Graph, position: int, copies: Mapping[int, int]) -> int:
        """Copy one node, given the copies of its arguments."""
        operation, arguments, label = source.nodes[position]
        arguments = tuple(copies[argument] for argument in arguments)
        if operation == "number":
            return self.number(source.constants[position], label)
        if operation in OPERATIONS:
            return self.apply(operation, *arguments)
        return self.placed(Node(operation, arguments, label), source.places.get(position))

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
    return forgiving(on_floats(operation), *values)
