"""Special functions. Only large jobs use SciPy, whose import takes longer than a small one."""

import math
from collections.abc import Callable
from functools import partial

lazy import mpmath
lazy import numpy as np
lazy import scipy.special

from gdcli.problem.space import Array

# Each name's counterpart in SciPy, and on how many numbers at once it repays the import.
_IN_SCIPY = {
    "erf": ("erf", 50_000),
    "erfc": ("erfc", 50_000),
    "gamma": ("gamma", 50_000),
    "lgamma": ("gammaln", 50_000),
    "polygamma": ("polygamma", 500),
    "besselj": ("jv", 8),  # on floats it takes mpmath, a hundred times slower
}
NAMES = tuple(_IN_SCIPY)

_MAX_ORDER = 1_000  # the work grows with the order, as it does with polygamma's distance below 0
# From here on, the asymptotic series with these Bernoulli numbers is exact to a double.
_ASYMPTOTIC = 20
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}


def polygamma(order: float, x: float) -> float:
    """By recurrence and series (Abramowitz and Stegun 6.4.6, 6.4.11): mpmath is slow at it."""
    if not -_MAX_ORDER < x < math.inf or (x <= 0 and float(x).is_integer()):
        return math.nan
    n, steps = int(order), math.ceil(max(0, _ASYMPTOTIC - x))
    terms = _polygamma_terms(n, x, steps, math.log)
    return math.fsum(terms) if n % 2 else -math.fsum(terms)


def _polygamma_terms[N: (float, Array)](n: int, x: N, steps: int, log: Callable[[N], N]) -> list[N]:
    far = x + steps
    terms = [math.factorial(n) * (x + step) ** -(n + 1) for step in range(steps)]
    terms.append(math.factorial(n - 1) * far**-n if n else -log(far))
    terms.append(math.factorial(n) * far ** -(n + 1) / 2)
    for k, bernoulli in _BERNOULLI.items():
        terms.append(bernoulli * math.factorial(k + n - 1) / math.factorial(k) * far ** -(k + n))
    return terms


def besselj(order: float, x: float) -> float:
    is_real = x >= 0 or float(order).is_integer()
    if not (abs(order) <= _MAX_ORDER and math.isfinite(x) and is_real):
        return math.nan
    return float(mpmath.besselj(order, x))


def on_arrays(name: str, on_floats: Callable[..., float]) -> Callable[..., Array]:
    counterpart, worth_importing = _IN_SCIPY[name]

    def function(*arguments: Array) -> Array:
        arrays = np.broadcast_arrays(*arguments)
        is_one_order = name == "polygamma" and np.ndim(arguments[0]) == 0 < arrays[0].ndim
        if is_one_order and (arrays[1] > 0).all():  # as in a likelihood, on all its rows
            n = int(arguments[0])
            total = np.sum(_polygamma_terms(n, arrays[1], _ASYMPTOTIC, np.log), axis=0)
            return np.asarray(total if n % 2 else -total)
        if arrays[0].size < worth_importing:
            numbers = (array.ravel().tolist() for array in arrays)
            values = map(partial(forgiving, on_floats), *numbers, strict=True)
            return np.fromiter(values, float).reshape(arrays[0].shape)
        if name == "polygamma":
            arguments = arrays[0], np.where(arrays[1] > -_MAX_ORDER, arrays[1], np.nan)
        return np.asarray(getattr(scipy.special, counterpart)(*arguments))

    return function


def forgiving(function: Callable[..., float], *values: float) -> float:
    """The function's value: inf if it overflows, NaN if it is undefined."""
    try:
        return function(*values)
    except OverflowError:
        return math.inf
    except ValueError, ZeroDivisionError:
        return math.nan
