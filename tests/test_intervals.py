"""Every operation's interval against mpmath, on one box and on arrays of boxes."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdcli.formula.intervals.interval import Interval, number
from gdcli.formula.intervals.primitives import INTERVALS
from gdcli.formula.operations import OPERATIONS
from gdcli.formula.primitives import FLOATS, implementation, on_floats

mp = mpmath.mp.clone()
mp.prec = 2200  # sums and products of doubles are exact
quick = mpmath.mp.clone()
quick.prec = 200

SAME_NAME = "exp expm1 log log1p log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh"
UNARY = {
    **{name: getattr(mp, name) for name in [*SAME_NAME.split(), "atanh", "sign"]},
    "erf": quick.erf,
    "erfc": quick.erfc,
    "gamma": quick.gamma,
    "lgamma": lambda x: quick.log(abs(quick.gamma(x))),
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "abs": abs,
    "xlogx": lambda x: x * mp.log(x) if x > 0 else mp.nan,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
}
BINARY = {
    "hypot": mp.hypot,
    "atan2": mp.atan2,
    "pow": lambda a, b: a**b,
    "min": min,
    "max": max,
    "less": lambda a, b: int(a < b),
    "less_equal": lambda a, b: int(a <= b),
    "equal": lambda a, b: int(a == b),
}
ARITHMETIC = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "mixed": lambda a, b: (2 - a) * 3 + 1 / b - (-b) / 0.5,
    **{f"power {n}": lambda a, b, n=n: a**n for n in (-3.0, -2.0, 0.0, 2.0, 3.0, 4.0, 11.0)},
}
RULES = {
    **{n: (lambda a, b, n=n: INTERVALS[n](a), lambda a, b, n=n: UNARY[n](a)) for n in UNARY},
    **{name: (INTERVALS[name], exact) for name, exact in BINARY.items()},
    **{name: (rule, rule) for name, rule in ARITHMETIC.items()},
    "where": (
        lambda a, b: INTERVALS["where"](INTERVALS["less"](a, b), INTERVALS["sqrt"](a), 1 / b),
        lambda a, b: mp.sqrt(a) if a < b else 1 / b,
    ),
    "is_finite": (
        lambda a, b: INTERVALS["is_finite"](INTERVALS["log"](a)),
        lambda a, b: int(a > 0),
    ),
    **{
        f"{name} {n}": (
            lambda a, b, name=name, n=n: INTERVALS[name](number(str(n)), a),
            lambda a, b, name=name, n=n: getattr(quick, name)(n, a),
        )
        for name, orders in {"polygamma": (0, 1, 2), "besselj": (-1, 0, 3, 0.5, -1.5, 2.5)}.items()
        for n in orders
    },
}
SLOW_WHEN_LARGE = ("polygamma", "besselj", "erf", "pow")

notable = st.sampled_from([0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, math.pi, math.pi / 2, 1.4616321])
moderate = st.one_of(notable, st.floats(-3, 3), st.floats(-900, 900))
anything = st.one_of(moderate, st.floats(allow_nan=False, allow_infinity=False))


@st.composite
def boxes(draw, numbers):
    """An interval, and points in it."""
    x = draw(numbers)
    reach = st.sampled_from([0.0, 1e-9, 0.01, 0.4, 2.0, math.inf])
    others = [draw(st.one_of(st.just(x + side * draw(reach)), numbers)) for side in (-1, 1)]
    low, high = min(x, *others), max(x, *others)
    return (
        low,
        high,
        [p for p in (x, low, high, low / 2 + high / 2) if low <= p <= high and math.isfinite(p)],
    )


def real_value(function, *arguments):
    try:
        value = mp.mpmathify(function(*map(mp.mpf, arguments)))
    except ValueError, ZeroDivisionError:
        return None
    return value if isinstance(value, mp.mpf) and mp.isfinite(value) else None


def both_ways(rule, a, b):
    yield rule(Interval(*a), Interval(*b))
    with np.errstate(all="ignore"):
        many = Interval(np.full(9, a[0]), np.full(9, a[1]))
        for other in (Interval(*b), Interval(np.full(9, b[0]), np.full(9, b[1]))):
            found = rule(many, other)
            parts = (found.low, found.high, found.decoration)
            yield Interval(*(np.ravel(part)[0].item() for part in parts))


@pytest.mark.parametrize("name", RULES)
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data())
def test_an_interval_holds_every_true_value(name, data):
    rule, exact = RULES[name]
    numbers = moderate if name.startswith(SLOW_WHEN_LARGE) else anything
    (*a, xs), (*b, ys) = data.draw(boxes(numbers)), data.draw(boxes(numbers))
    points = {(x, y if name not in UNARY and " " not in name else 0) for x in xs for y in ys}
    values = [real_value(exact, x, y) for x, y in points]
    for found in both_ways(rule, a, b):
        assert found.low < math.inf and found.high > -math.inf
        for value in values:
            if value is None:
                assert not found.is_continuous
            else:
                assert found.low <= value <= found.high and not found.is_empty


@pytest.mark.parametrize("name", RULES)
def test_a_narrow_box_gives_a_narrow_interval(name):
    x = 1.3 if name == "acosh" else 0.3
    for found in both_ways(RULES[name][0], (x, x + 1e-12), (0.7, 0.7 + 1e-12)):
        assert found.is_continuous and found.high - found.low < 1e-7


def test_every_primitive_has_a_rule_that_is_checked():
    assert FLOATS.keys() <= INTERVALS.keys() <= {name.split()[0] for name in RULES}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tan", [(1.5, 1.6)]),
        ("log", [(0.0, 1.0)]),
        ("sqrt", [(-1e-300, 1.0)]),
        ("sign", [(0.0, 1.0)]),
        ("atan2", [(-0.1, 0.1), (-2.0, -1.0)]),
        ("less", [(0.0, 1.0), (0.5, 0.5)]),
        ("pow", [(-1.0, 1.0), (1.5, 1.5)]),
    ],
)
def test_a_pole_a_jump_or_an_edge_is_remembered(name, arguments):
    found = INTERVALS["atan"](INTERVALS[name](*(Interval(*ends) for ends in arguments))) * 0
    assert not found.is_continuous and not found.is_empty


def test_exact_results_stay_exact():
    x, zero, one = Interval(-0.1, 0.3), number("0"), number("1")
    for found in (x * 0, zero**2.0, one / 2 - 0.5, 3 * one**3.0 - 3, INTERVALS["sin"](zero)):
        assert (found.low, found.high) == (0, 0)
    assert ((x + 0).low, (x + 0).high) == (-0.1, 0.3)
    assert (x**2.0).low == (x**4.0).low == 0


@pytest.mark.parametrize("text", ["0.1", "0.5", "1e22", "1e23", ".25e-1", "-3.", "1e-999", "1e999"])
def test_a_constant_is_a_point_only_if_it_is_a_double(text):
    found, value = number(text), mp.mpf(text)
    assert found.low <= value <= found.high
    assert found.is_point == (value == float(text))


def test_named_constants():
    assert number("pi").low < mp.pi < number("pi").high
    assert number("e").low < mp.e < number("e").high


@pytest.mark.parametrize("name", [n for n in OPERATIONS if not OPERATIONS[n].is_shorthand])
def test_every_operation_can_be_built_from_the_primitives(name):
    arguments = [1.0, 0.75, 0.5][: OPERATIONS[name].arity] if name != "atanh" else [0.5]
    found = implementation(name, INTERVALS)(*(Interval(x, x) for x in arguments))
    assert [found.low, found.high] == pytest.approx([on_floats(name)(*arguments)] * 2, abs=1e-10)
