"""The formula language and its limits."""

import math
from pathlib import Path

import mpmath
import numpy as np
import pytest

import gdcli
from gdcli.formula.primitives import FLOATS
from gdcli.formula.program import read_formula


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("x**2 + x^3", 12),
        ("2x + 3(x+1) + (x+1)(x-1)", 16),
        ("2 pi x", 4 * math.pi),
        ("f(x) = x³ − 2x² + 6", 6),
        ("3×x · π", 6 * math.pi),
        ("np.exp(x) + math.sqrt(x)", math.exp(2) + math.sqrt(2)),
        ("-x^2", -4),
        ("x^-1", 0.5),
        ("x^3^2", 512),
        ("e^x", math.exp(2)),
        ("e*x", 4),
        ("np.e*x", 2 * math.e),
        ("ln(x) + log(x) + log2(x) + log10(50x)", 2 * math.log(2) + 3),
        ("cbrt(-4x) + abs(-x) + min(x, 1, 5) + max(x, 7)", 8),
        ("relu(-x) + sigmoid(0*x) + softplus(0*x) + erf(x)", 0.5 + math.log(2) + math.erf(2)),
        ("1.2345678901234567 + 0*x", 1.2345678901234567),
    ],
)
def test_value_at_2(formula, value):
    assert gdcli.derive(formula, 2).points[0]["value"] == pytest.approx(value, rel=3e-16)


@pytest.mark.parametrize("name", ["S", "N", "I", "E", "lambda", "beta", "gamma", "xy", "x1", "θ"])
def test_every_name_is_a_variable(name):
    assert gdcli.minimize(f"({name}-3)^2", lr=0.5, x0=0).solution == {name: 3}


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("x^2+1/2x", "(1/2)*x or 1/(2*x)"),
        ("sinn(x)", "sin(...)"),
        ("sin x", "is a function"),
        ("(x-1", "never closed"),
        ("x)", "closes nothing"),
        ("x+", "ends too early"),
        ("0,5*x", "comma"),
        ("5", "no variable"),
        ("", "empty"),
        ("x+9^9^9", "too large"),
        ("x+sqrt(-1)", "not a real number"),
        ("x^2 = 4", "equation"),
        ("x" + "+x" * 250_000, "limit of 500,000"),
        ("(" * 1001 + "x" + ")" * 1001, "limit of 1,000"),
        ("+".join(f"x{i}" for i in range(5001)), "limit of 5,000"),
    ],
    ids=lambda text: text[:20],
)
def test_refusal_names_the_cause(formula, cause):
    with pytest.raises(gdcli.InputError) as error:
        gdcli.minimize(formula)
    assert cause in str(error.value)


def test_text_is_never_run_as_python(refusal):
    refusal("""minimize 'x^2+len(open("probe","w").name)'""")
    assert not Path("probe").exists()


def test_names_are_never_markup_or_code(cli):
    assert "[red]import os = 3.0" in cli("minimize '({[red]import os}-3)^2'").out


def test_leading_minus_is_not_an_option(cli):
    assert cli("minimize '-exp(-x^2)' --lr 0.1 --x0 0.5 --json").json["value"] == -1


def test_option_may_be_a_constant_formula(cli):
    assert cli("minimize 'sin(x)' --bounds x=pi/2:2pi --json").json["value"] == -1


def test_deep_nest():
    result = gdcli.derive("sin(" * 1000 + "x" + ")" * 1000, 1)
    x, slope = 1.0, 1.0
    for _ in range(1000):
        x, slope = math.sin(x), slope * math.cos(x)
    assert result.points[0]["gradient"]["x"] == pytest.approx(slope)


def test_high_power_of_a_sum_is_not_expanded():
    assert gdcli.derive("(x+y+z+1)^1000").gradient["x"] == "1000*(x + y + z + 1)**999"


def test_many_variables():
    formula = "+".join(f"10^{i % 9 - 4}*(x{i}-{i})^2+(x{i}-x{i + 1}+1)^4" for i in range(400))
    result = gdcli.minimize(f"{formula}+(x400-400)^2", x0=0)
    assert result.converged
    assert list(result.solution.values()) == pytest.approx(range(401), abs=1e-9)


PRECISE = {name: getattr(mpmath, name) for name in FLOATS if hasattr(mpmath, name)}
PRECISE |= {"abs": abs, "min": min, "max": max, "pow": mpmath.power}
PRECISE["log2"] = lambda a: mpmath.log(a, 2)


def test_code_runs_on_another_kind_of_number_with_exact_constants():
    def number(text):
        return +getattr(mpmath, text) if text.isalpha() else mpmath.mpf(text)

    with mpmath.workdps(50):
        run = read_formula("(1+1e-20)*x/10 + sigmoid(pi*x) - 0.1x").gradient.bind(PRECISE, number)
        value, slope = run(mpmath.mpf(1))
        share = 1 / (1 + mpmath.exp(-mpmath.pi))
        assert abs(value - share - mpmath.mpf("1e-21")) < 1e-45
        assert abs(slope - mpmath.pi * share * (1 - share) - mpmath.mpf("1e-21")) < 1e-45


@pytest.mark.parametrize("count", [5, 100_001])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("erf", mpmath.erf),
        ("erfc", mpmath.erfc),
        ("sigmoid", lambda a: 1 / (1 + mpmath.exp(-a))),
        ("softplus", lambda a: mpmath.log1p(mpmath.exp(a))),
    ],
)
def test_arrays_keep_their_digits_in_the_tails(name, reference, count):
    x = np.linspace(-20, 20, count)
    (found,) = read_formula(f"{name}(x)").value.on_arrays(x)
    for index in range(0, count, count // 4):
        assert found[index] == pytest.approx(float(reference(x[index])), rel=1e-13, abs=0)
