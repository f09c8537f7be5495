"""Generated code, ready to run on any kind of number."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast

lazy import numpy as np

from gdcli.formula.cache import cached
from gdcli.formula.graph import Graph
from gdcli.formula.primitives import FLOATS, Code, Primitives, arrays, link
from gdcli.problem.space import Array
lazy from gdcli.formula.codegen import generate

type Run[N] = Callable[..., tuple[N, ...]]


class Function:
    """Takes its inputs in order, and returns a tuple."""

    @property
    def on_floats(self) -> Run[float]:
        """Fast, and needs no NumPy, but raises where a step overflows or is undefined."""
        raise NotImplementedError

    @property
    def on_arrays(self) -> Run[Array]:
        """An output that depends on no array is a float."""
        raise NotImplementedError

    def bind[N](self, primitives: Primitives[N], number: Callable[[str], N]) -> Run[N]:
        """On another kind of number, with no constant rounded to a double.

        `number` is given each one as it was typed, such as "0.1" or "1e-3", or else "pi" or "e".
        """
        raise NotImplementedError

    def __call__(self, *values: float) -> tuple[float, ...]:
        """On floats, with inf or NaN in just those outputs that fail."""
        try:
            return self.on_floats(*values)
        except ArithmeticError, ValueError:
            with np.errstate(all="ignore"):
                outputs = self.on_arrays(*map(np.float64, values))
            return cast("tuple[float, ...]", tuple(o if np.ndim(o) else float(o) for o in outputs))


class Generated(Function):
    """`outputs` is called only if `key` is new."""

    def __init__(
        self, key: str, graph: Graph, inputs: Sequence[str], outputs: Callable[[], Sequence[int]]
    ) -> None:
        self._key, self._graph, self._inputs, self._outputs = key, graph, inputs, outputs

    @cached_property
    def on_floats(self) -> Run[float]:
        return cast("Run[float]", link(self._code, FLOATS, inf=math.inf, nan=math.nan))

    @cached_property
    def on_arrays(self) -> Run[Array]:
        return cast("Run[Array]", link(self._code, arrays(), inf=math.inf, nan=math.nan))

    def bind[N](self, primitives: Primitives[N], number: Callable[[str], N]) -> Run[N]:
        return cast("Run[N]", link(self._generate(exact=True), primitives, number=number))

    @cached_property
    def _code(self) -> Code:
        return self._generate(exact=False)

    def _generate(self, exact: bool) -> Code:
        return cached(
            f"{exact} {self._key}",
            lambda: generate(self._graph, self._inputs, self._outputs(), exact),
        )
