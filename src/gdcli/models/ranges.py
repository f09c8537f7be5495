"""What a typed likelihood implies of its parameters. Beyond that it is none, and has no ceiling."""

from collections.abc import Collection

from gdcli.formula.graph import Graph


def shares(graph: Graph, root: int, parameters: Collection[str]) -> list[str]:
    """The weights of a mixture, as in log(p*f + (1-p)*g), which lie from 0 to 1."""
    found: list[str] = []
    for node in graph.below(root):
        if graph.nodes[node].operation == "log":
            terms = graph.operands(graph.nodes[node].arguments[0], "add")
            factors = [
                f for term, _ in terms for f, power in graph.operands(term, "mul") if power > 0
            ]
            plain = {graph.nodes[factor].label for factor in factors}
            taken = (name for factor in factors for name in _taken_from_one(graph, factor))
            found += [name for name in taken if name in plain and name in parameters]
    return list(dict.fromkeys(found))


def with_shares_checked(graph: Graph, root: int) -> int:
    """The same, but undefined where several shares add up to more than 1."""
    known = set(shares(graph, root, graph.names(root)))
    for node in graph.below(root):
        if len(taken := _taken_from_one(graph, node)) > 1 and known.issuperset(taken):
            check = graph.apply("mul", graph.number(0), graph.apply("sqrt", node))
            root = graph.apply("add", root, check)
    return root


def shapes(graph: Graph, root: int, parameters: Collection[str]) -> list[str]:
    """The arguments of the gamma function, which has a pole at each whole number below 1."""
    calls = (graph.nodes[node] for node in graph.below(root))
    arguments = (call.arguments[0] for call in calls if call.operation in ("gamma", "lgamma"))
    factors = (factor for argument in arguments for factor, _ in graph.operands(argument, "mul"))
    return [name for factor in factors if (name := graph.nodes[factor].label) in parameters]


def _taken_from_one(graph: Graph, node: int) -> list[str]:
    """The p and q of 1-p-q."""
    (first, sign), *rest = graph.operands(node, "add")
    are_names = all(graph.nodes[term].operation == "name" and sign < 0 for term, sign in rest)
    is_remainder = graph.constants.get(first) == sign == 1 and are_names
    return [graph.nodes[term].label for term, _ in rest] if is_remainder else []
