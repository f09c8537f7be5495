"""The log and the logit of a mean, worked out in its formula.

A probability within 1e-16 of 1 is 1 as a float, but its logit loses nothing. The logit of
sigmoid(a+b*x) is also linear, so such a model needs no start values.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdcli.formula.graph import Graph
from gdcli.problem.space import Array

_DEEPEST = 50  # far below Python's limit on recursion


class Link(NamedTuple):
    undone_by: str  # the function that gives the mean, in a formula
    of_formula: Callable[[Graph, int], int]
    of: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    ceiling: float  # of the mean, whose floor is 0


def log_of(graph: Graph, node: int, depth: int = 0) -> int:
    operation, parts, _ = graph.nodes[node]
    match operation:
        case "exp":
            return parts[0]
        case "sigmoid":
            return graph.apply("neg", graph.apply("softplus", graph.apply("neg", parts[0])))
        case "pow" if _is_positive(graph, node):
            return graph.apply("mul", parts[1], graph.apply("log", parts[0]))
        case "mul" | "div" if depth < _DEEPEST and any(_is_exponential(graph, p) for p in parts):
            logs = (log_of(graph, part, depth + 1) for part in parts)
            return graph.apply("add" if operation == "mul" else "sub", *logs)
        case "sub" if graph.constants.get(parts[0]) == 1:
            return graph.apply("log", _complement(graph, parts[1]))
    return graph.apply("log", node)


def logit_of(graph: Graph, node: int) -> int:
    operation, parts, _ = graph.nodes[node]
    if operation == "sigmoid":
        return parts[0]
    if (sides := _odds(graph, node)) is not None:
        return graph.apply("sub", *(log_of(graph, side) for side in sides))
    if (inner := _taken_from_one(graph, node)) is not None and _is_logistic(graph, inner):
        return graph.apply("neg", logit_of(graph, inner))
    return graph.apply("sub", log_of(graph, node), log_of(graph, _complement(graph, node)))


def is_sigmoid(graph: Graph, node: int, inputs: list[str]) -> bool:
    """Whether a formula is one S-shaped curve in its inputs, stretched and shifted or not."""
    with_data = graph.depending_on(inputs)
    while node in with_data:
        operation, parts, _ = graph.nodes[node]
        varying = [part for part in parts if part in with_data]
        if operation in ("normcdf", "tanh", "erf") or _is_logistic(graph, node):
            return True
        if operation == "exp":  # Gompertz's curve, and so the complementary log-log
            return any(_is_exponential(graph, f) for f, _ in graph.operands(parts[0], "mul"))
        if operation == "div" and varying == [parts[1]]:
            return _is_logistic(graph, graph.apply("div", graph.number(1), parts[1]))
        if operation not in ("add", "sub", "neg", "mul", "div") or len(varying) > 1:
            break
        node = varying[0]
    return False


def _is_logistic(graph: Graph, node: int) -> bool:
    return graph.nodes[node].operation == "sigmoid" or _odds(graph, node) is not None


def _odds(graph: Graph, node: int) -> tuple[int, int] | None:
    """The a and b of a/(a+b), if neither can be negative."""
    if (rest := _rest_of_whole(graph, node)) is None:
        return None
    share = graph.nodes[node].arguments[0]
    return (share, rest) if _is_positive(graph, share) and _is_positive(graph, rest) else None


def _rest_of_whole(graph: Graph, node: int) -> int | None:
    """The b of a/(a+b)."""
    operation, parts, _ = graph.nodes[node]
    if operation != "div" or graph.nodes[parts[1]].operation != "add":
        return None
    one, other = graph.nodes[parts[1]].arguments
    if _is_same(graph, one, parts[0]):
        return other
    return one if _is_same(graph, other, parts[0]) else None


def _complement(graph: Graph, node: int) -> int:
    """1 − node, without that subtraction where it can be."""
    operation, parts, _ = graph.nodes[node]
    if operation in ("sigmoid", "normcdf"):
        return graph.apply(operation, graph.apply("neg", parts[0]))
    if operation == "exp":
        return graph.apply("neg", graph.apply("expm1", parts[0]))
    if (rest := _rest_of_whole(graph, node)) is not None:
        return graph.apply("div", rest, parts[1])
    inner = _taken_from_one(graph, node)
    return graph.apply("sub", graph.number(1), node) if inner is None else inner


def _taken_from_one(graph: Graph, node: int) -> int | None:
    operation, parts, _ = graph.nodes[node]
    return parts[1] if operation == "sub" and graph.constants.get(parts[0]) == 1 else None


def _is_same(graph: Graph, one: int, other: int) -> bool:
    return one == other or graph.constants.get(one, math.nan) == graph.constants.get(other)


def _is_exponential(graph: Graph, node: int) -> bool:
    """Whether it is an exponential, or a power whose exponent is not a mere number."""
    return node not in graph.constants and _is_positive(graph, node)


def _is_positive(graph: Graph, node: int) -> bool:
    operation, parts, _ = graph.nodes[node]
    is_power = operation == "pow" and parts[1] not in graph.constants
    return operation == "exp" or is_power or graph.constants.get(node, 0) > 0


LOG: Link = Link("exp", log_of, np.log, np.exp, math.inf)
LOGIT: Link = Link(
    "sigmoid", logit_of, lambda p: np.log(p / (1 - p)), lambda z: 1 / (1 + np.exp(-z)), 1.0
)
