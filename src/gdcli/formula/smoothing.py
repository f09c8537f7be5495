"""A formula with its corners rounded, and the switches of its `if`s made gradual."""

from collections.abc import Mapping

from gdcli.formula.graph import Graph
from gdcli.formula.parser import expand

_ROUNDED = {
    "abs": "smooth_max(a, -a, b)",
    "max": "smooth_max(a, b, c)",
    "min": "-smooth_max(-a, -b, c)",
    "equal": "equal(a, b)",  # it holds on no stretch that could be widened
}
# From 0 to 1 as `a` goes from -1 to 1, with two continuous derivatives. It is exactly 0 or 1
# beyond, so that a branch counts for nothing away from its switch.
_STEP = "where(less(abs(a), 1), 0.5 + a*(15 - a^2*(10 - 3*a^2))/16, less(0, a))"
# Both branches, by the share `a`, if both have a value. Otherwise the one that is nearer.
_BLEND = """where(where(less(0, a), where(less(a, 1), is_finite(b - c), 0), 0),
    c + a*(b - c), where(less(0.5, a), b, c))"""


def gap(graph: Graph, kink: int) -> int:
    """A value that is 0 on the kink."""
    arguments = graph.nodes[kink].arguments
    return graph.apply("sub", *arguments) if arguments[1:] else arguments[0]


def smoothed(graph: Graph, root: int, widths: Mapping[int, str]) -> int:
    """`widths` names an input for each kink."""
    copies: dict[int, int] = {}
    for node in graph.below(root):
        operation, arguments, _ = graph.nodes[node]
        parts = [copies[argument] for argument in arguments]
        if node in widths and operation in _ROUNDED:
            copies[node] = expand(_ROUNDED[operation], graph, *parts, graph.name(widths[node]))
        elif node in widths:
            lead = expand("(b - a)/c", graph, *parts, graph.name(widths[node]))
            copies[node] = expand(_STEP, graph, lead)
        elif operation == "where" and parts[0] != arguments[0]:
            copies[node] = expand(_BLEND, graph, *parts)
        else:
            copies[node] = graph.copy(graph, node, copies)
    return copies[root]
