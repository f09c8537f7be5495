"""What must hold for any formula, and for any text."""

import random
from contextlib import suppress

import mpmath
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import gdcli

mpmath.mp.dps = 60
SMOOTH = [
    "sin({})",
    "cos({})",
    "tanh({})",
    "atan({})",
    "exp(-({})**2)",
    "({})**2",
    "log(1+({})**2)",
]
SMOOTH += ["sqrt(2+({})**2)", "erf({})", "asinh({})", "({})**3"]
JOINS = ["({})+({})", "({})-({})", "({})*({})", "({})/(1+({})**2)"]
numbers = st.integers(-300, 300).map(lambda n: n / 128)


def formulas(shapes):
    leaves = st.builds("{}+{}".format, st.sampled_from("xy"), numbers)
    return st.recursive(
        leaves,
        lambda inner: (
            st.builds(str.format, st.sampled_from(shapes), inner)
            | st.builds(str.format, st.sampled_from(JOINS), inner, inner)
        ),
        max_leaves=5,
    )


def exactly(formula, **point):
    """In 60 digits, by an evaluator that shares nothing with gdcli's."""
    return eval(formula, {**vars(mpmath), **{k: mpmath.mpf(v) for k, v in point.items()}})


@given(formulas(SMOOTH), numbers, numbers)
def test_gradient_agrees_with_precise_differences(formula, x, y):
    formula, h = f"{formula}+x*y", mpmath.mpf("1e-25")
    found = gdcli.derive(formula, {"x": x, "y": y})
    for name, (dx, dy) in {"x": (h, 0), "y": (0, h)}.items():
        rise = exactly(formula, x=x + dx, y=y + dy) - exactly(formula, x=x - dx, y=y - dy)
        slope = pytest.approx(float(rise / (2 * h)), rel=1e-7, abs=1e-9)
        assert found.points[0]["gradient"][name] == slope
        if written := found.gradient[name]:
            assert float(exactly(written, x=x, y=y)) == slope


@given(formulas([*SMOOTH, "abs({})"]), numbers, st.sampled_from([1e-12, 1, 1e12]), st.booleans())
def test_no_converged_point_has_a_lower_one_beside_it(formula, start, scale, has_rate):
    options = {"lr": 0.1 / scale, "max_iter": 1500} if has_rate else {}
    result = gdcli.minimize(f"{scale}*({formula})", x0=start, **options)
    assume(result.converged)
    value, rng = exactly(formula, **result.solution), random.Random(0)
    for distance in (1e-4, 1e-6) * 10:
        beside = {name: v + distance * rng.gauss() for name, v in result.solution.items()}
        assert exactly(formula, **beside) >= value - 1e-13 * (1 + abs(value))


@given(
    st.sampled_from(
        [
            ("(A-1)^2+3(B-2)^2+A*B-2A-B", "converged"),
            ("(A-1)^4+(B-2)^2", "converged"),
            ("abs(A-1)+abs(B-2)", "converged"),
            ("(A-1)^2-(B-2)^2", "not_a_minimum"),
            ("(A-1)^3+(B-2)^2", "not_a_minimum"),
            ("(A-1)^2-(B-2)^4", "not_a_minimum"),
            ("cos(A-1)+cos(B-2)", "not_a_minimum"),
        ]
    ),
    st.lists(st.sampled_from([2.0**-40, 1.0, 2.0**40]), min_size=3, max_size=3),
    st.permutations(["x", "zeta", "N", "a1"]),
)
def test_verdict_survives_rescaling_and_renaming(case, scales, names):
    (shape, status), (f, a, b) = case, scales
    formula = shape.replace("A", f"({names[0]}/{a})").replace("B", f"({names[1]}/{b})")
    rates = {names[0]: a * a / f / 8, names[1]: b * b / f / 8}
    start = {names[0]: a, names[1]: 2 * b}
    assert gdcli.minimize(f"{f}*({formula})", x0=start, lr=rates).status == status


PIECES = [*"xye()+-*/^,.=²{} 019", "**", "sin(", "max(", "log(", "1e308", "pi", "abs(", "1e-320"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_result_or_a_clear_error(text):
    with suppress(gdcli.InputError):
        assert gdcli.derive(text, 0.5).gradient
        assert gdcli.minimize(text, max_iter=30).exit_code in (0, 3)
