"""A graph to a Python function. The source holds positions and numbers, never users' text."""

from collections import Counter
from collections.abc import Sequence
from types import CodeType

from gdcli.formula.graph import Graph
from gdcli.formula.operations import OPERATORS

_MAX_INLINE = 200  # characters; keeps the source within what Python's parser can nest


def generate(graph: Graph, inputs: Sequence[str], outputs: Sequence[int]) -> CodeType:
    """Code that defines `run`, which takes the inputs in order and returns the outputs."""
    parameters = [graph.name(name) for name in inputs]
    needed = graph.below(*outputs)
    uses = Counter(argument for node in needed for argument in graph.nodes[node].arguments)
    uses.update(outputs)
    source = {node: f"v{node}" for node in parameters}
    lines = [f"def run({','.join(source.values())}):"]
    for node in needed:
        operation, arguments, _ = graph.nodes[node]
        if node in graph.constants:
            source[node] = f"({graph.constants[node]!r})"
        elif operation != "name":
            parts = [source[argument] for argument in arguments]
            exponent = graph.constants.get(arguments[-1], 0.5) if operation == "pow" else 0.5
            if exponent.is_integer():  # `**` would turn complex on any other exponent
                text = f"({parts[0]}**{parts[1]})"
            elif operation in OPERATORS:
                text = f"({OPERATORS[operation].format(*parts)})"
            else:
                text = f"{operation}({','.join(parts)})"
            if uses[node] > 1 or len(text) > _MAX_INLINE:
                lines.append(f" v{node}={text}")
                text = f"v{node}"
            source[node] = text
    lines.append(f" return ({''.join(source[output] + ',' for output in outputs)})")
    return compile("\n".join(lines), "<formula>", "exec")
