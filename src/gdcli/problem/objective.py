"""The function that is minimized, and the further things that some objectives can do."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, Self, runtime_checkable

from gdcli.problem.space import EPSILON, Array, Flags, Matrix, Point
from gdcli.problem.sparse import Entries
lazy from gdcli.problem.linearization import Linearization


class Sample(NamedTuple):
    x: Point
    value: float
    gradient: Point


# What a method yields: the new point, its value, its gradient, and the rate that led there.
type Step = tuple[Point, float, Point, Point]
type Steps = Iterator[Step]


class Objective:
    """Immutable. Gives NaN where it is undefined and inf where it overflows; it never raises."""

    @property
    def cost(self) -> int:
        """Of an evaluation, very roughly in microseconds."""
        return 1

    is_indexed = False  # it is a sum over indices, whose Hessian is sparse

    def evaluate(self, x: Point) -> tuple[float, Point]:
        """The value and the gradient."""
        raise NotImplementedError

    def value(self, x: Point) -> float:
        return self.evaluate(x)[0]

    def rounding(self, x: Point) -> float:
        """A bound on the rounding error of the value."""
        return EPSILON * abs(self.value(x))

    def undefined_step(self, x: Point) -> str | None:
        """The step that has no real value at x, such as "log(-3)"; None if it only overflows."""
        return None

    def underflows(self, x: Point) -> bool:
        """Whether some part is too small to be held, and so may hide a slope."""
        return False


@runtime_checkable
class Curved(Protocol):
    def hessian(self, x: Point) -> Matrix: ...

    def hessian_product(self, x: Point, direction: Point) -> Point: ...


@runtime_checkable
class SparselyCurved(Protocol):
    def sparse_hessian(self, x: Array) -> Entries:
        """With both triangles."""


@runtime_checkable
class Restrictable(Protocol):
    def restricted(self, x: Array, free: Flags) -> Objective:
        """The same in the `free` variables, with the others held at x. It is sparsely curved."""


@runtime_checkable
class Kinked(Protocol):
    """It has corners, as abs and max do."""

    def smoothed(self, x: Point, size: Point, width: float) -> Objective:
        """The same with its corners rounded, over a fraction `width` of the variables' sizes."""


@runtime_checkable
class Vectorized(Protocol):
    """It takes many points at once, as the columns of an array."""

    def values(self, points: Array) -> Array: ...


@runtime_checkable
class HasGoal(Protocol):
    """Its least possible value is known, as an error's is."""

    @property
    def decimals(self) -> int | None:
        """To which it can be met, if predictions are rounded."""

    def meets_goal(self, x: Point) -> bool: ...


@runtime_checkable
class Tabulated(Protocol):
    def row_details(self, x: Point) -> dict[str, object]:
        """More fields for the row of a step that begins at x."""


@runtime_checkable
class OnRows(Protocol):
    """It is a mean over rows of data, and locally a least-squares problem."""

    @property
    def is_linear(self) -> bool:
        """Whether the predictions are linear in all the parameters."""

    @property
    def is_quadratic(self) -> bool: ...

    @property
    def thinned(self) -> Self:
        """Much the same on fewer rows. If they are few already, the objective itself."""

    def linearize(self, x: Point, precise: bool = False) -> Linearization: ...

    def natural_scale(self, x: Array) -> Array:
        """How large each parameter is, or must be to matter."""

    def is_noise(self, x: Point) -> bool:
        """Whether the predictions at x are mostly rounding error."""
