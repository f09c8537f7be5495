"""Constraints on the variables, besides their bounds."""

from typing import NamedTuple, Protocol

from gdcli.problem.space import Array, Flags
from gdcli.problem.sparse import Entries


class Statement(NamedTuple):
    """One constraint as it was typed. A chain or a family has several rows."""

    text: str
    rows: range


class Duals(NamedTuple):
    """For each row, then each bound."""

    active: Flags
    multipliers: Array


class Constraints(Protocol):
    """Rows c(x) = 0 or c(x) ≤ 0, in the typed order. Where one is undefined it is NaN."""

    @property
    def statements(self) -> list[Statement]: ...

    @property
    def is_equality(self) -> Flags: ...

    @property
    def is_linear(self) -> Flags: ...

    @property
    def is_quadratic(self) -> Flags:
        """Or linear."""

    @property
    def has_kinks(self) -> bool: ...

    @property
    def signs(self) -> Array:
        """A row is its sign times (left side − right side), so the sign is −1 for ≥."""

    def label(self, row: int) -> str:
        """One row for people, such as "x[3] <= x[4]"."""

    def values(self, x: Array) -> Array: ...

    def jacobian(self, x: Array) -> Entries: ...

    def hessian(self, x: Array, multipliers: Array) -> Entries:
        """Of the rows' sum, weighted by the multipliers. It has both triangles."""

    def smoothed(self, x: Array, size: Array, width: float) -> Constraints:
        """The same with its corners rounded, over a fraction `width` of the variables' sizes."""

    def undefined_step(self, x: Array) -> str | None:
        """The step that has no real value at x, such as "log(-3)"."""

    def rounding(self, x: Array) -> Array:
        """A bound on the rounding error of each row."""
