"""The upper tails of the F and chi-square distributions, which spare a small fit SciPy."""

import math

from gdcli.problem.space import EPSILON, TINY

_MOST_TERMS = 100_000  # the fraction needs about the root of the degrees of freedom


def f_tail(f: float, above: int, below: int) -> float:
    """P(F > f), with so many degrees of freedom above and below the line."""
    if not 0 < f < math.inf:
        return math.nan if math.isnan(f) else float(f <= 0)
    a, b, whole = below / 2, above / 2, below + above * f
    x, rest = below / whole, above * f / whole
    if x < (a + 1) / (a + b + 2):
        return _incomplete_beta(a, b, x, rest)
    return 1 - _incomplete_beta(b, a, rest, x)


def chi_square_tail(x: float, freedom: int) -> float:
    """P(χ² > x), by its finite series."""
    if not 0 < x < math.inf:
        return math.nan if math.isnan(x) else float(x <= 0)
    half, odd = x / 2, freedom % 2
    # Each step of two degrees adds a Poisson term; those far from its mode are nothing.
    reach = 40 * math.sqrt(half) + 40
    first = max(0, int(min(half, freedom // 2) - reach))
    powers = (k + odd / 2 for k in range(first, min(freedom // 2, int(half + reach))))
    terms = (math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
    return min(1.0, math.fsum(terms) + (math.erfc(math.sqrt(half)) if odd else 0))


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """Regularized, by its continued fraction and Lentz's method. `rest` is 1 − x."""
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a
    fraction, c, d = 1.0, 1.0, 0.0
    for index in range(1, _MOST_TERMS):
        m = index // 2
        above = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = above * x / ((a + index - 1) * (a + index))
        c, d = (1 + term / c) or TINY, 1 / ((1 + term * d) or TINY)
        fraction *= c * d
        if abs(c * d - 1) <= 2 * EPSILON:
            break
    return front / fraction
