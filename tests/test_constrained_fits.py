"""Fits under constraints, against fits in which the constraint is substituted by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import curve_fit

import gdcli

MIX = {"u": [1, 0, 1, 2, 3], "v": [0, 1, 1, 0, 1], "y": [1, 1, 2, 2, 2.5]}
TIMES = np.linspace(0, 8, 40)
WOBBLE = 0.02 * np.sin(17 * TIMES**2)


def mixture():
    """With b = 1 − a, it is a line through the origin: y − v = a·(u − v)."""
    u, v, y = map(np.array, MIX.values())
    a = (u - v) @ (y - v) / ((u - v) @ (u - v))
    rss = ((y - v - a * (u - v)) ** 2).sum()
    return a, np.sqrt(rss / 4 / ((u - v) @ (u - v)))


def test_error_bars_respect_an_equality():
    fit, (a, error) = gdcli.fit(MIX, "y = a*u+b*v", subject_to="a+b = 1"), mixture()
    assert fit.converged and fit.degrees_of_freedom == 4
    assert fit.solution == approx({"a": a, "b": 1 - a})
    assert fit.stderr == approx({"a": error, "b": error})


def test_a_slack_constraint_changes_nothing():
    fit = gdcli.fit(MIX, "y = a*u+b*v", subject_to="a+b <= 10")
    (a, b), covariance = curve_fit(
        lambda x, a, b: a * x[0] + b * x[1], [MIX["u"], MIX["v"]], MIX["y"]
    )
    assert fit.solution == approx({"a": a, "b": b})
    assert list(fit.stderr.values()) == approx(np.sqrt(np.diag(covariance)), rel=1e-5)
    assert not fit.constraints[0]["active"]


def test_a_parameter_that_is_held_fast_has_no_error_bar():
    fit = gdcli.fit(MIX, "y = a*u+b*v", subject_to="a <= 0.5")
    assert fit.solution["a"] == 0.5 and fit.stderr["a"] is None and fit.stderr["b"] > 0


def test_a_nonlinear_constraint_on_a_nonlinear_model():
    y = 3 * np.exp(-0.7 * TIMES) + 1 + WOBBLE
    fit = gdcli.fit({"t": TIMES, "y": y}, "y = a*exp(-k*t)+c", subject_to="a*k = 2")
    (k, c), covariance = curve_fit(
        lambda t, k, c: 2 / k * np.exp(-k * t) + c, TIMES, y, [0.7, 1], xtol=1e-14, ftol=1e-14
    )
    assert fit.converged and fit.solution == approx({"a": 2 / k, "c": c, "k": k}, rel=1e-6)
    assert [fit.stderr["k"], fit.stderr["c"]] == approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize(("order", "rates"), [("k >= m", [3, 0.3]), ("k <= m", [0.3, 3])])
def test_a_constraint_chooses_between_mirror_images(order, rates):
    y = 5 * np.exp(-3 * TIMES) + 2 * np.exp(-0.3 * TIMES)
    fit = gdcli.fit({"t": TIMES, "y": y}, "y = a*exp(-k*t)+b*exp(-m*t)", subject_to=order)
    assert fit.converged and [fit.solution["k"], fit.solution["m"]] == approx(rates)


def test_a_saved_fit_predicts_within_its_constraint(cli):
    lines = (",".join(map(str, row)) for row in zip(*MIX.values(), strict=True))
    Path("mix.csv").write_text("\n".join(["u,v,y", *lines]))
    saved = cli("fit mix.csv --model 'y = a*u+b*v' --subject-to 'a+b = 1' --json").json
    Path("fit.json").write_text(json.dumps(saved))
    Path("new.csv").write_text("u,v\n2,2\n1,0\n")
    columns, (a, error) = cli("predict fit.json new.csv --json").json["columns"], mixture()
    assert columns["prediction"] == approx([2, a])
    assert columns["upper"] == approx([2, a + 2.776445 * error])  # Student's t for 4 degrees


def test_contradicting_constraints_give_no_error_bars():
    fit = gdcli.fit(MIX, "y = a*u+b*v", subject_to=["a+b <= 1", "a+b >= 2"])
    assert fit.status == "infeasible" and set(fit.stderr.values()) == {None}
