"""`predict` backwards, for new values, and on fits with groups or levels."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from by_hand import T_4, write_csv
from pytest import approx

import gdcli

X, Y = np.array([0.1, 0.3, 0.5, 0.6, 0.7, 0.9]), np.array([0.09, 0.27, 0.44, 0.54, 0.63, 0.78])
SLOPE, INTERCEPT = np.polyfit(X, Y, 1)
VARIANCE, SPREAD = np.sum((Y - INTERCEPT - SLOPE * X) ** 2) / 4, 6 * X.var()
LINES = {"g": list("aaabbb"), "x": [1, 2, 3] * 2, "y": [1.9, 4.2, 5.9, 2.9, 6.2, 8.9]}


@pytest.fixture
def line():
    return gdcli.fit({"conc": X, "od": Y}, "od = a+b*conc")


def test_an_unknown_has_fiellers_interval(line):
    rise, margin = 0.35 - Y.mean(), T_4**2 * VARIANCE
    ends = np.roots([SLOPE**2 - margin / SPREAD, -2 * SLOPE * rise, rise**2 - margin * 7 / 6])
    found = gdcli.predict(line, {"od": [0.35]}, solve="conc").columns
    assert found["conc"] == approx([(0.35 - INTERCEPT) / SLOPE])
    assert [*found["lower"], *found["upper"]] == approx(X.mean() + np.sort(ends))


def test_the_band_for_new_values(line):
    found = gdcli.predict(line, {"conc": [1]}, new_values=True).columns
    leverage = 1 / 6 + (1 - X.mean()) ** 2 / SPREAD
    assert found["upper"] - found["prediction"] == approx([T_4 * (VARIANCE * leverage) ** 0.5])
    half = T_4 * (VARIANCE * (1 + leverage)) ** 0.5
    assert found["new_lower"] == approx([INTERCEPT + SLOPE - half])


def test_a_reading_beyond_the_curve(cli):
    fit = gdcli.fit({"c": X, "od": 2 * X / (0.3 + X) + 1e-9 * Y}, "od = top*c/(k+c)")
    Path("fit.json").write_text(json.dumps(fit.to_dict()))
    write_csv("new.csv", {"od": [1, 2.5]})
    output = cli("predict fit.json new.csv --solve c")
    inside, beyond = csv.DictReader(output.out.splitlines())
    assert float(inside["c"]) == approx(0.3)
    assert [beyond[name] for name in ("c", "lower", "upper")] == ["", "", ""]
    assert "beyond the curve" in beyond["note"] and "line 3" in output.err


def test_two_answers_are_never_resolved_silently():
    x = np.arange(-3.0, 4)
    fit = gdcli.fit({"x": x, "y": x**2}, "y = a+b*x^2")
    found = gdcli.predict(fit, {"y": [4]}, solve="x")
    assert np.isnan(found.columns["x"][0]) and "more than one answer: -2, 2" in found.notes[0]
    found = gdcli.predict(fit, {"y": [4]}, solve="x", bounds={"x": (None, 0)})
    assert found.columns["x"] == approx([-2])


@pytest.mark.parametrize("given", [{"model": "y = k*x", "by": "g"}, {"model": "y = k[g]*x"}])
def test_each_row_gets_its_own_curve(given):
    saved = json.loads(json.dumps(gdcli.fit(LINES, **given).to_dict()))
    new = {"g": ["b", "A"], "x": [10, 10]}
    assert gdcli.predict(saved, new).columns["prediction"] == approx([30, 20])
    found = gdcli.predict(saved, {"g": ["b", "a"], "y": [6, 6]}, solve="x")
    assert found.columns["x"] == approx([2, 3])
    with pytest.raises(gdcli.InputError, match="g has no level 'c'"):
        gdcli.predict(saved, {"g": ["c"], "x": [1]})


def test_format_1_is_read_backwards_too():
    """It holds y = 0.98·t + 3.06, with t in days."""
    stored = Path(__file__).parent / "data" / "fit_format_1.json"
    assert gdcli.predict(stored, {"y": [12.86]}, solve="t").columns["When"] == approx([10])


def test_format_2_opens():
    """It holds the lines 2·x and 3·x, whose residuals' squares each add up to 0.06."""
    stored = Path(__file__).parent / "data" / "fit_format_2.json"
    found = gdcli.predict(stored, {"g": ["b"], "x": [1]}, new_values=True).columns
    assert found["new_upper"] == approx([3 + 4.302653 * (0.03 * (1 + 1 / 14)) ** 0.5])


def test_an_unknown_must_be_an_input(line):
    with pytest.raises(gdcli.InputError, match="Its inputs: conc"):
        gdcli.predict(line, {"od": [1]}, solve="a")
