"""Exact derivatives of a graph: SymPy derives each operation, and the chain rule joins them.

One backward sweep gives every partial derivative, so the cost is linear in the formula's length
however many variables it has and however deep it nests.
"""

from collections.abc import Sequence

from gdcli.formula.graph import Graph
from gdcli.formula.parser import expand
from gdcli.formula.rules import rule


def sensitivities(graph: Graph, root: int, variables: Sequence[str]) -> dict[int, int]:
    """The derivative of `root` by each node between it and the variables."""
    varying = graph.depending_on(variables)
    shares = {root: [graph.number(1)]}
    result = {}
    for node in reversed(graph.below(root)):
        if node not in shares:
            continue
        result[node] = outer = graph.total(shares.pop(node))
        operation, arguments, _ = graph.nodes[node]
        for index, argument in enumerate(arguments):
            if argument in varying:
                inner = expand(rule(operation).slopes[index], graph, *arguments)
                if graph.integers.get(inner) != 0:
                    shares.setdefault(argument, []).append(graph.apply("mul", outer, inner))
    return result


def gradient(graph: Graph, root: int, variables: Sequence[str]) -> list[int]:
    found = sensitivities(graph, root, variables)
    return [found.get(graph.name(name), graph.number(0)) for name in variables]


def hessian_product(
    graph: Graph, root: int, variables: Sequence[str], direction: Sequence[str]
) -> list[int]:
    """The Hessian times a vector whose entries are the names in `direction`."""
    pairs = zip(gradient(graph, root, variables), direction, strict=True)
    slope = graph.total(graph.apply("mul", part, graph.name(name)) for part, name in pairs)
    return gradient(graph, slope, variables)


def rounding(graph: Graph, root: int, variables: Sequence[str]) -> int:
    """How far `root` can move when each step is off by a relative error of 1, to first order."""
    effects = sensitivities(graph, root, variables).items()
    return graph.total(graph.apply("abs", graph.apply("mul", *effect)) for effect in effects)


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
    varying = graph.depending_on(variables)
    for node in graph.below(root):
        operation, arguments, _ = graph.nodes[node]
        varies = [argument in varying for argument in arguments]
        if any(varies) and not (
            operation in ("add", "sub", "neg")
            or (operation == "mul" and not all(varies))
            or (operation == "div" and not varies[1])
        ):
            return False
    return True
