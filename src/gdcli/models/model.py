"""What a fit asks of a model."""

from collections.abc import Sequence
from typing import Protocol

from gdcli.problem.space import Array, Flags

type Inputs = Sequence[Array]  # one column for each, over a block of rows


class Model(Protocol):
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

    def rounding(self, x: Array, inputs: Inputs) -> Array:
        """A bound on each prediction's rounding error."""

    def undefined_step(self, x: Array, row: Sequence[float]) -> str | None: ...

    def underflows(self, x: Array, inputs: Inputs) -> bool: ...
