"""Constraints on the variables, besides their bounds."""

from typing import NamedTuple, Protocol

from gdcli.problem.space import Array, Flags
from gdcli.problem.sparse import Entries


class Statement(NamedTuple):
    """One constraint as it was typed. A chain or a family has several rows."""

    text: str
    rows: range


class Constraints(Protocol):
    """Rows c(x) = 0 or c(x) ≤ 0, in the typed order. Where one is undefined it is NaN."""

    @property
    def statements(self) -> list[Statement]: ...

    @property
    def is_equality(self) -> Flags: ...

    @property
    def is_linear(self) -> Flags: ...

    @property
    def signs(self) -> Array:
        """A row is its sign times (left side − right side), so the sign is −1 for ≥."""

    def label(self, row: int) -> str:
        """One row for people, such as "x[3] <= x[4]"."""

    def values(self, x: Array) -> Array: ...

    def jacobian(self, x: Array) -> Entries: ...

    def hessian(self, x: Array, multipliers: Array) -> Entries:
        """Of the rows' sum, weighted by the multipliers. It has both triangles."""

    def rounding(self, x: Array) -> Array:
        """A bound on the rounding error of each row."""
