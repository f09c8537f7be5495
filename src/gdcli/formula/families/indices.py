"""What an index and a range may be, and how the members of a family are named."""

import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import cast

from gdcli.formula.graph import REDUCTIONS, Graph
from gdcli.formula.parser import constant
from gdcli.problem.errors import InputError

MOST_COUPLED = 300  # variables that may all meet; up to here a dense Hessian is the faster way
MAX_TERMS = 5_000_000
MAX_INDEX = 10**9


def member(family: str, indices: Iterable[int]) -> str:
    return f"{family}[{','.join(map(str, indices))}]"


def respelled_keys[T](option: T, fixed: Mapping[str, float]) -> T:
    """An option, if it is by name, with names as results spell them: "u[n, 1]" may be "u[9,1]"."""

    def respelled(name: str) -> str:
        found = re.fullmatch(r"(\w+) *\[(.+)\]", str(name))
        with suppress(InputError):
            values = [constant(index, fixed) for index in found[2].split(",")] if found else []
            whole = [int(value) for value in values if value is not None and value.is_integer()]
            if found and len(whole) == len(values):
                return member(found[1], whole)
        return name

    if not isinstance(option, Mapping):
        return option
    return cast("T", {respelled(name): value for name, value in option.items()})


def natural_order(name: str) -> list[str | int]:
    """Puts x2 before x10, and x[-1] before x[0]."""
    parts = re.split(r"((?:(?<=[\[,])-)?\d{1,99})", name)
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def check_known(graph: Graph, root: int, known: Container[str] = ()) -> None:
    """An index, or the end of a range, is made of numbers, indices and fixed values."""
    for node in reversed(graph.below(root)):
        operation, _, label = graph.nodes[node]
        if operation == "name" and label not in known:
            raise graph.places[node].refusal(
                f"{label} has no value here. Give it one, as in --fix {label}=10, or a range."
            )
        if operation in ("element", *REDUCTIONS):
            raise graph.places[node].refusal("An index cannot depend on a variable or a sum.")


def check_shapes(graphs: Iterable[Graph]) -> None:
    """A name has the same number of indices wherever it stands."""
    counts: dict[str, int] = {}
    for graph in graphs:
        for node, place in graph.places.items():
            operation, indices, name = graph.nodes[node]
            is_variable = operation in ("name", "element")
            if is_variable and counts.setdefault(name, len(indices)) != len(indices):
                here, before = (_indices(count) for count in (len(indices), counts[name]))
                raise place.refusal(f"{name} has {here} here, but {before} elsewhere.")


def _indices(count: int) -> str:
    return {0: "no index", 1: "one index"}.get(count, f"{count} indices")


def not_whole(graph: Graph, node: int, value: float) -> InputError:
    """`node` is an element, or the index of a range."""
    subject = "An index" if graph.nodes[node].operation == "element" else "The end of a range"
    if abs(value) > MAX_INDEX:
        fault = f"{subject} is {value:.10g} here, past the limit of {MAX_INDEX:,}."
        return graph.places[node].refusal(fault)
    return graph.places[node].refusal(f"{subject} must be a whole number, and here is {value!r}.")


def empty(graph: Graph, index: int, first: int, last: int) -> InputError:
    return graph.places[index].refusal(f"This range is empty: it runs from {first} to {last}.")


def too_long(graph: Graph, index: int, most: int) -> InputError:
    return graph.places[index].refusal(f"This range takes the terms past the limit of {most:,}.")
