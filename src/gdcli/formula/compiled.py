"""A parsed formula, and the compiled functions that it offers."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

lazy import numpy as np

from gdcli.formula import calculus
from gdcli.formula.cache import cached
from gdcli.formula.function import Function, Generated
from gdcli.formula.graph import Graph, compute
from gdcli.formula.operations import KINKS
from gdcli.problem.errors import InputError
from gdcli.problem.space import Array
lazy from gdcli.formula.pieces import Pieces
lazy from gdcli.formula.smoothing import gap, smoothed
lazy from gdcli.formula.written import written_gradient

MAX_VARIABLES = 5_000
# Second derivatives are written out one by one while that takes no more steps than this many
# gradients do, or few in all.
_GRADIENTS_PER_HESSIAN, _FEW_STEPS = 20, 20_000
_LONG = 4_000  # steps: deriving and compiling more takes seconds, so they are cut into pieces
_IN_PIECES = "value", "gradient", "hessian", "rounding"
_EFFORTS = {"gamma": 80, "lgamma": 80, "besselj": 800}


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
        self._key = self._outline()
        self._check_orders()

    @cached_property
    def effort(self) -> int:
        """Of the gradient on floats, in plain steps."""
        return sum(_EFFORTS.get(self.graph.nodes[node].operation, 1) for node in self._nodes)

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
    def curved_pairs(self) -> list[tuple[int, int]] | None:
        """The places of `second_derivatives`. None where only `hessian_product` is affordable."""

        def find() -> list[tuple[int, int]] | None:
            return None if self._curvatures is None else list(self._curvatures)

        return cached(f"pairs {self._key}", find)

    @cached_property
    def second_derivatives(self) -> Function:
        return self._compile("second", lambda: list((self._curvatures or {}).values()))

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
        return self._compile("kinks", lambda: [gap(self.graph, node) for node in self.kinks])

    @cached_property
    def smoothed(self) -> Formula:
        """The same with each kink rounded over a width, given after the other inputs."""
        widths = {node: f" w{index}" for index, node in enumerate(self.kinks)}
        root = smoothed(self.graph, self.root, widths)
        return Formula(self.graph, root, self.variables, [*self.others, *widths.values()])

    def written_gradient(self) -> dict[str, str | None]:
        def write() -> list[str | None]:
            return written_gradient(self.graph, self.root, self.variables)

        return dict(
            zip(
                self.variables,
                cached(f"written {self._key} {self.variables} {self.others}", write),
                strict=True,
            )
        )

    def undefined_step(self, values: Mapping[str, float]) -> str | None:
        """The first step that has no real value at a point, such as "log(-3)"."""
        known = dict(self.graph.constants)
        for node in self._nodes:
            operation, arguments, label = self.graph.nodes[node]
            inputs = [known[argument] for argument in arguments]
            if node not in known:
                known[node] = compute(operation, inputs) if inputs else values[label]
        for node in self._steps_taken(known):
            operation, arguments, _ = self.graph.nodes[node]
            inputs = [known[argument] for argument in arguments]
            if math.isinf(known[node]):
                return None
            if math.isnan(known[node]) and not arguments:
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

    @cached_property
    def _curvatures(self) -> dict[tuple[int, int], int] | None:
        most_steps = _FEW_STEPS + _GRADIENTS_PER_HESSIAN * self.length
        return calculus.second_derivatives(*self._subject, most_steps)

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self._key, *self._subject, self.others)

    def _steps_taken(self, values: Mapping[int, float]) -> list[int]:
        """The nodes outside the branches that are not taken."""
        taken = {self.root}
        for node in reversed(self._nodes):
            operation, arguments, _ = self.graph.nodes[node]
            if operation == "where":
                arguments = arguments[0], arguments[1 if values[arguments[0]] else 2]
            if node in taken:
                taken.update(arguments)
        return sorted(taken)

    def _outline(self) -> str:
        """The same for formulas that differ only in their names, so that they share their code."""
        order = {node: index for index, node in enumerate(self._nodes)}
        inputs = {name: index for index, name in enumerate([*self.variables, *self.others])}
        steps = [
            (operation, inputs[label] if operation == "name" else label, *map(order.get, arguments))
            for operation, arguments, label in (self.graph.nodes[node] for node in self._nodes)
        ]
        return repr((steps, len(self.variables), len(self.others)))

    def _check_orders(self) -> None:
        calls = (self.graph.nodes[node] for node in self._nodes)
        orders = [arguments[0] for operation, arguments, _ in calls if operation == "besselj"]
        if orders and not self.graph.depending_on(self.variables).isdisjoint(orders):
            raise InputError("The order n of besselj(n, x) cannot be an unknown. Give it a value.")

    def _compile(
        self, kind: str, outputs: Callable[[], list[int]], extra: Sequence[str] = ()
    ) -> Function:
        if kind in _IN_PIECES and self.length > _LONG and self._pieces.pays:
            return self._pieces.function(kind)
        inputs = [*self.variables, *self.others, *extra]
        return Generated(f"{kind} {self._key}", self.graph, inputs, outputs)
