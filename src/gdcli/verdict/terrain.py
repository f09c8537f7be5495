"""What a point can turn out to be."""

import math
from enum import Enum, auto
from typing import NamedTuple

from gdcli.problem.space import Point


class Terrain(Enum):
    SMOOTH = auto()
    FLAT = auto()
    VALLEY = auto()
    KINK = auto()
    BOUND = auto()
    EDGE = auto()
    SLOPE = auto()
    MAXIMUM = auto()
    SADDLE = auto()
    INFLECTION = auto()
    PLATEAU = auto()
    POLE = auto()
    FLOORLESS = auto()
    NOISE = auto()  # rounding errors are as large as what the function does
    DEGENERATE = auto()  # a fit in which some parameters have lost their effect
    CORNERED = auto()  # on the edge of the domain, with no slope to go by
    LIMIT = auto()  # beside a jump or a hole, where the lowest value is only approached
    UNCONFIRMED = auto()  # nothing lower was found, but the evidence is short


MINIMA = Terrain.SMOOTH, Terrain.FLAT, Terrain.VALLEY, Terrain.KINK, Terrain.BOUND, Terrain.EDGE
STATIONARY = Terrain.MAXIMUM, Terrain.SADDLE, Terrain.INFLECTION, Terrain.PLATEAU


class Inspection(NamedTuple):
    terrain: Terrain
    lower: Point | None = None  # a lower point, or for a minimum the best double, if one was seen
    exact: float = math.nan  # the point's value in high precision

    @property
    def is_minimum(self) -> bool:
        return self.terrain in MINIMA
