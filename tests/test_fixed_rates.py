"""Where a fit starts at a fixed rate, and what is said of a rate that fails."""

import math

import pytest

import gdcli

CUBIC = "x**3-2*x**2+6"
DECAY = {"t": [*range(8)], "y": [5 * math.exp(-t / 2) + 1 for t in range(8)]}
MODEL = "y = a*exp(-t/tau)+c"


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_nonlinear_fit_at_a_fixed_rate_starts_from_stated_values(loss):
    fit = gdcli.fit(
        DECAY, MODEL, lr=0.001, max_iter=5, x0={"a": 3}, bounds={"tau": (1.5, 9)}, loss=loss
    )
    assert (fit.status, fit.start) == ("max_iter", {"a": 3, "tau": 1.5, "c": 1})
    assert "began at tau = 1.5, c = 1" in fit.message


def test_a_fit_with_no_rate_still_searches():
    assert "began at" not in gdcli.fit(DECAY, MODEL, method="lbfgs").message


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (CUBIC, {"lr": 0.3, "x0": 3}),
        (CUBIC, {"lr": 0.1, "x0": 3, "method": "momentum"}),
        ("3x-x^3", {"lr": 0.5, "x0": 3, "maximize": True}),
        ("x^3-2x^2+y^2", {"lr": 0.3, "x0": 3}),
    ],
)
def test_a_rate_that_throws_the_run_out_of_its_valley_is_blamed(formula, options):
    result = gdcli.minimize(formula, **options)
    assert result.status == "diverged" and result.message.startswith("The rate is too large")
    assert "--x0 3" in result.advice["command"]


def test_the_rate_is_not_blamed_for_a_start_outside_the_valley():
    result = gdcli.minimize(CUBIC, lr=0.3, x0=-1)
    assert "rate" not in result.message and "--lr" not in result.advice["command"]


@pytest.mark.parametrize(
    ("formula", "x0"), [("1e12*x^2", 3), ("1e-12*(x-1)^2", 3), ("x^2+exp(x^2)", 5), ("cosh(x)", 15)]
)
def test_no_outlandish_rate_is_advised(formula, x0):
    advice = gdcli.minimize(formula, lr=0.1, x0=x0).advice
    assert "best_lr" not in advice and "--lr" not in advice["command"]
