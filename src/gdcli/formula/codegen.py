"""A graph to a Python function. The source holds positions and numbers, never users' text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched, chain

from gdcli.formula.graph import Graph
from gdcli.formula.primitives import Code
from gdcli.formula.rules import rule

_MAX_INLINE = 200  # characters; keeps the source within what Python's parser can nest
# Python needs some kilobytes to compile each step, so more steps go in pieces of so many lines.
_MOST_AT_ONCE, _LINES = 20_000, 500


def generate(
    graph: Graph, inputs: Sequence[str], outputs: Sequence[int], exact: bool = False
) -> Code:
    """Code that defines `run`, which takes the inputs in order and returns the outputs.

    Constants are doubles or, if `exact`, are worked out ahead of `run` from `number(typed text)`.
    """
    needed = graph.below(*outputs)
    is_long = len(needed) > _MOST_AT_ONCE
    variable = "v[{}]".format if is_long else "v{}".format
    uses = Counter(argument for node in needed for argument in graph.nodes[node].arguments)
    uses.update(outputs)
    source = {node: variable(place) for place, node in enumerate(map(graph.name, inputs))}
    constants, lines = [], list[str]()
    for node in needed:
        if node in graph.constants and exact:
            constants.append(f"c{node}={_step(graph, node, source)}")
            source[node] = f"c{node}"
        elif node in graph.constants:
            source[node] = f"({graph.constants[node]!r})"
        elif graph.nodes[node].operation != "name":
            source[node] = _step(graph, node, source)
            for argument in graph.nodes[node].arguments:
                if uses[argument] == 1:
                    del source[argument]
            if uses[node] > 1 or len(source[node]) > _MAX_INLINE:
                name = variable(len(inputs) + len(lines))
                lines.append(f" {name}={source[node]}")
                source[node] = name
    results = [source[output] for output in outputs]
    functions = (_in_pieces if is_long else _whole)(len(inputs), lines, results)
    pieces = chain(batched(constants, _LINES, strict=False), functions)
    return tuple(compile("\n".join(piece), "<formula>", "exec") for piece in pieces)


def _whole(inputs: int, lines: list[str], results: list[str]) -> Iterator[Sequence[str]]:
    parameters = ",".join(f"v{place}" for place in range(inputs))
    yield [f"def run({parameters}):", *lines, f" return ({''.join(r + ',' for r in results)})"]


def _in_pieces(inputs: int, lines: list[str], results: list[str]) -> Iterator[Sequence[str]]:
    """Functions that share their values in a list, which ends with the results."""
    size = inputs + len(lines)
    pieces = [*batched([*lines, *(f" v.append({r})" for r in results)], _LINES, strict=False)]
    for index, piece in enumerate(pieces):
        yield [f"def piece{index}(v):", *piece]
    calls = [f" piece{index}(v)" for index in range(len(pieces))]
    yield ["def run(*v):", f" v=[*v]+[0]*{len(lines)}", *calls, f" return (*v[{size}:],)"]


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
