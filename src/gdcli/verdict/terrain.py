"""What a point can turn out to be."""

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
    CORNERED = auto()  # against the edge of the domain, along which probes cannot see


MINIMA = Terrain.SMOOTH, Terrain.FLAT, Terrain.VALLEY, Terrain.KINK, Terrain.BOUND, Terrain.EDGE
STATIONARY = Terrain.MAXIMUM, Terrain.SADDLE, Terrain.INFLECTION, Terrain.PLATEAU


class Inspection(NamedTuple):
    terrain: Terrain
    lower: Point | None = None  # a lower point, where one was seen

    @property
    def is_minimum(self) -> bool:
        return self.terrain in MINIMA
