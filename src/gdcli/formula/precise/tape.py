"""A formula as steps that are interpreted, so that any of them can be pinned to a value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple, cast

from gdcli.formula.calculus import gradient
from gdcli.formula.codegen import generate
from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph
from gdcli.formula.precise.numbers import NAN, ONE, PRIMITIVES, RESOLUTION, ZERO, Precise, precise
from gdcli.formula.primitives import link

type Vector = dict[int, Precise]  # sparse, by variable
type Matrix = dict[int, Vector]
type _Run = Callable[..., tuple[Precise, ...]]


class Pin(NamedTuple):
    """A node is given the value of the node `level`, if there is one, plus `offset`."""

    level: int | None
    offset: Precise


class _Rule(NamedTuple):
    value: _Run
    slopes: list[_Run]  # by each argument that varies
    curvatures: dict[tuple[int, int], _Run]  # by the places of two arguments


class _Step(NamedTuple):
    node: int
    arguments: tuple[int, ...]
    varying: tuple[int, ...]  # among those
    rule: _Rule


class Tape:
    def __init__(self, formula: Formula, others: Iterable[int] = ()) -> None:
        """`others` are further nodes of its graph to work out."""
        graph = formula.graph
        self.root, self.inputs = formula.root, [graph.name(name) for name in formula.variables]
        self.constants: dict[int, Precise] = {}
        self.steps: list[_Step] = []
        for node in graph.below(formula.root, *others):
            operation, _, label = graph.nodes[node]
            if operation == "number":
                self.constants[node] = precise(label.lower())
            elif operation != "name":
                self._record(graph, node)

    def _record(self, graph: Graph, node: int) -> None:
        operation, arguments, _ = graph.nodes[node]
        exponent = graph.constants.get(arguments[-1]) if operation == "pow" else None
        varies = tuple(argument not in self.constants for argument in arguments)
        rule = _rule(operation, varies, exponent if exponent and exponent.is_integer() else None)
        if any(varies):
            varying = tuple(argument for argument in arguments if argument not in self.constants)
            self.steps.append(_Step(node, arguments, varying, rule))
        else:
            self.constants[node] = _apply(rule.value, arguments, self.constants)


class Sweep:
    """The tape at one point. What a pinned node would have been is kept under the key ~node."""

    def __init__(self, tape: Tape, x: Sequence[Precise], pins: Mapping[int, Pin]) -> None:
        self.tape, self.pins = tape, pins
        values = self.values = dict(tape.constants)
        for node, value in zip(tape.inputs, x, strict=True):
            values[node] = value
        for node in sorted(pins.keys() & tape.inputs):
            self._pin(node)
        for node, arguments, _, rule in tape.steps:
            values[node] = _apply(rule.value, arguments, values)
            if node in pins:
                self._pin(node)
        self.value = values[tape.root]
        self._slopes: dict[int, list[Precise]] = {}

    @cached_property
    def gradients(self) -> dict[int, Vector]:
        """Of every node, by forward accumulation. Terms that are exactly 0 are left out."""
        found: dict[int, Vector] = defaultdict(dict)
        for index, node in enumerate(self.tape.inputs):
            found[~node if node in self.pins else node] = {index: ONE}
        for node in sorted(self.pins.keys() & self.tape.inputs):
            found[node] = self._level_gradient(node, found)
        for step in self.tape.steps:
            total: Vector = {}
            if any(found[argument] for argument in step.varying):
                for argument, slope in zip(step.varying, self._slopes_of(step), strict=True):
                    total = added(total, found[argument], slope)
            if step.node in self.pins:
                found[~step.node], total = total, self._level_gradient(step.node, found)
            found[step.node] = total
        return found

    def adjoints(self, seeds: Mapping[int, Precise]) -> dict[int, Precise]:
        """The slope, by each node, of a weighted sum of nodes."""
        found = dict(seeds)
        for step in reversed(self.tape.steps):
            self._pass_to_level(step.node, found)
            if outer := found.get(self._own(step.node)):
                for argument, slope in zip(step.varying, self._slopes_of(step), strict=True):
                    if slope:
                        found[argument] = found.get(argument, ZERO) + outer * slope
        for node in sorted(self.tape.inputs, reverse=True):
            self._pass_to_level(node, found)
        return found

    def hessian(self, adjoints: Mapping[int, Precise]) -> Matrix:
        """Of the same sum: each step's own curvature, carried to the variables."""
        hessian: Matrix = defaultdict(dict)
        gradients = self.gradients
        for node, arguments, _, rule in self.tape.steps:
            if not (outer := adjoints.get(self._own(node))):
                continue
            for (first, second), run in rule.curvatures.items():
                down, across = gradients[arguments[first]], gradients[arguments[second]]
                if down and across:
                    curvature = outer * _apply(run, arguments, self.values)
                    for row, slope in down.items():
                        add_to(hessian[row], across, curvature * slope)
        return hessian

    def rounding(self, adjoints: Mapping[int, Precise]) -> Precise:
        effects = (abs(slope * self.values[node]) for node, slope in adjoints.items())
        return RESOLUTION * sum((effect for effect in effects if effect > 0), ZERO)

    def effects(self, radii: Sequence[Precise]) -> Iterator[Precise]:
        """What each node's change over a box adds to the value, and what each constant does."""
        slopes = self.adjoints({self.tape.root: ONE})
        for step in self.tape.steps:
            if outer := slopes.get(step.node):
                changes = (abs(g) * radii[i] for i, g in self.gradients[step.node].items())
                yield abs(outer) * sum(changes, ZERO)
                for constant in self.tape.constants.keys() & step.arguments:
                    yield abs(outer * self.values[constant])

    def _own(self, node: int) -> int:
        return ~node if node in self.pins else node

    def _pin(self, node: int) -> None:
        level, offset = self.pins[node]
        self.values[~node] = self.values[node]
        self.values[node] = offset if level is None else self.values[level] + offset

    def _level_gradient(self, node: int, gradients: Mapping[int, Vector]) -> Vector:
        level = self.pins[node].level
        return {} if level is None else gradients[level]

    def _pass_to_level(self, node: int, adjoints: dict[int, Precise]) -> None:
        if node in self.pins and node in adjoints and (level := self.pins[node].level) is not None:
            adjoints[level] = adjoints.get(level, ZERO) + adjoints[node]

    def _slopes_of(self, step: _Step) -> list[Precise]:
        if step.node not in self._slopes:
            slopes = [_apply(run, step.arguments, self.values) for run in step.rule.slopes]
            self._slopes[step.node] = slopes
        return self._slopes[step.node]


