"""Fits of waves with no start values, on made-up data whose true frequencies are known."""

import numpy as np
import pytest

import gdcli
from gdcli.solve.starts.fits.periodogram import Periodogram


def fitted(model, x, clean):
    noise = np.random.default_rng(1).normal(0, 0.03, len(x))
    fit = gdcli.fit({"x": x, "y": clean + noise}, f"y = {model}")
    assert fit.converged and fit.rss <= noise @ noise
    return fit.solution


@pytest.mark.parametrize("times_nyquist", [0.4, 3, 9])
def test_uneven_rows_show_a_wave_past_their_mean_nyquist_frequency(times_nyquist):
    x, w = np.random.default_rng(0).uniform(0, 25, 25), times_nyquist * np.pi
    assert fitted("a*sin(w*x+p)+c", x, np.sin(w * x + 1))["w"] == pytest.approx(w, rel=0.01)


def test_nightly_rows_show_a_period_of_less_than_a_day():
    rng = np.random.default_rng(0)
    x = rng.choice(100, 50, replace=False) + rng.uniform(-0.12, 0.12, 50)
    solution = fitted("a*sin(2*pi*x/P+p)", x, np.sin(2 * np.pi * x / 0.57))
    assert solution["P"] == pytest.approx(0.57, rel=0.001)


@pytest.mark.parametrize("seed", range(4))
def test_a_clock_that_jitters_gives_no_alias(seed):
    x = np.append(np.arange(30.0), 4.001) + np.random.default_rng(seed).normal(0, 0.001, 31)
    assert fitted("a*sin(w*x+p)", x, np.sin(2.1 * x))["w"] == pytest.approx(2.1, rel=0.01)


def test_a_weak_wave_is_found_beside_a_strong_one():
    x = np.random.default_rng(0).uniform(0, 100, 70)
    solution = fitted("a*sin(v*x+p)+b*sin(w*x+q)", x, 3 * np.sin(1.3 * x) + np.cos(8.2 * x))
    assert sorted([solution["v"], solution["w"]]) == pytest.approx([1.3, 8.2], rel=0.01)


@pytest.mark.parametrize("depth", [0.7, 2.405, 4.5])  # at 2.405 the carrier itself vanishes
def test_frequency_modulation(depth):
    x = np.linspace(0, 10, 200)
    solution = fitted("a*sin(w*x+b*sin(v*x))", x, np.sin(11 * x + depth * np.sin(1.7 * x)))
    assert [solution[name] for name in "wbv"] == pytest.approx([11, depth, 1.7], rel=0.03)


def test_the_periodogram_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    x = rng.choice(400, 30, replace=False).astype(float)
    y = rng.normal(size=30)
    y -= np.polyval(np.polyfit(x, y, 1), x)
    periodogram = Periodogram(x, y, cell=1.0, is_even=False)
    for w, share in zip(periodogram.frequencies[50::97], periodogram.shares[50::97], strict=True):
        waves = np.column_stack([np.sin(w * x), np.cos(w * x), np.ones(30)])
        assert share == pytest.approx(1 - np.linalg.lstsq(waves, y)[1][0] / (y @ y), abs=1e-5)
