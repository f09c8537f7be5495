"""One run's method and limits, as the loop sees them."""

from collections.abc import Callable
from typing import NamedTuple

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point
from gdcli.solve.options import RowsShown
from gdcli.verdict.finding import Finding

MAX_ITER = 100_000


class Plan(NamedTuple):
    method: str
    steps: Callable[[Oracle, Sample], Steps]
    rate: Point | None = None
    max_iter: int = MAX_ITER
    precision: float = 0.0
    rows: RowsShown = None
    remembers: bool = False  # a step depends on earlier ones, so a pause or a rise proves little
    decays: bool = False  # the rate shrinks, so a blow-up may yet turn round
    stops_itself: bool = False  # so the guard leaves it alone
    may_crawl: bool = False  # it follows the gradient alone, and no --max-iter asks it to go on
    stochastic: bool = False
    in_epochs: bool = False  # a step is a pass over all rows
    has_path: bool = True  # whether points on the way are kept, to be drawn
    remarks: tuple[Finding, ...] = ()  # on what was chosen for the user
