"""What a point can turn out to be under constraints."""

from enum import Enum, auto
from typing import NamedTuple

from gdcli.problem.constraints import Duals
lazy from gdcli.steps.constrained.iterate import Iterate

type IterateIfAny = Iterate | None  # as an alias, it imports nothing until it is used


class Shape(Enum):
    STRICT = auto()  # it curves up along the binding constraints, or they leave no freedom
    FLAT = auto()  # the derivatives cannot tell, but it rises wherever it was probed
    VALLEY = auto()  # other points are as good
    KINK = auto()
    LEVEL = auto()  # the objective is constant, so the point solves the constraints
    SLOPE = auto()
    STATIONARY = auto()  # a maximum, a saddle or an inflection along the constraints
    PLATEAU = auto()
    UNCLEAR = auto()  # the constraints could not be followed, or the function ends here
    FLOORLESS = auto()
    POLE = auto()


class Infeasibility(Enum):
    CERTAIN = auto()
    LOCAL = auto()
    UNSETTLED = auto()  # the violation still shrinks, as it does towards an asymptote


class Inspection(NamedTuple):
    shape: Shape
    duals: Duals
    lower: IterateIfAny = None  # a lower feasible point, where one was seen

    @property
    def is_minimum(self) -> bool:
        return self.shape in (Shape.STRICT, Shape.FLAT, Shape.VALLEY, Shape.KINK, Shape.LEVEL)
