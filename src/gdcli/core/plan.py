"""One run's method and limits, as the loop sees them."""

from collections.abc import Callable
from typing import NamedTuple

from gdcli.core.objective import Objective, Sample, Steps
from gdcli.problem.space import Point

MAX_ITER = 100_000


class Plan(NamedTuple):
    method: str
    steps: Callable[[Objective, Sample], Steps]
    rate: Point | None = None
    max_iter: int = MAX_ITER
    precision: float = 0.0
    rows: int | str | None = None  # the last N, "all", or None for the first 5 and last 20
    remembers: bool = False  # a step depends on earlier ones, so a pause or a rise proves little
    decays: bool = False  # the rate shrinks, so a blow-up may yet turn round
    chose: str = ""  # the rate, in words, where none was given
    stochastic: bool = False
    in_epochs: bool = False  # a step is a pass over all rows