def add_to(total: Vector, vector: Vector, factor: Precise) -> None:
    if factor:
        for index, entry in vector.items():
            term = entry * factor
            total[index] = total[index] + term if index in total else term


def added(total: Vector, vector: Vector, factor: Precise) -> Vector:
    """total + factor·vector, as a new vector unless one of the two will do."""
    if not total and factor == ONE:
        return vector
    total = dict(total)
    add_to(total, vector, factor)
    return total


def _apply(run: _Run, arguments: Sequence[int], values: Mapping[int, Precise]) -> Precise:
    try:
        return run(*map(values.__getitem__, arguments))[0]
    except ZeroDivisionError:
        return NAN


@cache
def _rule(operation: str, varies: tuple[bool, ...], whole_exponent: float | None) -> _Rule:
    graph, names = Graph(), "abc"[: len(varies)]
    arguments = [graph.name(name) for name in names]
    if whole_exponent:  # which a negative base needs to be known as such
        arguments[1] = graph.number(whole_exponent)
    root = graph.apply(operation, *arguments)
    places = [place for place, is_varying in enumerate(varies) if is_varying]
    variables = [names[place] for place in places]
    primitives = {**PRIMITIVES, "log": _log_of_base} if operation == "pow" else PRIMITIVES

    def compiled(output: int) -> _Run:
        """Each by itself, since one derivative can have a value where another has none."""
        code = generate(graph, names, [output], exact=True)
        return cast("_Run", link(code, primitives, number=precise))

    slopes = gradient(graph, root, variables)
    entries = (entry for slope in slopes for entry in gradient(graph, slope, variables))
    curvatures = {
        pair: compiled(entry)
        for pair, entry in zip(product(places, places), entries, strict=True)
        if graph.integers.get(entry) != 0
    }
    return _Rule(compiled(root), [*map(compiled, slopes)], curvatures)


def _log_of_base(base: Precise) -> Precise:
    """A power of 0 does not change with its exponent."""
    return PRIMITIVES["log"](base) if base else ZERO
