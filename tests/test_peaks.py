"""Sums of many terms with no start values. The data is made here, so the truth is known."""

import numpy as np
import pytest

import gdcli

X = np.linspace(0, 100, 600)
PEAKS = [(5, 9, 1.5), (2, 21, 2.5), (8, 27, 1), (1, 44, 3), (6, 60, 2), (4, 65, 2), (3, 88, 0.7)]
NOISE = np.random.default_rng(0).normal(0, 0.02, len(X))
GAUSSIAN, LORENTZIAN = "a{0}*exp(-((x-m{0})/s{0})**2)", "a{0}/(1+((x-m{0})/s{0})**2)"
TRUTH = {f"{n}{i}": v for i, peak in enumerate(PEAKS) for n, v in zip("ams", peak, strict=True)}


def fitted(shape, background, sign="+", **options):
    model = sign.join([background, *map(shape.format, range(len(PEAKS)))])
    y = eval(model, {"exp": np.exp, "x": X, "b": 2, "c": 0.03, **TRUTH}) + NOISE
    result = gdcli.fit({"x": X, "y": y}, f"y = {model}", interval="symmetric", **options)
    assert result.converged and result.rss <= NOISE @ NOISE
    return result


@pytest.mark.parametrize(
    ("shape", "background", "sign"),
    [
        (GAUSSIAN, "0", "+"),
        (GAUSSIAN, "b", "-"),
        (LORENTZIAN, "b+c*x", "+"),
        (GAUSSIAN, "b*exp(-c*x)", "+"),
        (GAUSSIAN.replace("s{0}", "s0"), "b", "+"),
    ],
)
def test_peaks_are_found_and_numbered_along_the_data(shape, background, sign):
    solution = fitted(shape, background, sign).solution
    expected = {name: value for name, value in TRUTH.items() if name in solution}
    assert {name: solution[name] for name in expected} == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"bounds": {f"m{i}": (m - 3, m + 4) for i, (_, m, _) in enumerate(PEAKS)}},
        {"bounds": dict.fromkeys(TRUTH, (0, None))},
        {"x0": {"m0": 88.5, "m3": 9.2}},
        {"fix": {"s2": 1, "m4": 60}},
    ],
    ids=["windows", "positive", "some given", "some fixed"],
)
def test_peaks_with_what_is_known_of_them(options):
    fitted(GAUSSIAN, "b", **options)
