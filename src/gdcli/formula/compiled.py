"""A parsed formula, and the compiled functions that it offers."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

lazy import numpy as np

from gdcli.formula import calculus
from gdcli.formula.cache import cached
from gdcli.formula.function import Function
from gdcli.formula.graph import Graph, compute
from gdcli.formula.operations import KINKS
from gdcli.formula.parser import Parser
from gdcli.formula.tokens import tokenize
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array
lazy from gdcli.formula.written import written_gradient

MAX_VARIABLES = 5_000


class Formula:
    """An expression in `variables`, which it is derived by, and then `others`, which it is not."""

    def __init__(
        self, graph: Graph, root: int, variables: Sequence[str], others: Sequence[str] = ()
    ) -> None:
        if len(variables) > MAX_VARIABLES:
            raise InputError(f"The formula has more than the limit of {MAX_VARIABLES:,} variables.")
        self.graph, self.root = graph, root
        self.variables, self.others = list(variables), list(others)
        self._subject = graph, root, self.variables
        self._nodes = graph.below(root)
        self.length = len(self._nodes)
        order = {node: index for index, node in enumerate(self._nodes)}
        steps = (graph.nodes[node] for node in self._nodes)
        outline = [(kind, [order[a] for a in inputs], label) for kind, inputs, label in steps]
        self._key = repr((outline, self.variables, self.others))

    @cached_property
    def value(self) -> Function:
        return self._compile("value", lambda: [self.root])

    @cached_property
    def gradient(self) -> Function:
        """The value, then its derivative by each variable."""
        return self._compile("gradient", lambda: [self.root, *calculus.gradient(*self._subject)])

    @cached_property
    def hessian_product(self) -> Function:
        """Takes a direction after the other inputs."""
        direction = [f" d{index}" for index in range(len(self.variables))]
        return self._compile(
            "hessian", lambda: calculus.hessian_product(*self._subject, direction), direction
        )

    @cached_property
    def rounding(self) -> Function:
        return self._compile("rounding", lambda: [calculus.rounding(*self._subject)])

    @cached_property
    def kinks(self) -> list[int]:
        varying = self.graph.depending_on(self.variables)
        return [n for n in self._nodes if self.graph.nodes[n].operation in KINKS and n in varying]

    @cached_property
    def kink_gaps(self) -> Function:
        """For each kink, a value that is 0 on it."""

        def gap(node: int) -> int:
            arguments = self.graph.nodes[node].arguments
            return self.graph.apply("sub", *arguments) if arguments[1:] else arguments[0]

        return self._compile("kinks", lambda: [gap(node) for node in self.kinks])

    @cached_property
    def smoothed(self) -> Formula:
        """The same with each kink rounded over a width, given after the other inputs."""
        graph, widths = self.graph, {node: f" w{node}" for node in self.kinks}
        copies: dict[int, int] = {}
        for node in self._nodes:
            operation, arguments, _ = graph.nodes[node]
            parts = [copies[argument] for argument in arguments]
            if node not in widths:
                copies[node] = graph.apply(operation, *parts) if parts else node
                continue
            if operation != "max":
                negated = [graph.apply("neg", part) for part in parts]
                parts = negated if operation == "min" else parts + negated
            rounded = graph.apply("smooth_max", *parts, graph.name(widths[node]))
            copies[node] = graph.apply("neg", rounded) if operation == "min" else rounded
        return Formula(graph, copies[self.root], self.variables, [*self.others, *widths.values()])

    def written_gradient(self) -> dict[str, str | None]:
        def write() -> list[str | None]:
            return written_gradient(self.graph, self.root, self.variables)

        return dict(zip(self.variables, cached(f"written {self._key}", write), strict=True))

    def undefined_step(self, values: Mapping[str, float]) -> str | None:
        """The first step that has no real value at a point, such as "log(-3)"."""
        known = dict(self.graph.constants)
        for node in self._nodes:
            operation, arguments, label = self.graph.nodes[node]
            inputs = [known[argument] for argument in arguments]
            if node not in known:
                known[node] = compute(operation, inputs) if inputs else values[label]
            if math.isinf(known[node]):
                return None
            if math.isnan(known[node]):
                shapes = {"div": "{}/{}", "pow": "({})^{}"}
                shape = shapes.get(operation, f"{operation}({', '.join(['{}'] * len(inputs))})")
                return shape.format(*(f"{value:.6g}" for value in inputs))
        return None

    def underflows(self, *inputs: float | Array) -> bool:
        """Whether a step of the gradient is too small or too large for a float."""
        try:
            with np.errstate(all="ignore", under="raise", over="raise"):
                self.gradient.on_arrays(*map(np.asarray, inputs))
        except FloatingPointError:
            return True
        return False

    def negated(self) -> Formula:
        return Formula(self.graph, self.graph.apply("neg", self.root), self.variables, self.others)

    def _compile(
        self, kind: str, outputs: Callable[[], list[int]], extra: Sequence[str] = ()
    ) -> Function:
        inputs = [*self.variables, *self.others, *extra]
        return Function(f"{kind} {self._key}", self.graph, inputs, outputs)


def read_formula(text: str, named: Collection[str] = ()) -> Formula:
    """Parse a function of all its names. `named` are the variables that options mention."""
    tokens = tokenize(text)
    kinds = [token.kind for token in tokens]
    if "=" in kinds:
        split = kinds.index("=")
        is_label = re.fullmatch(r"name(\(name(,name)*\))?", "".join(kinds[:split]))
        if is_label and all(token.text != tokens[0].text for token in tokens[split:]):
            named = {*named, *(token.text for token in tokens[1:split])}
            tokens = tokens[split + 1 :]
    graph, root = Parser(text, tokens, named).parse()
    variables = sorted(graph.names(root), key=_natural_order)
    if not variables:
        raise InputError("The formula has no variable: it is a constant.")
    return Formula(graph, root, variables)


def _natural_order(name: str) -> list[tuple[int, str]]:
    """Puts x2 before x10."""
    parts = (part.lstrip("0") if part.isdigit() else part for part in re.split(r"(\d+)", name))
    return [(len(part) if part.isdigit() else 0, part) for part in parts]
