"""Fits to data: the values, their errors, and the search for a start."""

import runpy
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest
from scipy.optimize import curve_fit

import gdcli
from gdcli.inference.student import t_reach
from gdcli.objectives import blocks

LINE = {"x": [0, 1, 2, 3], "y": [1.1, 2.9, 4.9, 7.1], "s": [0.5] * 4}
DECAY = "y = a*exp(-x/tau)+c"
LAB = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "lab_models.py"))


def decay(rows=60, noise=0.02):
    x = np.linspace(0, 10, rows)
    return {"x": x, "y": 5 * np.exp(-x / 2) + 1 + np.random.default_rng(0).normal(0, noise, rows)}


def best_decay(x, y):
    """By Gauss and Newton's method, on a Jacobian written out by hand."""
    a, tau, c = point = np.array([5.0, 2, 1])
    for _ in range(30):
        fall = np.exp(-x / tau)
        jacobian = np.column_stack([fall, a * fall * x / tau**2, x**0])
        a, tau, c = point = point + np.linalg.lstsq(jacobian, y - a * fall - c)[0]
    return {"a": a, "tau": tau, "c": c}


def test_line_by_hand():
    fit = gdcli.fit(LINE, "y = a*x+b")
    assert fit.method == "direct"
    assert fit.solution == pytest.approx({"a": 2, "b": 1})
    assert fit.stderr == pytest.approx({"a": (0.02 / 5) ** 0.5, "b": (0.02 * 0.7) ** 0.5})
    assert fit.interval["a"][1] == pytest.approx(2 + 4.302653 * fit.stderr["a"])
    assert (fit.rss, fit.r2) == pytest.approx((0.04, 1 - 0.04 / 20.04))


@pytest.mark.parametrize(
    ("freedom", "t"),
    [(1, 12.7062), (5, 2.57058), (30, 2.04227), (1000, 1.96234), (np.inf, 1.95996)],
)
def test_students_t(freedom, t):
    assert t_reach(0.95, freedom) == pytest.approx(t, rel=1e-5)


def test_sigma_gives_absolute_errors():
    fit = gdcli.fit(LINE, "y = a*x+b", sigma="s")
    assert (fit.errors, fit.stderr["a"]) == ("absolute", pytest.approx((0.25 / 5) ** 0.5))


def test_fix_and_bounds():
    assert gdcli.fit(LINE, "y = a*x+b", fix={"b": 0}).solution == pytest.approx({"a": 34 / 14})
    held = gdcli.fit(LINE, "y = a*x+b", bounds={"b": (None, 0)})
    assert held.solution == pytest.approx({"a": 34 / 14, "b": 0})
    assert (held.status, held.stderr["b"]) == ("converged", None)


def test_undetermined_parameters_are_named():
    fit = gdcli.fit(LINE, "y = a*b*x+c")
    assert fit.stderr == {"a": None, "b": None, "c": pytest.approx((0.02 * 0.7) ** 0.5)}
    assert "Not determined by the data: a, b." in fit.message


@pytest.mark.parametrize("model", ["y = a*b*x", "y = a*(b*x+c)", "y = a*(b*x+1)"])
def test_overall_factor(model):
    fit = gdcli.fit(LINE, model)
    assert (fit.status, fit.rss) == ("converged", pytest.approx(0.04 + (model[-1] == "x") * 10 / 7))


def test_batch_descent_is_on_half_the_mean_squared_error():
    fit = gdcli.fit(LINE, "y = a*x+b", lr=0.1)
    assert fit.trace[0]["solution"] == pytest.approx({"a": 0.1 * 34 / 4, "b": 0.1 * 16 / 4})
    assert fit.solution == pytest.approx({"a": 2, "b": 1})
    failed = gdcli.fit(LINE, "y = a*x+b", lr=1)
    assert (failed.status, failed.stderr["a"]) == ("diverged", None)


