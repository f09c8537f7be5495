"""A graph to a Python function. The source holds positions and numbers, never users' text."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from types import CodeType

from gdcli.formula.graph import Graph
from gdcli.formula.rules import rule

_MAX_INLINE = 200  # characters; keeps the source within what Python's parser can nest


def generate(
    graph: Graph, inputs: Sequence[str], outputs: Sequence[int], exact: bool = False
) -> CodeType:
    """Code that defines `run`, which takes the inputs in order and returns the outputs.

    Constants are doubles or, if `exact`, are worked out ahead of `run` from `number(typed text)`.
    """
    needed = graph.below(*outputs)
    uses = Counter(argument for node in needed for argument in graph.nodes[node].arguments)
    uses.update(outputs)
    source = {node: f"v{node}" for node in map(graph.name, inputs)}
    constants, lines = [], [f"def run({','.join(source.values())}):"]
    for node in needed:
        if node in graph.constants and exact:
            constants.append(f"v{node}={_step(graph, node, source)}")
            source[node] = f"v{node}"
        elif node in graph.constants:
            source[node] = f"({graph.constants[node]!r})"
        elif graph.nodes[node].operation != "name":
            source[node] = _step(graph, node, source)
            if uses[node] > 1 or len(source[node]) > _MAX_INLINE:
                lines.append(f" v{node}={source[node]}")
                source[node] = f"v{node}"
    lines.append(f" return ({''.join(source[output] + ',' for output in outputs)})")
    return compile("\n".join(constants + lines), "<formula>", "exec")


def _step(graph: Graph, node: int, source: dict[int, str]) -> str:
    operation, arguments, label = graph.nodes[node]
    if operation == "number":
        return f"number({label.lower()!r})"
    parts = [source[argument] for argument in arguments]
    if operation == "pow":
        exponent = graph.constants.get(arguments[1])
        if exponent is not None and exponent.is_integer():  # else `**` could turn complex
            return f"({parts[0]}**({exponent!r}))"
    if template := _operator(operation):
        return template.format(*parts)
    return f"{operation}({','.join(parts)})"


@cache
def _operator(operation: str) -> str | None:
    """An operation that calls nothing is written in place."""
    code = rule(operation).code.replace(" ", "")
    return None if "(" in code else "(" + re.sub("[abc]", _placeholder, code) + ")"


def _placeholder(argument: re.Match[str]) -> str:
    return f"{{{'abc'.index(argument[0])}}}"
