"""A long formula cut into pieces, which are derived and compiled once for each shape.

Whatever wrote such a formula repeated itself, so few shapes are left when the numbers are taken
out. The chain rule joins the pieces as they run.
"""

from collections.abc import Callable, Container, Sequence
from functools import cache, cached_property, partial
from itertools import batched
from typing import NamedTuple, Protocol, Self

lazy import numpy as np

from gdcli.formula import calculus
from gdcli.formula.function import Function, Generated, Run
from gdcli.formula.graph import Graph
from gdcli.formula.primitives import Primitives
from gdcli.problem.space import Array

_STEPS = 120  # in a piece; many a short period divides it
_SHARING = 4  # pieces for each shape, from which cutting pays


class Number(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


type Link[N] = Callable[[Function], Run[N]]


class Shape:
    """Its functions take the varying inputs, a weight for each output, and the held inputs."""

    def __init__(self, graph: Graph, outputs: list[int], varying: list[str], held: list[str]):
        weights = [f"w{place}" for place in range(len(outputs))]
        moves = [f"d{name}" for name in (*varying, *weights)]
        pairs = zip(map(graph.name, weights), outputs, strict=True)
        total = graph.total(graph.apply("mul", *pair) for pair in pairs)
        key, inputs = repr((graph.nodes, varying, held)), [*varying, *weights, *held]
        self.values = Generated(f"piece {key}", graph, [*varying, *held], lambda: outputs)
        slopes = partial(calculus.gradient, graph, total, varying)
        self.slopes = Generated(f"piece slopes {key}", graph, inputs, slopes)
        # By the weights too, which gives how the outputs move with the inputs.
        bends = partial(calculus.hessian_product, graph, total, [*varying, *weights], moves)
        self.bends = Generated(f"piece bends {key}", graph, [*inputs, *moves], bends)
        self.rounding = Generated(
            f"piece rounding {key}",
            graph,
            inputs,
            lambda: [calculus.rounding(graph, total, varying)],
        )


class Piece(NamedTuple):
    """With its nodes in the whole formula."""

    shape: Shape
    reads: list[int]
    held: list[int]
    writes: list[int]


class Pieces:
    def __init__(
        self, key: str, graph: Graph, root: int, variables: Sequence[str], others: Sequence[str]
    ) -> None:
        self.root, self.variables = root, [graph.name(name) for name in variables]
        self.others, varying = len(others), graph.depending_on(variables)
        steps = [n for n in graph.below(root) if n in varying and graph.nodes[n].arguments]
        last_use = {argument: node for node in steps for argument in graph.nodes[node].arguments}
        self._shapes: dict[object, Shape] = {}
        self.pieces = [
            self._piece(
                graph, run, varying, [n for n in run if last_use.get(n, root + 1) > run[-1]]
            )
            for run in batched(steps, _STEPS, strict=False)
        ]
        self.held = sorted({node for piece in self.pieces for node in piece.held})
        self.held_values = Generated(f"held {key}", graph, others, lambda: self.held)
        # A branch that is not taken may have no value, which only the whole formula knows.
        has_branches = any(graph.nodes[node].operation == "where" for node in steps)
        self.pays = not has_branches and len(self.pieces) >= _SHARING * len(self._shapes) > 0

    def function(self, kind: str) -> Function:
        """The `value`, `gradient`, `hessian` or `rounding`, as a formula has them."""
        return _Joined(self, kind)

    def _piece(
        self, graph: Graph, run: Sequence[int], varying: Container[int], writes: list[int]
    ) -> Piece:
        own, reads, held = Graph(), list[int](), list[int]()
        copies: dict[int, int] = {}
        for node in run:
            operation, arguments, _ = graph.nodes[node]
            inputs = []
            for place, argument in enumerate(arguments):
                if operation == "pow" and place and argument in graph.constants:
                    inputs.append(own.insert_copy(graph, argument, {}))  # it decides the domain
                    continue
                if argument not in copies:
                    letter, kind = ("x", reads) if argument in varying else ("c", held)
                    copies[argument] = own.name(f"{letter}{len(kind)}")
                    kind.append(argument)
                inputs.append(copies[argument])
            copies[node] = own.apply(operation, *inputs)
        outputs = [copies[node] for node in writes]
        if (outline := (*own.nodes, *outputs)) not in self._shapes:
            names = ([own.nodes[copies[node]].label for node in kind] for kind in (reads, held))
            self._shapes[outline] = Shape(own, outputs, *names)
        return Piece(self._shapes[outline], reads, held, writes)


class _Joined(Function):
    def __init__(self, whole: Pieces, kind: str) -> None:
        self._whole, self._kind = whole, kind

    @cached_property
    def on_floats(self) -> Run[float]:
        return self._joined(lambda function: function.on_floats, float)

    @cached_property
    def on_arrays(self) -> Run[Array]:
        return self._joined(lambda function: function.on_arrays, lambda text: np.array(float(text)))

    def bind[N](self, primitives: Primitives[N], number: Callable[[str], N]) -> Run[N]:
        return self._joined(cache(lambda function: function.bind(primitives, number)), number)

    def _joined[N](self, link: Link[N], number: Callable[[str], N]) -> Run[N]:
        sweep = partial(_Sweep, self._whole, link, number)  # type: ignore[type-var, unused-ignore]
        return lambda *inputs: getattr(sweep(inputs), self._kind)()


class _Sweep[N: Number]:
    """The pieces at one point."""

    def __init__(
        self, whole: Pieces, link: Link[N], number: Callable[[str], N], inputs: Sequence[N]
    ) -> None:
        self._whole, self._link, self._zero, self._one = whole, link, number("0"), number("1")
        count, end = len(whole.variables), len(whole.variables) + whole.others
        self._direction = inputs[end:]
        self._values = dict(zip(whole.variables, inputs, strict=False))
        held = link(whole.held_values)(*inputs[count:end])
        self._values.update(zip(whole.held, held, strict=True))
        for shape, reads, held_nodes, writes in whole.pieces:
            outputs = link(shape.values)(*self._at(self._values, reads + held_nodes))
            self._values.update(zip(writes, outputs, strict=True))

    def value(self) -> tuple[N, ...]:
        return (self._values[self._whole.root],)

    def gradient(self) -> tuple[N, ...]:
        return *self.value(), *self._at(self._adjoints, self._whole.variables)

    def hessian(self) -> tuple[N, ...]:
        moves = dict(zip(self._whole.variables, self._direction, strict=True))
        changes: dict[int, N] = {}

        def bends(piece: Piece) -> tuple[N, ...]:
            direction = *self._at(moves, piece.reads), *self._at(changes, piece.writes)
            return self._link(piece.shape.bends)(*self._inputs(piece, self._adjoints), *direction)

        for piece in self._whole.pieces:
            moves.update(zip(piece.writes, bends(piece)[len(piece.reads) :], strict=True))
        for piece in reversed(self._whole.pieces):
            _add(changes, piece.reads, bends(piece))
        return tuple(self._at(changes, self._whole.variables))

    def rounding(self) -> tuple[N, ...]:
        pieces, adjoints = self._whole.pieces, self._adjoints
        parts = (self._link(one.shape.rounding)(*self._inputs(one, adjoints))[0] for one in pieces)
        return (sum(parts, self._zero),)

    @cached_property
    def _adjoints(self) -> dict[int, N]:
        adjoints = {self._whole.root: self._one}
        for piece in reversed(self._whole.pieces):
            slopes = self._link(piece.shape.slopes)(*self._inputs(piece, adjoints))
            _add(adjoints, piece.reads, slopes)
        return adjoints

    def _inputs(self, piece: Piece, adjoints: dict[int, N]) -> list[N]:
        varying, held = (self._at(self._values, nodes) for nodes in (piece.reads, piece.held))
        return varying + self._at(adjoints, piece.writes) + held

    def _at(self, known: dict[int, N], nodes: list[int]) -> list[N]:
        return [known.get(node, self._zero) for node in nodes]


def _add[N: Number](totals: dict[int, N], nodes: list[int], shares: Sequence[N]) -> None:
    for node, share in zip(nodes, shares, strict=False):
        totals[node] = totals[node] + share if node in totals else share
