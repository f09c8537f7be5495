"""A range of real numbers, and arithmetic whose result holds every value that it can take."""

import math
import sys
from typing import Final

from gdcli.formula.intervals.ends import INF, LARGEST, Ends, ends_of
from gdcli.problem.space import HUGE

# What is known of all the steps behind a result, over the whole box: IEEE 1788's decorations, as
# bits, so that & gives the weaker of two.
EMPTY: Final = 0  # it has a value nowhere, and the ends mean nothing
DOUBTFUL: Final = 1  # it may jump, or have no value in places; the ends hold where it has one
CONTINUOUS: Final = 3

_MOST_FACTORS = 8  # a higher power of a single number is seldom exact
_EXACT_REMAINDERS = 1e-290  # above this, the rounding error of a product is itself a double


class Interval:
    """The ends are floats, or arrays of one shape. Neither is NaN, low < inf and high > -inf.

    Arrays are to be used under `np.errstate(all="ignore")`.
    """

    __slots__ = ("decoration", "high", "low")

    def __init__(self, low: float, high: float, decoration: int = CONTINUOUS) -> None:
        self.low, self.high, self.decoration = low, high, decoration

    def __repr__(self) -> str:
        return f"Interval({self.low!r}, {self.high!r}, {self.decoration!r})"

    @property
    def is_continuous(self) -> bool:
        return self.decoration == CONTINUOUS

    @property
    def is_empty(self) -> bool:
        return self.decoration == EMPTY

    @property
    def is_point(self) -> bool:
        """Whether it is one and the same number in every box."""
        return isinstance(self.low, float) and self.low == self.high

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.decoration)

    def __abs__(self) -> Interval:
        ends = ends_of(self.low)
        low = ends.max(ends.max(self.low, -self.high), 0.0)
        return Interval(low, ends.max(-self.low, self.high), self.decoration)

    def __add__(self, other: Interval | float) -> Interval:
        other = lifted(other)
        ends = ends_of(self.low, other.low)
        return Interval(
            _sum_down(ends, self.low, other.low),
            _sum_up(ends, self.high, other.high),
            self.decoration & other.decoration,
        )

    __radd__ = __add__

    def __sub__(self, other: Interval | float) -> Interval:
        return self + -other

    def __rsub__(self, other: float) -> Interval:
        return -self + other

    def __mul__(self, other: Interval | float) -> Interval:
        other = lifted(other)
        a, b, c, d = self.low, self.high, other.low, other.high
        decoration = self.decoration & other.decoration
        if self.is_point and other.is_point and _is_product(a, c, a * c):
            return Interval(a * c, a * c, decoration)
        ends = ends_of(a, c)
        ac, ad, bc, bd = a * c, a * d, b * c, b * d  # 0*inf is NaN, which is passed over
        low = ends.next(ends.min(ends.min(ac, ad), ends.min(bc, bd)), -INF)
        high = ends.next(ends.max(ends.max(ac, ad), ends.max(bc, bd)), INF)
        # Rounding must not give a sign that the factors cannot.
        can_be_negative = (a < 0) & (d > 0) | (b > 0) & (c < 0)
        can_be_positive = (a < 0) & (c < 0) | (b > 0) & (d > 0)
        return Interval(
            ends.where(can_be_negative, low, ends.max(low, 0.0)),
            ends.where(can_be_positive, high, ends.min(high, 0.0)),
            decoration,
        )

    __rmul__ = __mul__

    def __truediv__(self, other: Interval | float) -> Interval:
        other = lifted(other)
        if self.is_point and other.is_point and other.low:
            quotient = self.low / other.low
            if _is_product(quotient, other.low, self.low):
                return Interval(quotient, quotient, self.decoration & other.decoration)
        return self * other._reciprocal()

    def __rtruediv__(self, other: float) -> Interval:
        return lifted(other) / self

    def __pow__(self, exponent: float) -> Interval:
        """To a whole power."""
        if exponent < 0:
            return self._reciprocal() ** -exponent
        if exponent == 0 or (self.is_point and exponent <= _MOST_FACTORS):
            return math.prod([self] * int(exponent), start=Interval(1.0, 1.0, self.decoration))
        ends = ends_of(self.low)
        if exponent % 2:
            low, high = _odd_down(ends, self.low, exponent), -_odd_down(ends, -self.high, exponent)
            return Interval(low, high, self.decoration)
        size = abs(self)
        low, high = _power_down(ends, size.low, exponent), _power_up(ends, size.high, exponent)
        return Interval(low, high, self.decoration)

    def _reciprocal(self) -> Interval:
        a, b, ends = self.low, self.high, ends_of(self.low)
        low, high = ends.next(ends.invert(b), -INF), ends.next(ends.invert(a), INF)
        return Interval(
            ends.where(b < 0, low, ends.where((a >= 0) & (b > 0), ends.max(low, 0.0), -INF)),
            ends.where(a > 0, high, ends.where((b <= 0) & (a < 0), ends.min(high, 0.0), INF)),
            self.decoration & decorated(ends, (a > 0) | (b < 0), (a == 0) & (b == 0)),
        )


