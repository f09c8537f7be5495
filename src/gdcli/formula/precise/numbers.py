"""Numbers of many digits that never underflow. As with doubles, a failure gives NaN."""

from collections.abc import Callable
from functools import lru_cache
from typing import Protocol, cast

from mpmath import MPContext

from gdcli.formula.primitives import FLOATS, Primitives

# A tenth power of a step of 1e-14 still shows beside 1. Past 180, mpmath's exp(-1e100) crawls.
DIGITS = 175
_LARGEST_EXPONENT = 1_100  # past a double's range; a function of more can take for ever
_REMEMBERED = 256  # results of each function: slopes need them again, as do parts that stay put

_context = MPContext()
_context.dps = DIGITS


class Precise(Protocol):
    """What gdcli uses of mpmath's real numbers, which come without types."""

    def __add__(self, other: Precise | float, /) -> Precise: ...
    def __radd__(self, other: float, /) -> Precise: ...
    def __sub__(self, other: Precise | float, /) -> Precise: ...
    def __mul__(self, other: Precise | float, /) -> Precise: ...
    def __rmul__(self, other: float, /) -> Precise: ...
    def __truediv__(self, other: Precise | float, /) -> Precise: ...
    def __neg__(self) -> Precise: ...
    def __abs__(self) -> Precise: ...
    def __lt__(self, other: Precise | float, /) -> bool: ...
    def __le__(self, other: Precise | float, /) -> bool: ...
    def __gt__(self, other: Precise | float, /) -> bool: ...
    def __ge__(self, other: Precise | float, /) -> bool: ...
    def __float__(self) -> float: ...


def precise(value: float | str) -> Precise:
    """A double exactly, or a constant as it was typed."""
    if value in ("pi", "e"):
        return cast("Precise", +getattr(_context, str(value)))
    return cast("Precise", _context.mpf(value))


ZERO, ONE, NAN, INFINITY = precise(0), precise(1), precise("nan"), precise("inf")
RESOLUTION = precise(f"1e-{DIGITS}")


def is_number(value: Precise) -> bool:
    return bool(_context.isfinite(value))


def _real(function: Callable[..., object]) -> Callable[..., Precise]:
    @lru_cache(_REMEMBERED)
    def guarded(*arguments: Precise) -> Precise:
        if not all(_context.mag(argument) < _LARGEST_EXPONENT for argument in arguments):
            return NAN
        try:
            result = function(*arguments)
        except ArithmeticError, ValueError, _context.NoConvergence:
            return NAN
        return cast("Precise", result) if isinstance(result, _context.mpf) else NAN

    return guarded


def _as_on_floats(name: str) -> Callable[..., Precise]:
    """For those that only compare."""
    return lambda *arguments: precise(FLOATS[name](*arguments))


_SAME_NAME = (
    *("exp", "expm1", "log", "log1p", "log10", "sqrt", "hypot", "erf", "erfc", "gamma", "besselj"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)

PRIMITIVES: Primitives[Precise] = {
    **{name: _real(getattr(_context, name)) for name in _SAME_NAME},
    **{name: _as_on_floats(name) for name in ("less", "less_equal", "equal", "sign")},
    "pow": _real(_context.power),
    "log2": _real(lambda a: _context.log(a, 2)),
    "cbrt": _real(lambda a: _context.sign(a) * _context.cbrt(abs(a))),
    "lgamma": _real(lambda a: _context.loggamma(a).real),
    "polygamma": _real(lambda order, a: _context.psi(int(order), a)),
    "abs": abs,
    "min": lambda a, b: a if a <= b else b if b < a else NAN,
    "max": lambda a, b: a if a >= b else b if b > a else NAN,
    "where": lambda a, b, c: b if a == 1 else c if a == 0 else NAN,
}
