"""Arithmetic on points. One variable is a float, which needs no NumPy; more are an array."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

lazy import numpy as np
lazy from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Indexes = NDArray[np.intp]
type Point = float | Array
type Matrix = float | Array  # square, or with a column for each direction
type Mask = bool | Flags  # one truth value for each coordinate

EPSILON = sys.float_info.epsilon
# Near the ends of a double's range, with room for a few more operations.
TINY, HUGE = 1e-300, 1e300

_LONG = 100  # entries: with more, a list of them costs more than the arithmetic


def point(values: Sequence[float]) -> Point:
    if len(values) == 1:
        return float(values[0])
    return np.array(values, dtype=float)


def listed(x: Point | Mask) -> list[float]:
    return [float(x)] if isinstance(x, (float, bool)) else x.tolist()


def vector(x: Point) -> Array:
    """The point as an array, for code that needs NumPy anyway."""
    return np.array([x]) if isinstance(x, float) else x


def each(function: Callable[..., float], x: Point, *others: Point | Mask) -> Point:
    """Apply a function of floats to each coordinate."""
    if isinstance(x, float):
        return float(function(x, *others))
    return np.array(list(map(function, x.tolist(), *map(listed, others), strict=True)), float)


def like(x: Point, values: Sequence[float] | Array) -> Point:
    """`values` as the same kind of point as x."""
    return float(values[0]) if isinstance(x, float) else np.array(values, dtype=float)


def axis(x: Point, index: int) -> Point:
    return like(x, [float(position == index) for position in range(len(listed(x)))])


def where(mask: Mask, chosen: Point, otherwise: Point) -> Point:
    if isinstance(mask, bool):
        return chosen if mask else otherwise
    return np.where(mask, chosen, otherwise)


def all_false(x: Point) -> Mask:
    return False if isinstance(x, float) else np.zeros(len(x), bool)


def any_true(mask: Mask) -> bool:
    return mask if isinstance(mask, bool) else bool(mask.any())


def magnitude(x: Point) -> Point:
    """`abs`, whose result on a union the type checker cannot tell."""
    return x.__abs__()


def dot(a: Point, b: Point) -> float:
    return a * b if isinstance(a, float) and isinstance(b, float) else float(np.matmul(a, b))


def times(a: Matrix, b: Matrix) -> Point:
    """A matrix times a point, or a point times a matrix."""
    return a * b if isinstance(a, float) or isinstance(b, float) else a @ b


def length(x: Point) -> float:
    if isinstance(x, float):
        return abs(x)
    if len(x) > _LONG and TINY / EPSILON < (square := float(np.vdot(x, x))) < math.inf:
        return math.sqrt(square)
    return math.hypot(*x.tolist())  # which neither overflows nor underflows


def largest(x: Point) -> float:
    return abs(x) if isinstance(x, float) else float(abs(x).max(initial=0))


def is_finite(x: Point) -> bool:
    return largest(x) < math.inf


def significant(value: float, digits: int) -> float:
    """Rounded to so many digits."""
    return float(f"{value:.{digits}g}")


def quietly(x: Point) -> AbstractContextManager[object]:
    """Trial points overflow as a matter of course, which NumPy would warn of."""
    return nullcontext() if isinstance(x, float) else np.errstate(all="ignore")
