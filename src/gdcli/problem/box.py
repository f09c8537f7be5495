"""Bounds on each variable."""

import math
from typing import NamedTuple

lazy import numpy as np

from gdcli.problem.space import Array, Mask, Point, any_true, each, listed


class Box(NamedTuple):
    """An open side is infinite."""

    lower: Point
    upper: Point

    @property
    def span(self) -> Point:
        return self.upper - self.lower

    def clip(self, x: Point) -> Point:
        if isinstance(x, float):
            return self.lower if x < self.lower else self.upper if x > self.upper else x
        return x.clip(self.lower, self.upper)

    def touches(self, x: Point) -> bool:
        return any_true((x <= self.lower) | (x >= self.upper))

    def blocks(self, x: Point, direction: Point) -> Mask:
        """Which coordinates sit on a bound that `direction` points out of."""
        return ((x <= self.lower) & (direction < 0)) | ((x >= self.upper) & (direction > 0))

    def reach(self, x: Point, direction: Point) -> float:
        """How many times `direction` fits between x and the next bound."""

        def room(below: float, above: float, move: float) -> float:
            return ((above if move > 0 else below) / move or math.inf) if move else math.inf

        return min(listed(each(room, self.lower - x, self.upper - x, direction)))


def sides(box: Box | None, size: int) -> Array:
    """The lower bounds and the upper, as two rows, also where there are none."""
    return np.array([np.broadcast_to(side, size) for side in box or (-math.inf, math.inf)])
