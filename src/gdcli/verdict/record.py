"""What the loop tells the verdict of a run."""

from enum import Enum, auto
from typing import NamedTuple

from gdcli.problem.objective import Sample
from gdcli.problem.space import Point


class Ending(Enum):
    AT_REST = auto()
    PRECISION = auto()
    CYCLE = auto()
    RUNAWAY = auto()
    FLOORLESS = auto()
    INVALID = auto()
    BUDGET = auto()
    CRAWL = auto()  # so slow that the budget would run out
    INTERRUPTED = auto()


class Row(NamedTuple):
    """One step of a run."""

    cycle: int
    rate: Point
    step: float  # its length
    x: Point
    value: float
    before: Point


class Best(NamedTuple):
    x: Point
    value: float
    cycle: int


class RunRecord(NamedTuple):
    ending: Ending
    start: Sample
    last: Row
    best: Best
    overshot: bool
    heading: Point | None  # in which the function falls without limit
    has_rate: bool
    precision: float
    is_stochastic: bool
    in_epochs: bool
