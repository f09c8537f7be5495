"""Profile intervals, against SciPy refitting the other parameters at each end."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from samples import APHIDS, BOD, FAILURES
from scipy import optimize, special, stats

import gdcli

RISE = "demand = A*(1-exp(-k*Time))"
CHI2 = stats.chi2.ppf(0.95, 1)


def crossing(excess, inside, outside):
    return optimize.brentq(excess, inside, outside)


def least(cost, low, high):
    return optimize.minimize_scalar(cost, bounds=(low, high), options={"xatol": 1e-10}).fun


def near(ends):
    return approx(ends, abs=0.01 * (ends[1] - ends[0]))


def rss_at_scale(shape, y):
    """With the best multiple of this shape."""
    return y @ y - (shape @ y) ** 2 / (shape @ shape)


def rise_of_k(level):
    t, y = map(np.array, BOD.values())
    limit = 25.9902673 * (1 + stats.f.ppf(level, 1, 4) / 4)
    return lambda k: rss_at_scale(1 - np.exp(-k * t), y) - limit


def test_the_oxygen_demand_is_that_of_rs_confint():
    fit = gdcli.fit(BOD, RISE)
    assert fit.intervals == "profile"
    assert fit.interval == {"A": near((14.0493642, 38.456198)), "k": near((0.1313977, 1.8081696))}


def test_the_symmetric_interval_is_an_option():
    fit = gdcli.fit(BOD, RISE, interval="symmetric", level=0.9)
    assert fit.intervals == "symmetric"
    assert fit.interval["A"] == approx(stats.t.interval(0.9, 4, 19.1425753, 2.49591733))


@pytest.mark.parametrize("level", [0.5, 0.68, 0.9])
def test_another_level(level):
    ends = [crossing(rise_of_k(level), 0.53, far) for far in (0.01, 9)]
    assert gdcli.fit(BOD, RISE, level=level).interval["k"] == near(ends)


def test_a_side_that_the_data_does_not_close_is_open(cli):
    assert rise_of_k(0.99)(1e3) < 0
    np.savetxt("a.csv", np.transpose([*BOD.values()]), header="Time demand", comments="")
    line = f"fit a.csv --model '{RISE}' --level 0.99"
    assert cli(f"{line} --json").json["interval"]["k"][1] is None
    assert "open" in cli(line).text


def test_an_interval_stops_at_a_bound_and_feels_those_of_the_others():
    fit = gdcli.fit(BOD, RISE, bounds={"A": (0, 25)})
    t, y = map(np.array, BOD.values())
    limit = 25.9902673 * (1 + stats.f.ppf(0.95, 1, 4) / 4)
    low = crossing(lambda k: ((25 * (1 - np.exp(-k * t)) - y) ** 2).sum() - limit, 0.3, 0.01)
    assert fit.interval["A"][1] == approx(25)
    assert fit.interval["k"] == near((low, 1.8081696))


@settings(max_examples=10)
@given(st.integers(0, 60), st.integers(-9, 9))
def test_a_half_saturation_in_any_units_is_not_followed_across_its_pole(seed, decades):
    x, unit = np.geomspace(0.2, 4, 7), 10.0**decades
    y = 10 * x / (2 + x) + np.random.default_rng(seed).normal(0, 0.8, 7)
    grid = np.geomspace(0.01, 1e5, 4000)
    rss = np.array([rss_at_scale(x / (k + x), y) for k in grid])
    inside = grid[rss < rss.min() * (1 + stats.f.ppf(0.95, 1, 5) / 5)]
    assume(rss.argmin() < len(grid) - 1 and inside[0] > grid[0])
    low, high = gdcli.fit({"x": x * unit, "y": y}, "y = v*x/(k+x)", keep_totals=True).interval["k"]
    assert low / unit == approx(inside[0], abs=0.01 * min(np.ptp(inside), 10))
    assert high is None if inside[-1] == grid[-1] else high / unit == approx(inside[-1], 0.02)


def test_a_rate_that_is_far_from_saturation_has_a_floor():
    x = np.geomspace(0.2, 4, 7)
    y = 10 * x / (2 + x) + np.random.default_rng(14).normal(0, 0.8, 7)
    limit = least(lambda k: rss_at_scale(x / (k + x), y), 1, 99) * (1 + stats.f.ppf(0.95, 1, 5) / 5)
    low = crossing(lambda k: rss_at_scale(x / (k + x), y) - limit, 6, 0.1)
    assert gdcli.fit({"x": x, "y": y}, "y = v*x/(k+x)").interval["k"] == (approx(low, 0.01), None)


def test_a_binomial_profile():
    dose, total, dead = (np.array(column[:-1]) for column in APHIDS.values())

    def cost(ld, b):
        return -2 * stats.binom.logpmf(dead, total, special.expit(b * np.log(dose / ld))).sum()

    def excess(b):
        return least(lambda ld: cost(ld, b), 3, 7) - cost(4.82891794, 3.10354548) - CHI2

    fit = gdcli.fit(APHIDS, "affected/total = 1/(1+(LD50/dose)^b)", trials="total")
    assert fit.interval["b"] == near([crossing(excess, 3.1, far) for far in (1, 6)])


def test_the_profile_of_a_typed_likelihood():
    hours = np.array(FAILURES["hours"])

    def excess(shape):
        return (
            -2 * (stats.gamma.logpdf(hours, shape, 0, hours.mean() / shape).sum() + 67.6454246)
            - CHI2
        )

    fit = gdcli.fit(FAILURES, likelihood="a*log(r)-lgamma(a)+(a-1)*log(hours)-r*hours")
    assert fit.interval["a"] == near([crossing(excess, 0.7, far) for far in (0.1, 3)])


@pytest.mark.parametrize("scatter", [0.1, 30])
def test_many_rows_are_profiled_where_that_matters(scatter):
    x = np.linspace(0, 3, 20_000)
    y = 5 * np.exp(-x) + np.random.default_rng(0).normal(0, scatter, len(x))
    fit = gdcli.fit({"x": x, "y": y}, "y = a*exp(-k*x)")
    limit = least(lambda k: rss_at_scale(np.exp(-k * x), y), 0, 5) * (1 + CHI2 / len(x))
    ends = [
        crossing(lambda k: rss_at_scale(np.exp(-k * x), y) - limit, fit.solution["k"], far)
        for far in (0, 9)
    ]
    assert fit.interval["k"] == near(ends)


def test_a_better_fit_that_profiling_meets_is_taken():
    y = np.random.default_rng(0).normal(0, 1, 10)
    y -= y.mean()
    model = "y = (0.3+0.1*a+(a^2-1)^2/5)*x"
    fit = gdcli.fit({"x": np.ones(10), "y": y}, model, x0={"a": 1}, keep_totals=True)
    lowest = min(np.roots([0.8, 0, -0.8, 0.1]))
    assert fit.converged and fit.solution["a"] == approx(lowest)


def test_hubers_interval_counts_no_outlier_as_a_degree_of_freedom():
    y = np.array([9.6, 9.8, 9.9, 10.0, 10.1, 10.2, 10.4, 30, -10])
    fit = gdcli.fit({"x": np.ones(9), "y": y}, "y = m*x", loss="huber", keep_totals=True)
    low, high = fit.interval["m"]
    assert (low + high) / 2 == approx(10, abs=1e-3)
    assert (high - low) / 2 > stats.t.ppf(0.975, 6) * fit.stderr["m"]


def test_a_profile_follows_the_edge_of_the_domain():
    x, y = np.arange(7.0), np.array([12, 9.1, 6.4, 4.0, 1.9, 0.4, 0.02])
    limit = 0.04639108243 * (1 + stats.f.ppf(0.95, 1, 4) / 4)

    def excess(q):
        return least(lambda p: ((12 * (1 - (x / 6) ** p) ** q - y) ** 2).sum(), 0.5, 2) - limit

    fit = gdcli.fit({"x": x, "y": y}, "y = 12*(1-(x/L)^p)^q")
    assert fit.interval["q"][0] == approx(crossing(excess, 1.8, 1), abs=0.005)
    assert fit.interval["L"][0] == approx(6)
