"""p*log(p) as one operation. As a product it has no floor near 0, and as a whole it has."""

from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph

_BASES = {"log": None, "log2": 2, "log10": 10}


def with_entropies_joined(formula: Formula) -> Formula:
    graph, copies = formula.graph, dict[int, int]()
    for node in graph.below(formula.root):
        copy = graph.copy(graph, node, copies)
        copies[node] = _joined(graph, copy) if graph.nodes[copy].operation == "mul" else copy
    root = copies[formula.root]
    return formula if root == formula.root else Formula(graph, root, formula.variables)


def _joined(graph: Graph, product: int) -> int:
    factors = graph.nodes[product].arguments
    for logarithm, other in (factors, factors[::-1]):
        operation, arguments, _ = graph.nodes[logarithm]
        if operation in _BASES and (weight := _cofactor(graph, other, arguments[0])) is not None:
            if base := _BASES[operation]:
                weight = graph.apply("div", weight, graph.apply("log", graph.number(base)))
            return graph.apply("mul", weight, graph.apply("xlogx", arguments[0]))
    return product


def _cofactor(graph: Graph, node: int, factor: int) -> int | None:
    """What `factor` is multiplied by in `node`, as in p, -p or 3*p."""
    match graph.nodes[node].operation, graph.nodes[node].arguments:
        case _ if node == factor:
            return graph.number(1)
        case "neg", (a,) if a == factor:
            return graph.number(-1)
        case "mul", (a, b) if factor in (a, b):
            return b if a == factor else a
    return None
