"""Student's t distribution, as far as a 95% interval needs it."""

import math

_NORMAL_95 = 1.959963984540054


def t_95(freedom: float) -> float:
    """How many standard errors span a 95% interval on each side (Student's t)."""
    if freedom < 1:
        return math.nan
    if freedom > 300:
        z = _NORMAL_95
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_coverage(angle, int(freedom)) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|t| < √freedom·tan(angle)), by its finite series."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
