"""What a proof establishes."""

from enum import Enum, auto
from typing import NamedTuple


class Certainty(Enum):
    PROVED = auto()
    PROVED_LOWEST = auto()  # of a value whose point is not confirmed as a minimum
    EXACT = auto()  # to rounding, which outweighs what the slopes at the point suggest
    NONE_FEASIBLE = auto()
    OUT_OF_EFFORT = auto()
    STUCK = auto()  # more effort would not help
    UNBOUNDED = auto()
    TOO_LARGE = auto()


class Proof(NamedTuple):
    bound: float  # as it was minimized: no allowed point is lower
    is_proved: bool
