"""Arithmetic on points. One variable is a float, which needs no NumPy; more are an array."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Indexes = NDArray[np.intp]
type Point = Any

EPSILON = sys.float_info.epsilon


def point(values: Sequence[float]) -> Point:
    if len(values) == 1:
        return float(values[0])
    return np.array(values, dtype=float)


def listed(x: Point) -> list[float]:
    return [float(x)] if isinstance(x, float) else x.tolist()


def each(function: Callable[..., float], x: Point, *others: Point) -> Point:
    """Apply a function of floats to each coordinate."""
    if isinstance(x, float):
        return float(function(x, *others))
    return np.array(list(map(function, x.tolist(), *map(listed, others), strict=True)), dtype=float)


def like(x: Point, values: Sequence[float]) -> Point:
    remaining = iter(values)
    return each(lambda _: next(remaining), x)


def axis(x: Point, index: int) -> Point:
    return like(x, [float(position == index) for position in range(len(listed(x)))])


def dot(a: Point, b: Point) -> Point:
    return a * b if isinstance(a, float) else a @ b


def length(x: Point) -> float:
    return abs(x) if isinstance(x, float) else math.hypot(*x.tolist())


def largest(x: Point) -> float:
    return abs(x) if isinstance(x, float) else float(abs(x).max(initial=0))


def is_finite(x: Point) -> bool:
    return largest(x) < math.inf


def quietly(x: Point) -> AbstractContextManager:
    """Trial points overflow as a matter of course, which NumPy would warn of."""
    if isinstance(x, float):
        return nullcontext()
    return np.errstate(all="ignore")


class Box(NamedTuple):
    """Bounds on each variable; an open side is infinite."""

    lower: Point
    upper: Point

    def clip(self, x: Point) -> Point:
        if isinstance(x, float):
            return self.lower if x < self.lower else self.upper if x > self.upper else x
        return x.clip(self.lower, self.upper)

    def blocks(self, x: Point, direction: Point) -> Point:
        """Which coordinates sit on a bound that `direction` points out of."""
        return ((x <= self.lower) & (direction < 0)) | ((x >= self.upper) & (direction > 0))

    def reach(self, x: Point, direction: Point) -> float:
        """How many times `direction` fits between x and the next bound."""

        def room(below: float, above: float, move: float) -> float:
            return ((above if move > 0 else below) / move or math.inf) if move else math.inf

        return min(listed(each(room, self.lower - x, self.upper - x, direction)))
