"""The rows that a run keeps, and who else gets to see them."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from gdcli.core.objective import Objective
from gdcli.problem.space import Point

# Cycle, rate, step length, the point after the step, its value, and the point before it.
type RawRow = tuple[int, Point, float, Point, float, Point]

_FIRST, _LAST = 5, 20


class Observer(NamedTuple):
    """`rows` is called as a run begins, and gives what to call with each row of it."""

    rows: Callable[[], Callable[[dict[str, Any]], None]] | None = None
    progress: Callable[[int, int], None] | None = None  # work done, and the most there can be


class Trace:
    """Takes flat memory: the rows to show, and a path for pictures that thins as it goes."""

    def __init__(self, objective: Objective, rows: int | str | None) -> None:
        self.objective = objective
        self._first = _FIRST if rows is None else 0
        self._shown = _LAST if rows is None else rows if isinstance(rows, int) else None
        self.last: deque[RawRow] = deque(maxlen=None if self._shown is None else self._shown + 1)
        self.path: list[RawRow] = []

    def mark(self, row: RawRow) -> None:
        if not self.path or row[0] >= 1.005 * self.path[-1][0]:
            self.path.append(row)

    def rows(self) -> list[dict[str, Any]]:
        last = list(self.last)
        if self._shown is not None:
            last = last[max(0, len(last) - self._shown) :]
        rows = {row[0]: row for row in (*self.path[: self._first], *last)}
        return [self.describe(row) for row in rows.values()]

    def describe(self, row: RawRow) -> dict[str, Any]:
        cycle, rate, precision, x, value, before = row
        objective = self.objective
        return {
            "cycle": cycle,
            "rate": rate_for_users(objective, rate),
            "precision": precision,
            "solution": objective.named(x),
            "value": objective.shown(value),
            **objective.row_details(before),
        }


def rate_for_users(objective: Objective, rate: Point | None) -> float | dict[str, float] | None:
    if rate is None:
        return None
    return float(rate) if isinstance(rate, float) else objective.named(rate)
