"""A problem: an immutable value made of parts."""

from dataclasses import dataclass
from functools import cached_property

from gdcli.problem.box import Box
from gdcli.problem.constraints import Constraints
from gdcli.problem.objective import Kinked, Objective, OnRows
from gdcli.problem.parameters import Parameters
from gdcli.problem.space import Point

_MOST_DENSE = 100  # indexed variables


@dataclass(frozen=True, eq=False)
class Problem[O: Objective = Objective]:
    parameters: Parameters
    objective: O
    box: Box | None = None
    constraints: Constraints | None = None
    # The value that users see is `factor` times the one minimized, plus `offset`.
    factor: float = 1.0
    offset: float = 0.0

    @property
    def names(self) -> tuple[str, ...]:
        return self.parameters.names

    @property
    def maximizes(self) -> bool:
        return self.factor < 0

    @cached_property
    def has_kinks(self) -> bool:
        return isinstance(self.objective, Kinked)

    @property
    def is_programme(self) -> bool:
        """Whether it takes the constrained solver and verdict, which are also the sparse ones."""
        is_large = self.objective.is_indexed and len(self.parameters) > _MOST_DENSE
        return self.constraints is not None or is_large

    @cached_property
    def has_rows(self) -> bool:
        return isinstance(self.objective, OnRows)

    def on[S: Objective](self, objective: S) -> Problem[S]:
        """The same with another objective in the same variables."""
        parts = self.box, self.constraints, self.factor, self.offset
        return Problem(self.parameters, objective, *parts)

    def clip(self, x: Point) -> Point:
        return x if self.box is None else self.box.clip(x)

    def inside(self, values: dict[str, float]) -> dict[str, float]:
        """Values of some of the variables, each moved to the nearest one within its bounds."""
        if self.box is None or not values:
            return values
        x = self.parameters.point([values.get(name, 0.0) for name in self.names])
        return {n: value for n, value in self.parameters.named(self.clip(x)).items() if n in values}

    def shown(self, value: float) -> float:
        return self.factor * float(value) + self.offset
