"""What a fit asks of a model."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

from gdcli.formula.graph import Graph
from gdcli.problem.space import Array, Flags

type Inputs = Sequence[Array]  # one column for each, over a block of rows


class Model(Hashable, Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """Of the parameters."""

    @property
    def linear(self) -> Flags:
        """Parameters that it is linear in, all at once."""

    @property
    def has_kinks(self) -> bool: ...

    @property
    def operations(self) -> int:
        """Roughly how many it takes for one row."""

    def predict(self, x: Array, inputs: Inputs) -> Array: ...

    def differentiate(self, x: Array, inputs: Inputs) -> Sequence[Array]:
        """The predictions, and then their slopes by each parameter."""

    def hessian(self, x: Array, inputs: Inputs, weights: Array) -> Array:
        """Of the weighted sum of the predictions."""

    def rewritten(self, rewrite: Callable[[Graph, int], int]) -> Model:
        """With another formula in the same names, which `rewrite` makes from this one's root."""

    def rounding(self, x: Array, inputs: Inputs) -> Array:
        """A bound on each prediction's rounding error."""

    def undefined_step(self, x: Array, row: Sequence[float]) -> str | None: ...

    def underflows(self, x: Array, inputs: Inputs) -> bool: ...
