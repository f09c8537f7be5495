"""What a point can turn out to be."""

from enum import Enum, auto
from typing import NamedTuple

from gdcli.problem.space import Point


class Kind(Enum):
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
    BLURRED = auto()  # rounding errors are as large as what the function does
    UNCLEAR = auto()  # a fit in which some parameters have lost their effect
    CORNERED = auto()  # against the edge of the domain, along which probes cannot see


class Finding(NamedTuple):
    kind: Kind
    lower: Point | None = None  # a lower point, where one was seen

    @property
    def is_minimum(self) -> bool:
        return self.kind in (Kind.SMOOTH, Kind.FLAT, Kind.VALLEY, Kind.KINK, Kind.BOUND, Kind.EDGE)
