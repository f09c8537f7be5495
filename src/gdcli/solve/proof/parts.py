"""A formula as a sum of parts that share no variable, so that each is bounded by itself."""

from collections import defaultdict

from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph


def separable_parts(formula: Formula) -> list[Formula]:
    graph = formula.graph
    terms = _weighted_terms(graph, formula.root)
    leaders = _connected(graph, list(terms))
    groups = defaultdict(list)
    for term, weight in terms.items():
        groups[leaders.get(term)].append(graph.apply("mul", weight, term))
    constants = groups.pop(None, [])
    if len(groups) <= 1:
        return [formula]
    first, *others = groups.values()
    roots = [graph.total(group) for group in (first + constants, *others)]
    return [Formula(graph, root, graph.names(root)) for root in roots]


def _weighted_terms(graph: Graph, root: int) -> dict[int, int]:
    """Each term with its constant factor, once sums and such factors are multiplied out."""
    shares, terms = defaultdict(list, {root: [graph.number(1)]}), {}
    for node in reversed(graph.below(root)):
        if node not in shares:
            continue
        weight = graph.total(shares.pop(node))
        match graph.nodes[node].operation, graph.nodes[node].arguments:
            case _ if node in graph.constants:
                terms[node] = weight
            case "add", (a, b):
                shares[a].append(weight)
                shares[b].append(weight)
            case "sub", (a, b):
                shares[a].append(weight)
                shares[b].append(graph.apply("neg", weight))
            case "neg", (a,):
                shares[a].append(graph.apply("neg", weight))
            case "mul", (a, b) if a in graph.constants:
                shares[b].append(graph.apply("mul", weight, a))
            case (("mul" | "div") as operation, (a, b)) if b in graph.constants:
                shares[a].append(graph.apply(operation, weight, b))
            case _:
                terms[node] = weight
    return terms


def _connected(graph: Graph, roots: list[int]) -> dict[int, int]:
    """For each root that varies, a node that stands for all with which it shares a variable."""
    parents = {node: node for node in graph.below(*roots) if node not in graph.constants}

    def leader(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for node in parents:
        for argument in graph.nodes[node].arguments:
            if argument in parents:
                parents[leader(argument)] = leader(node)
    return {root: leader(root) for root in roots if root in parents}