@pytest.mark.parametrize("method", ["lm", "lbfgs", "cg", "newton", "gd", "momentum", "adam"])
def test_every_method_reaches_the_same_fit(method):
    fit = gdcli.fit(decay(), DECAY, method=method, x0={"a": 4, "tau": 3, "c": 0.5})
    assert fit.converged
    assert fit.solution == pytest.approx(best_decay(**decay()), rel=1e-6)


def test_hubers_estimate_and_errors():
    """Against reweighted least squares and the covariance of Huber (1981, 7.6), worked out here."""
    x = np.arange(20.0)
    y = 1 + 2 * x + np.random.default_rng(1).standard_t(2, len(x))
    design, line = np.column_stack([x, x**0]), np.zeros(2)
    for _ in range(500):
        residuals = y - design @ line
        threshold = 1.345 * np.median(abs(residuals)) / NormalDist().inv_cdf(0.75)
        roots = np.sqrt(np.minimum(1, threshold / abs(residuals)))
        line = np.linalg.lstsq(design * roots[:, None], y * roots)[0]
    psi, slopes = residuals.clip(-threshold, threshold), abs(residuals) <= threshold
    correction = 1 + 2 / 20 * slopes.var() / slopes.mean() ** 2
    variance = correction**2 * (psi @ psi / 18) / slopes.mean() ** 2
    errors = np.sqrt(variance * np.diagonal(np.linalg.inv(design.T @ design)))
    fit = gdcli.fit({"x": x, "y": y}, "y = a*x+b", loss="huber")
    assert list(fit.solution.values()) == pytest.approx(line, rel=1e-4)
    assert list(fit.stderr.values()) == pytest.approx(errors, rel=1e-4)


@pytest.mark.parametrize("outlier", [40, 9.9e37])
def test_huber_ignores_outliers(outlier):
    data = decay()
    data["y"][[5, 30, 31]] += outlier
    fit = gdcli.fit(data, DECAY, loss="huber")
    assert fit.converged
    assert fit.solution == pytest.approx({"a": 5, "tau": 2, "c": 1}, rel=0.02)


@pytest.mark.parametrize("name", LAB["MODELS"])
def test_no_start_values_in_laboratory_units(name):
    assert LAB["passes"](name, 1234)


def test_masked_values_are_missing():
    data = {"x": [1, 2, 3, 4], "y": np.ma.masked_less([2.0, -9999, 6, 8], 0)}
    assert gdcli.fit(data, "y = a*x").solution == pytest.approx({"a": 2})


@pytest.mark.parametrize("model", ["y = a*(1-exp(-x/k))", "y = a*(1-exp(-k*x))", "y = a*x/(k+x)"])
def test_no_error_bars_for_a_saturation_that_the_data_does_not_show(model):
    data = {"x": [1, 2, 3, 4, 5], "y": [1.0, 1.95, 3.1, 4.0, 5.25]}
    assert gdcli.fit(data, model, bounds={"k": (0, None)}).stderr["a"] is None


def test_spare_term_on_exact_data():
    fit = gdcli.fit(decay(noise=0), "y = a*exp(-k*x)+b*exp(-m*x)+c")
    assert (fit.status, fit.rss) == ("converged", pytest.approx(0, abs=1e-20))


def test_hopeless_start_is_replaced():
    fit = gdcli.fit(decay(), DECAY, x0={"a": 1, "tau": 1e-9, "c": 1})
    assert fit.solution["tau"] == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_natural_form(seed):
    x = np.arange(80.0)
    wave = gdcli.fit({"x": x, "y": 2 * np.sin(0.7 * x - 1)}, "y = a*sin(w*x+p)", seed=seed)
    assert wave.solution == pytest.approx({"a": 2, "w": 0.7, "p": -1})
    peak = gdcli.fit(
        {"x": x, "y": np.exp(-((x - 30) ** 2) / 50)}, "y=exp(-(x-m)^2/(2s^2))", seed=seed
    )
    assert peak.solution == pytest.approx({"m": 30, "s": 5})


def test_power_law_through_zero():
    fit = gdcli.fit({"x": [0, 1, 4, 9], "y": [0, 2, 16, 54]}, "y = a*x^b")
    assert fit.solution == pytest.approx({"a": 2, "b": 1.5})


