"""The places where a formula stops being smooth, or is at its flattest."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from gdcli.formula.graph import Graph
from gdcli.formula.operations import COMPARISONS
lazy from gdcli.formula.precise.numbers import Precise

_EDGES = {  # each function's domain: its ends, and on which side of each it lies
    "sqrt": [(0, 1)],
    "asin": [(-1, 1), (1, -1)],
    "acos": [(-1, 1), (1, -1)],
    "acosh": [(1, 1)],
}
_POLES = {
    **{name: [(0, 1)] for name in ("log", "log2", "log10")},
    "log1p": [(-1, 1)],
    "atanh": [(-1, 1), (1, -1)],
}


class Kind(IntEnum):
    """Where one place is of several kinds, the last of them counts."""

    ZERO = auto()  # of an even power
    KINK = auto()
    EDGE = auto()  # of the domain, or a bound
    JUMP = auto()
    POLE = auto()


class Switch(NamedTuple):
    """The place where `node` equals the node `level`, if there is one, plus `offset`."""

    kind: Kind
    node: int
    level: int | None = None
    offset: float | Precise = 0.0
    side: int = 0  # on which it can be left, if only on one
    order: float = 1.0  # of the function's zero there


def switches(graph: Graph, *roots: int) -> Iterator[Switch]:
    for node in graph.below(*roots):
        if node not in graph.constants:
            found = (_innermost(graph, switch) for switch in _switches_of(graph, node))
            yield from (switch for switch in found if switch.node not in graph.constants)


def gap_node(graph: Graph, switch: Switch) -> int:
    """A node that is 0 on the switch."""
    level = graph.number(float(switch.offset)) if switch.level is None else switch.level
    return graph.apply("sub", switch.node, level)


def is_never_negative(graph: Graph, node: int) -> bool:
    operation, arguments, _ = graph.nodes[node]
    if operation == "pow":
        exponent = graph.constants.get(arguments[1])
        return exponent is not None and exponent > 0 and exponent % 2 != 1
    is_square = operation == "mul" and arguments[0] == arguments[1]
    return is_square or operation in ("abs", "sqrt", "hypot")


def _switches_of(graph: Graph, node: int) -> list[Switch]:
    operation, arguments, _ = graph.nodes[node]
    match operation:
        case "abs" | "cbrt":
            return [Switch(Kind.KINK, arguments[0])]
        case "min" | "max":
            return [_meeting(graph, Kind.KINK, *arguments)]
        case _ if operation in COMPARISONS:
            return [_meeting(graph, Kind.JUMP, *arguments)]
        case "atan2":
            return [Switch(Kind.JUMP, arguments[0])]
        case "hypot":
            return [Switch(Kind.ZERO, argument, order=2) for argument in arguments]
        case "mul" if arguments[0] == arguments[1]:
            return [Switch(Kind.ZERO, arguments[0], order=2)]
        case "div":
            return [Switch(Kind.POLE, arguments[1])]
        case "pow":
            return _of_power(arguments[0], graph.constants.get(arguments[1]))
    kind, ends = (Kind.EDGE, _EDGES) if operation in _EDGES else (Kind.POLE, _POLES)
    return [Switch(kind, arguments[0], None, *end) for end in ends.get(operation, ())]


def _innermost(graph: Graph, switch: Switch) -> Switch:
    """A power is 0 where its base is, and only the base has a slope there to follow."""
    operation, arguments, _ = graph.nodes[switch.node]
    if switch.kind not in (Kind.KINK, Kind.EDGE) or switch.level is not None or switch.offset:
        return switch
    is_square = operation == "mul" and arguments[0] == arguments[1]
    power = graph.integers.get(arguments[1], 0) if operation == "pow" else 2 * is_square
    if power <= 0:
        return switch
    inner = switch._replace(node=arguments[0]) if power % 2 else Switch(Kind.KINK, arguments[0])
    return _innermost(graph, inner)


def _meeting(graph: Graph, kind: Kind, first: int, second: int) -> Switch:
    """The one that is worked out later is pinned to the other."""

    def turn(node: int) -> tuple[bool, bool, int]:
        return node not in graph.constants, graph.nodes[node].operation != "name", node

    level, node = sorted((first, second), key=turn)
    return Switch(kind, node, None if graph.constants.get(level) == 0 else level)


def _of_power(base: int, exponent: float | None) -> list[Switch]:
    if exponent is not None and exponent < 0:
        return [Switch(Kind.POLE, base)]
    if exponent is None or not exponent.is_integer():
        return [Switch(Kind.EDGE, base, side=1, order=max(exponent or 1, 1))]
    return [Switch(Kind.ZERO, base, order=exponent)] if exponent % 2 == 0 else []
