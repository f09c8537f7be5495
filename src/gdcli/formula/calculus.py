"""Exact derivatives of a graph: SymPy derives each operation, and the chain rule joins them.

One backward sweep gives every partial derivative, so the cost is linear in the formula's length
however many variables it has and however deep it nests.
"""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from gdcli.formula.graph import Graph
from gdcli.formula.parser import expand
from gdcli.formula.rules import rule


class _Share(NamedTuple):
    """A derivative that counts only where `guard` holds. Elsewhere it may have no value."""

    slope: int
    guard: int  # the constant 1 outside every `if`


def _sensitivities(graph: Graph, root: int, variables: Container[str]) -> dict[int, _Share]:
    """The derivative of `root` by each node between it and the variables."""
    nodes = graph.below(root)
    varying = _varying(graph, nodes, variables)
    shares = defaultdict(list, {root: [_Share(graph.number(1), graph.number(1))]})
    result = {}
    for node in reversed(nodes):
        if node not in shares:
            continue
        result[node] = outer = _joined(graph, shares.pop(node))
        operation, arguments, _ = graph.nodes[node]
        for index, argument in enumerate(arguments):
            if argument not in varying:
                continue
            inner = expand(rule(operation).slopes[index], graph, *arguments)
            if graph.integers.get(inner) == 0:
                continue
            guard = outer.guard
            if operation == "where":
                taken = arguments[0] if index == 1 else graph.opposite(arguments[0])
                guard = graph.both(guard, taken)
            shares[argument].append(_Share(graph.apply("mul", outer.slope, inner), guard))
    return result


def _varying(graph: Graph, nodes: list[int], variables: Container[str]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        operation, arguments, label = graph.nodes[node]
        if label in variables if operation == "name" else not found.isdisjoint(arguments):
            found.add(node)
    return found


def _joined(graph: Graph, shares: list[_Share]) -> _Share:
    guards = dict.fromkeys(share.guard for share in shares)
    if len(guards) == 1:
        return _Share(graph.total(share.slope for share in shares), shares[0].guard)
    slope = graph.total(_guarded(graph, *share) for share in shares)
    always = graph.number(1)
    return _Share(slope, always if always in guards else reduce(graph.either, guards))


def _guarded(graph: Graph, value: int, guard: int) -> int:
    return graph.apply("where", guard, value, graph.number(0))


def _slopes(graph: Graph, root: int, variables: Container[str]) -> dict[str, int]:
    """The derivatives that are not plainly 0."""
    found = _sensitivities(graph, root, variables)
    names = (node for node in found if graph.nodes[node].operation == "name")
    slopes = {graph.nodes[node].label: _guarded(graph, *found[node]) for node in names}
    return {name: slope for name, slope in slopes.items() if name in variables}


def gradient(graph: Graph, root: int, variables: Sequence[str]) -> list[int]:
    found = _slopes(graph, root, set(variables))
    return [found.get(name, graph.number(0)) for name in variables]


def second_derivatives(
    graph: Graph, root: int, variables: Sequence[str], most_steps: int
) -> dict[tuple[int, int], int] | None:
    """The Hessian's upper triangle, bar plain zeros. None if it takes too many steps."""
    slopes = gradient(graph, root, variables)
    for slope in slopes:
        most_steps -= len(graph.below(slope))
        if most_steps < 0:
            return None
    columns = {name: column for column, name in enumerate(variables)}
    return {
        (row, columns[name]): entry
        for row, slope in enumerate(slopes)
        for name, entry in _slopes(graph, slope, columns).items()
        if columns[name] >= row
    }


def hessian_product(
    graph: Graph, root: int, variables: Sequence[str], direction: Sequence[str]
) -> list[int]:
    """The Hessian times a vector whose entries are the names in `direction`."""
    pairs = zip(gradient(graph, root, variables), direction, strict=True)
    slope = graph.total(graph.apply("mul", part, graph.name(name)) for part, name in pairs)
    return gradient(graph, slope, variables)


def rounding(graph: Graph, root: int, variables: Sequence[str]) -> int:
    """How far `root` can move when each step is off by a relative error of 1, to first order."""
    return graph.total(
        _guarded(graph, graph.apply("abs", graph.apply("mul", node, slope)), guard)
        for node, (slope, guard) in _sensitivities(graph, root, set(variables)).items()
    )


def linear_among(graph: Graph, root: int, variables: Sequence[str]) -> list[str]:
    """As many of the variables as `root` is linear in, all at once. Earlier ones come first."""
    if _is_linear(graph, root, variables):
        return list(variables)
    chosen: list[str] = []
    for name in variables:
        if _is_linear(graph, root, [*chosen, name]):
            chosen.append(name)
    return chosen


def _is_linear(graph: Graph, root: int, variables: Sequence[str]) -> bool:
    return degree(graph, root, dict.fromkeys(variables, 1)) <= 1


def linear_form(graph: Graph, root: int) -> tuple[dict[str, float], float] | None:
    """The factor of each name, and the constant, if it is a plain sum of such terms."""
    factors, constant, pending = dict[str, float](), 0.0, [(root, 1.0)]
    known = graph.constants
    for _ in range(
        2 * len(graph.nodes)
    ):  # only parts that are used again and again could take longer
        if not pending:
            return factors, constant
        node, weight = pending.pop()
        match graph.nodes[node]:
            case _ if node in known:
                constant += weight * known[node]
            case "name", _, name:
                factors[name] = factors.get(name, 0.0) + weight
            case ("add" | "sub") as operation, (left, right), _:
                pending += (left, weight), (right, weight if operation == "add" else -weight)
            case "neg", (inner,), _:
                pending.append((inner, -weight))
            case "mul", (left, right), _ if left in known or right in known:
                number, inner = (left, right) if left in known else (right, left)
                pending.append((inner, weight * known[number]))
            case "div", (left, right), _ if known.get(right):
                pending.append((left, weight / known[right]))
            case _:
                break
    return None


def degree(graph: Graph, root: int, degrees: Mapping[str, float]) -> float:
    """As a polynomial, given the degree of each name that varies. Infinite if it is none."""
    found: dict[int, float] = {}
    for node in graph.below(root):
        operation, arguments, label = graph.nodes[node]
        parts = [found[argument] for argument in arguments]
        if not any(parts):
            found[node] = degrees.get(label, 0) if operation == "name" else 0
        elif operation in ("add", "sub", "neg") or (operation == "where" and not parts[0]):
            found[node] = max(parts)
        elif operation == "mul" or (operation == "div" and not parts[1]):
            found[node] = sum(parts)
        elif operation == "pow" and graph.integers.get(arguments[1], 0) > 0:
            found[node] = parts[0] * graph.integers[arguments[1]]
        else:
            found[node] = math.inf
    return found[root]