def test_badly_conditioned_polynomial():
    x = np.arange(21.0)
    model = "y = " + "+".join(f"b{power}*x^{power}" for power in range(6))
    fit = gdcli.fit({"x": x, "y": sum(x**power for power in range(6))}, model)
    assert list(fit.solution.values()) == pytest.approx([1] * 6, rel=1e-9)


def test_names():
    data = {"Time (s)": [1, 2, 3], "A": [2, 4, 8], "k": [1, 1, 1]}
    fit = gdcli.fit(data, "log2(A) = a*{Time (s)} + K", x0={"K": 1})
    assert fit.solution == pytest.approx({"a": 1, "K": 0}, abs=1e-14)
    assert gdcli.fit({"X": [1, 2], "Y": [2, 4]}, "y = a*x").columns == {"y": "Y", "x": "X"}
    with pytest.raises(gdcli.InputError, match="tmie meant to be time"):
        gdcli.fit({"time": [1, 2, 3], "y": [1, 2, 3]}, "y = a*tmie+b")


def test_linear_layer_by_default():
    u, v = np.array([[1, 2, 3, 5], [1, 0, 1, 7]])
    data = {"u": u, "name": list("abcd"), "v": v, "p": 1 + 2 * u - v, "q": 3 * v}
    fit = gdcli.fit(data, y=["p", "q"])
    assert list(fit.solution.values()) == pytest.approx([1, 2, -1, 0, 0, 3], abs=1e-13)
    assert list(fit.solution)[:2] == ["p.intercept", "p.w_u"]


def test_large_fit_does_not_depend_on_threads(monkeypatch):
    threaded = gdcli.fit(decay(200_000), DECAY)
    assert threaded.solution == pytest.approx({"a": 5, "tau": 2, "c": 1}, rel=1e-3)
    monkeypatch.setattr(blocks, "_pool", lambda _: type("Serial", (), {"map": map}))
    assert gdcli.fit(decay(200_000), DECAY).to_dict() == threaded.to_dict()


def test_peak_that_a_sample_of_the_rows_would_miss():
    x = np.arange(300_000.0)
    y = 9 * np.exp(-(((x - 123_456) / 3) ** 2)) + np.random.default_rng(0).normal(1, 0.1, len(x))
    model = "y = a*exp(-((x-m)/s)^2)+c"
    for start in ({"a": 8, "m": 123_455, "s": 4, "c": 0}, None):
        fit = gdcli.fit({"x": x, "y": y}, model, x0=start)
        assert fit.solution["m"] == pytest.approx(123_456, abs=0.2)


@pytest.mark.parametrize(
    ("data", "model", "cause"),
    [
        ({"x": [1, 2], "y": [3, 5]}, "y = a*x^2+b*x+c", "3 parameters"),
        ({"x": [1, 2], "y": [3, -5]}, "log(y) = a*x", "row 2"),
        ({"x": [1, 2], "y": [3, 5]}, "a*x", "which column"),
        ({"x": [1, 2], "y": [3, 5]}, "y = 2*x", "no parameter"),
        ({"x": [1, 2], "y": [3]}, "y = a*x", "equal length"),
    ],
)
def test_refusal(data, model, cause):
    with pytest.raises(gdcli.InputError, match=cause):
        gdcli.fit(data, model)


def test_a_redundant_parameter_on_many_rows_is_named():
    x = np.linspace(0, 5, 70_000)
    y = 6 * np.exp(-x / 2) + np.random.default_rng(0).normal(0, 0.1, len(x))
    (size, rate), covariance = curve_fit(lambda x, a, k: a * np.exp(-k * x), x, y, [6, 0.5])
    fit = gdcli.fit({"x": x, "y": y}, "y = a*b*exp(-k*x)", x0={"a": 2, "b": 2, "k": 1})
    a, b, k = fit.solution.values()
    assert fit.converged and "Not determined by the data: a, b." in fit.message
    assert (a * b, k) == pytest.approx((size, rate))
    assert fit.stderr["k"] == pytest.approx(covariance[1, 1] ** 0.5, rel=1e-4)
