"""The rows that a run keeps, and who else gets to see them."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from gdcli.problem.objective import Tabulated
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.solve.options import RowsShown
from gdcli.verdict.record import Row

# A Row's fields. The loop makes one in each cycle, and a plain tuple takes a tenth of the time.
type RawRow = tuple[int, Point, float, Point, float, Point]

type Progress = Callable[[int, int], None]  # takes the work done, and the most there can be

_FIRST, _LAST = 5, 20
_THINNING = 1.005  # each row of a long path is this much later than the one before


class Observer(NamedTuple):
    """`rows` is called as a run begins, and gives what to call with each row of it."""

    rows: Callable[[], Callable[[dict[str, Any]], None]] | None = None
    progress: Progress | None = None


class Trace:
    """Takes flat memory: the rows to show, and a path for pictures that thins as it goes."""

    def __init__(self, rows: RowsShown, has_path: bool = True) -> None:
        self._has_path = has_path
        self.first = _FIRST if rows is None else 0
        self.last = _LAST if rows is None else rows if isinstance(rows, int) else None
        self.latest: deque[RawRow] = deque(maxlen=None if self.last is None else self.last + 1)
        self._marked: list[RawRow] = []

    def mark(self, row: RawRow) -> None:
        if not self._marked or (self._has_path and row[0] >= _THINNING * self._marked[-1][0]):
            self._marked.append(row)

    def shown(self) -> list[Row]:
        last = list(self.latest)
        if self.last is not None:
            last = last[max(0, len(last) - self.last) :]
        return _in_order(self._marked[: self.first], last)

    def path(self) -> list[Row]:
        return _in_order(self._marked, list(self.latest))


def shown_cycles(cycles: int, rows: RowsShown) -> list[int]:
    """Those that `Trace.shown` keeps, for a caller that holds them all."""
    trace = Trace(rows)
    last = cycles if trace.last is None else trace.last
    return [cycle for cycle in range(cycles) if cycle < trace.first or cycle >= cycles - last]


def _in_order(early: list[RawRow], late: list[RawRow]) -> list[Row]:
    later = (row for row in late if not early or row[0] > early[-1][0])
    return [Row(*row) for row in (*early, *later)]


def described(problem: Problem, row: RawRow) -> dict[str, Any]:
    """A row as users see it."""
    cycle, rate, step, x, value, before = row
    fields = {
        "cycle": cycle,
        "rate": named_rate(problem, rate),
        "precision": step,
        "solution": problem.parameters.named(x),
        "value": problem.shown(value),
    }
    if isinstance(problem.objective, Tabulated):
        return fields | problem.objective.row_details(before)
    return fields


def named_rate(problem: Problem, rate: Point | None) -> float | dict[str, float] | None:
    if rate is None:
        return None
    return float(rate) if isinstance(rate, float) else problem.parameters.named(rate)