def lifted(value: Interval | float) -> Interval:
    """A Python number is taken to be exact."""
    return value if isinstance(value, Interval) else Interval(float(value), float(value))


def decorated(ends: Ends, is_continuous: bool, is_empty: bool = False) -> int:
    return ends.where(is_continuous, CONTINUOUS, ends.where(is_empty, EMPTY, DOUBTFUL))


def number(text: str) -> Interval:
    """A constant as it was typed: "0.1" lies between two doubles, and "0.5" is one."""
    if text in ("pi", "e"):
        value = math.pi if text == "pi" else math.e
        return Interval(value, math.nextafter(value, INF))  # both are rounded down
    value = float(text)
    if math.isnan(value):
        return Interval(-INF, INF, EMPTY)
    if _is_double(text, value):
        return Interval(value, value)
    return Interval(math.nextafter(value, -INF), math.nextafter(value, INF))


def _is_double(text: str, value: float) -> bool:
    mantissa, _, exponent = text.partition("e")
    if value == 0:
        return not mantissa.strip("+-0.")
    if abs(value) > LARGEST or len(text) > sys.float_info.max_10_exp:
        return False
    whole, _, fraction = mantissa.partition(".")
    digits, shift = int(whole + fraction), int(exponent or 0) - len(fraction)
    numerator, denominator = value.as_integer_ratio()
    return bool(digits * denominator * 10 ** max(shift, 0) == numerator * 10 ** max(-shift, 0))


def _sum_down(ends: Ends, a: float, b: float) -> float:
    total = a + b  # less the larger term it is exact, which shows how it was rounded (Dekker)
    return ends.where((total - a > b) | (total - b > a), ends.next(total, -INF), total)


def _sum_up(ends: Ends, a: float, b: float) -> float:
    total = a + b
    return ends.where((total - a < b) | (total - b < a), ends.next(total, INF), total)


def _is_product(a: float, b: float, product: float) -> bool:
    is_in_range = _EXACT_REMAINDERS < abs(product) < HUGE and abs(a * b) < HUGE
    return is_in_range and math.fma(a, b, -product) == 0


def _power_down(ends: Ends, size: float, exponent: float) -> float:
    if exponent == 2:
        return ends.next(size * size, 0.0)
    return ends.max(ends.below(ends.call("pow", size, exponent)), 0.0)


def _power_up(ends: Ends, size: float, exponent: float) -> float:
    if exponent == 2:
        return ends.where(size == 0, 0.0, ends.next(size * size, INF))
    return ends.where(size == 0, 0.0, ends.above(ends.call("pow", size, exponent)))


def _odd_down(ends: Ends, x: float, exponent: float) -> float:
    power = ends.call("pow", abs(x), exponent)
    return ends.where(x < 0, -ends.above(power), ends.max(ends.below(power), 0.0))
