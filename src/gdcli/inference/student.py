"""Student's t distribution, as far as an interval needs it."""

import math
from collections.abc import Callable
from functools import cache

_MANY = 300  # degrees of freedom, past which the expansion about the normal has seven digits
_BISECTIONS = 55
_FARTHEST_NORMAL = 10.0


@cache
def t_reach(level: float, freedom: float) -> float:
    """How many standard errors an interval of this level spans on each side."""
    if freedom < 1:
        return math.nan
    if freedom > _MANY:
        z = _root(lambda z: math.erf(z / math.sqrt(2)) - level, _FARTHEST_NORMAL)
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    angle = _root(lambda angle: _t_coverage(angle, int(freedom)) - level, math.pi / 2)
    return math.sqrt(freedom) * math.tan(angle)


def _root(rising: Callable[[float], float], high: float) -> float:
    low = 0.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return low


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|t| < √freedom·tan(angle)), by its finite series."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
