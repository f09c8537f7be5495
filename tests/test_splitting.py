"""Many kinks, met as constraints. The right values are from HiGHS, or worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linprog

import gdcli


def least_absolute(slopes, targets):
    """By the dual programme."""
    return -linprog(-targets, A_eq=slopes.T, b_eq=0 * slopes[0], bounds=(-1, 1)).fun


@settings(max_examples=6)
@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([1e-9, 1, 1e9]))
def test_written_out_residuals_agree_with_highs(seed, count, unit):
    rng = np.random.default_rng(seed)
    slopes, targets = rng.normal(size=(20, count)).round(1), rng.normal(size=20).round(2)
    forms = ("".join(f"{a:+}*x{j}" for j, a in enumerate(row)) for row in slopes)
    terms = (f"abs({form}-({b}))" for form, b in zip(forms, targets, strict=True))
    result = gdcli.minimize(f"{unit}*({'+'.join(terms)})")
    assert result.converged and len(result.solution) == count
    assert result.value / unit == approx(least_absolute(slopes, targets), rel=1e-9)


def test_a_family_of_residuals_agrees_with_highs():
    result = gdcli.minimize("sum(abs(sum(sin(i*j+j^2)*x[j], j=1..30)-cos(i^2)), i=1..150)")
    i, j = np.indices((150, 30)) + 1
    assert (result.converged, result.constraints) == (True, None)
    assert result.value == approx(least_absolute(np.sin(i * j + j**2), np.cos(i[:, 0] ** 2)))


def test_a_lasso_penalty_shrinks_each_value_to_exactly_zero_or_by_its_weight():
    result = gdcli.minimize("sum((x[i]-sin(i))^2/2+w*abs(x[i]), i=1..400)", fix={"w": 0.3})
    plain = np.sin(np.arange(1, 401))
    shrunk = np.sign(plain) * np.maximum(abs(plain) - 0.3, 0)
    assert result.converged and list(result.solution.values()) == approx(shrunk, abs=1e-14)


@pytest.mark.parametrize(
    ("formula", "options", "best"),
    [
        ("sum(abs(x-i^2), i=1..21)", {}, 121),
        ("sum(max(3(x-i), i-x), i=1..21)", {}, 6),
        ("sum(min(x-i, 3(i-x)), i=1..21)", {"maximize": True}, 6),
        ("sum(abs(x-i), i=1..21)", {"subject_to": "x^2 <= 4"}, 2),
        ("sum(abs(x^2-i), i=1..21)", {"x0": -1}, -(11**0.5)),
        ("x^2-sum(abs(x-i/99), i=1..20)", {"x0": 5}, 10),  # where kinks lower the value
    ],
)
def test_quantiles(formula, options, best):
    result = gdcli.minimize(formula, **options)
    assert result.converged and result.solution == approx({"x": best}, rel=1e-9)


def test_the_steps_can_be_drawn_and_traced(cli):
    output = cli("minimize 'sum(abs(a*i+b-sqrt(i)), i=1..20)' --plot --trace steps.csv")
    assert output.code == 0 and "a part of" not in output.text
