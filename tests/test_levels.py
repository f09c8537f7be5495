"""A parameter for each level, comparisons of models, and the choice among equal fits."""

import numpy as np
import pytest
from by_hand import enzyme, gauss_newton, write_csv
from pytest import approx
from scipy import stats
from scipy.optimize import lsq_linear

import gdcli
from gdcli.inference.tails import chi_square_tail, f_tail

DATA = enzyme()
CONC, RATE, IS_TREATED = DATA["conc"], DATA["rate"], DATA["state"] == "treated"
POOLED, SHARED = "rate = Vm*conc/(K+conc)", "rate = Vm[state]*conc/(K+conc)"
APART = "rate = Vm[state]*conc/(K[state]+conc)"


def shared(treated, untreated, k):
    return np.where(IS_TREATED, treated, untreated) * CONC / (k + CONC)


def test_shared_parameters():
    fit = gdcli.fit(DATA, SHARED, derived=["gap = Vm[treated]-Vm['Untreated']", "e = Vm/K"])
    known, contrast = gauss_newton(shared, RATE, [200, 160, 0.06]), np.array([1, -1, 0])
    assert [*fit.solution] == ["Vm[treated]", "Vm[untreated]", "K"]
    assert [*fit.solution.values(), *fit.stderr.values()] == approx([*known.x, *known.errors])
    assert fit.derived["gap"]["stderr"] == approx((contrast @ known.covariance @ contrast) ** 0.5)
    assert fit.derived["e[untreated]"]["value"] == approx(known.x[1] / known.x[2])


@pytest.mark.parametrize(
    "limit",
    [
        {"fix": {"Vm[treated]": 190}},
        {"bounds": {"Vm[treated]": (0, 190)}},
        {"bounds": {"Vm": (0, 190)}},
        {"subject_to": "Vm[treated] <= 190"},
        {"subject_to": "Vm[state] <= 190"},
    ],
)
def test_a_level_under_limits(limit):
    fit = gdcli.fit(DATA, SHARED, **limit)
    known = gauss_newton(lambda top, k: shared(190, top, k), RATE, [160, 0.06])
    assert [fit.solution["Vm[untreated]"], fit.solution["K"]] == approx(known.x)


def test_a_constraint_between_levels():
    fit = gdcli.fit(DATA, SHARED, subject_to=(typed := "Vm[treated] = 1.1*Vm[untreated]"))
    known = gauss_newton(lambda top, k: shared(1.1 * top, top, k), RATE, [160, 0.06])
    assert [fit.stderr["Vm[untreated]"], fit.stderr["K"]] == approx(known.errors)
    assert fit.constraints[0]["constraint"] == typed


def test_categories_are_contrasts_with_the_first_in_the_file(cli):
    y = np.array([5.0, 7, 2, 3, 9, 13, 4, 8, 1, 5, 8, 10])
    write_csv("d.csv", {"wool": list("BBBBBBAAAAAA"), "load": list("MMLLHH" * 2), "y": y})
    line = "fit d.csv --model 'y = c+w[wool]+t[load]'"
    fit, loads = cli(f"{line} --json").json, y.reshape(2, 3, 2).mean(axis=(0, 2))
    assert fit["fixed"] == {"w[B]": 0, "t[M]": 0}
    contrasts = [y[6:].mean() - y[:6].mean(), *(loads[1:] - loads[0])]
    assert [fit["solution"][name] for name in ("w[A]", "t[L]", "t[H]")] == approx(contrasts)
    assert "reference levels" in cli(line).text


def test_levels_of_counts_and_of_a_likelihood():
    data = {"g": list("aaabbb"), "n": [2, 3, 7, 9, 12, 15]}
    fit = gdcli.fit(data, "n = exp(c+d[g])", loss="poisson")
    assert fit.solution == approx({"c": np.log(4), "d[b]": np.log(3)})
    assert fit.stderr["d[b]"] == approx((1 / 12 + 1 / 36) ** 0.5)
    fit = gdcli.fit(data, likelihood="-log(mean[g])-n/mean[g]")
    assert fit.solution == approx({"mean[a]": 4, "mean[b]": 12})


def test_many_levels_are_profiled_each_on_its_rows():
    """For a given K the model is linear, so the profile of a level's Vm is a scan over K."""
    data = enzyme([f"s{n}" for n in range(60)])
    fit = gdcli.fit(data, SHARED, derived="half = Vm/2")
    conc, rates = data["conc"][:12], data["rate"].reshape(60, 12)
    shapes = conc / (np.linspace(0.055, 0.065, 2001)[:, None] + conc)
    least = (rates**2).sum(1) - (shapes @ rates.T) ** 2 / (shapes**2).sum(1, keepdims=True)
    best = least.sum(1).min()
    assert fit.rss == approx(best, rel=1e-6)
    for level in (0, 37):
        ends = fit.interval[f"Vm[s{level}]"]
        for end in ends:
            own = ((rates[level] - end * shapes) ** 2).sum(1)
            rise = (least.sum(1) - least[:, level] + own).min() - best
            assert rise / (best / 659) == approx(1.9636**2, rel=0.01)
        assert fit.derived[f"half[s{level}]"]["interval"] == approx(np.divide(ends, 2), rel=1e-4)


def test_comparison():
    result = gdcli.fit(DATA, [POOLED, SHARED, APART, "rate = a+b*log(conc)"])
    pooled = gauss_newton(lambda top, k: shared(top, top, k), RATE, [200, 0.06]).rss
    rss = gauss_newton(shared, RATE, [200, 160, 0.06]).rss
    aic = 24 * (np.log(2 * np.pi * rss / 24) + 1) + 2 * 4
    first, second, third, other = result.models
    assert (second.aic, second.aicc) == approx((aic, aic + 2 * 4 * 5 / 19))
    assert second.bic == approx(aic + 4 * (np.log(24) - 2))
    assert second.f_test["f"] == approx((pooled - rss) / (rss / 21))
    assert (first.f_test, third.f_test["df"], other.f_test) == (None, [1, 20], None)
    assert (result.model, result.solution) == (SHARED, second.solution)


def test_a_constant_is_the_null_model():
    """With two more parameters, the tail of F has a closed form."""
    x, y = np.arange(7.0), np.array([2.1, 1.9, 2.05, 1.95, 2, 2.02, 1.98])
    result = gdcli.fit({"x": x, "y": y}, ["y = c", "y = a+b*x+c*x^2"])
    rss = np.polyfit(x, y, 2, full=True)[1][0]
    assert result.models[1].f_test["p"] == approx((rss / (7 * y.var())) ** 2)
    assert gdcli.predict(result, {"x": [9, 10]}).columns["prediction"] == approx([2, 2])


def test_counts_are_compared_by_their_likelihood_ratio():
    data = {"g": list("aabb"), "t": [1] * 4, "n": [4, 6, 13, 17]}
    result = gdcli.fit(data, ["n = r*t", "n = r[g]*t"], loss="poisson")
    assert result.models[1].lr_test["chi2"] == approx(2 * (10 * np.log(0.5) + 30 * np.log(1.5)))


def test_compared_models_share_their_rows():
    data = {"x": [1, 2, 3, 4, 5, 6], "z": [1, 0, None, 2, 0, 3], "y": [2, 4, 9, 8, 11, 12]}
    assert [fit.rows_used for fit in gdcli.fit(data, ["y = a*x", "y = a*x+b*z"]).models] == [5, 5]


def test_tails_against_scipy():
    found = [f_tail(4.2, 1, 20), f_tail(0.3, 7, 3), f_tail(90, 5, 400)]
    assert found == approx([0.0537699063, 0.914125498, 2.81026945e-63], rel=1e-7, abs=0)
    found = [chi_square_tail(3.1, 1), chi_square_tail(12, 7), chi_square_tail(1100, 1000)]
    assert found == approx([0.0782922941, 0.100558869, 0.0146144081], rel=1e-7)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"model": "rate = Vm[stat]*conc"}, "No column is named 'stat'"),
        ({"model": SHARED, "derived": "g = Vm[treted]"}, "state has no level 'treted'"),
        ({"model": SHARED, "fix": {"Vm[other]": 1}}, "state has no level 'other'"),
        ({"model": SHARED, "subject_to": "Vm[other] >= 1"}, "state has no level 'other'"),
        ({"model": [POOLED, "log(rate) = a+b*conc"]}, "left sides differ"),
        ({"model": [POOLED, "rate = a*conc"], "subject_to": "a <= K"}, "No one fit has all"),
    ],
)
def test_refusal(given, cause):
    with pytest.raises(gdcli.InputError, match=cause):
        gdcli.fit(DATA, **given)


T = np.geomspace(0.05, 20, 16)
FALLING = 0.5 + 7.5 / (1 + (T / 2) ** 2)
TWO_PHASES = 3 * np.exp(-2 * T) + np.exp(-T / 4)
HILL = "y = Bottom+(Top-Bottom)/(1+(m/t)^h)"


@pytest.mark.parametrize(
    ("model", "y", "given", "expected", "other"),
    [
        (HILL, FALLING, {}, {"Bottom": 0.5, "h": -2}, {"Bottom": 8, "h": 2}),
        (HILL, FALLING, {"x0": {"h": 1}}, {"Bottom": 8, "h": 2}, {"h": -2}),
        (HILL, FALLING, {"bounds": {"h": (0, None)}}, {"Bottom": 8, "h": 2}, {}),
        ("y = a*exp(-t/tau2)+b*exp(-t/tau1)", TWO_PHASES, {}, {"tau1": 0.5, "b": 3}, {"tau1": 4}),
        ("y = a*exp(-p*t)+b*exp(-q*t)", TWO_PHASES, {}, {"p": 2, "a": 3}, {"p": 0.25}),
        ("y = a*exp(-t/p)+b*exp(-t/q)", TWO_PHASES, {}, {"p": 4, "a": 1}, {"p": 0.5}),
    ],
)
def test_equal_fits_whatever_the_seed(model, y, given, expected, other):
    for seed in range(3):
        fit = gdcli.fit({"t": T, "y": y}, model, seed=seed, **given)
        assert {name: fit.solution[name] for name in expected} == approx(expected)
        assert {name: fit.equivalent[name] for name in other} == approx(other)
        assert ("equivalent answer" in fit.message) == bool(other)


@pytest.mark.parametrize("least_offset", [None, 0.05, -1])
def test_crossed_levels_have_the_ends_of_their_profiles(least_offset):
    rng = np.random.default_rng(0)
    site, rater, x = np.indices((44, 42, 2)).reshape(3, -1)
    x = x * 2 + rng.random(len(x))
    y = rng.uniform(2, 5, 44)[site] * np.exp(-rng.uniform(0.3, 1, 42)[rater] * x)
    y += rng.normal(0, 0.2, len(x))
    data = {"site": [f"s{i}" for i in site], "rater": [f"r{i}" for i in rater], "x": x, "y": y}
    limit = {"subject_to": f"c >= {least_offset}"} if least_offset else {}
    fit = gdcli.fit(data, "y = a[site]*exp(-k[rater]*x)+c", **limit)
    names = [*(f"a[s{i}]" for i in range(44)), *(f"k[r{i}]" for i in range(42)), "c"]
    best = np.array([fit.solution[name] for name in names])
    free = np.arange(86 if least_offset == 0.05 else 87)
    freedom = len(x) - len(free)
    for place in (3, 50):
        others = free[free != place]
        for end in fit.interval[names[place]]:
            p = best.copy()
            p[place] = end
            for _ in range(5):
                shape = np.exp(-p[44 + rater] * x)
                residuals = y - p[site] * shape - p[86]
                slopes = np.eye(87)[site].T * shape - np.eye(87)[44 + rater].T * p[site] * x * shape
                slopes[86] = 1
                p[others] += np.linalg.solve(
                    slopes[others] @ slopes[others].T, slopes[others] @ residuals
                )
            depth = ((residuals @ residuals / fit.rss - 1) * freedom) ** 0.5
            assert depth == approx(stats.t.ppf(0.975, freedom), rel=1e-3)


def test_ends_of_many_levels_among_limits_that_come_and_go():
    rng = np.random.default_rng(1)
    site, rater = np.indices((30, 25)).reshape(2, -1)
    y = rng.normal(size=30)[site] + rng.normal(0.1, 0.3, 25)[rater] + rng.normal(size=750)
    data = {"site": [f"s{i}" for i in site], "rater": [f"r{i}" for i in rater], "y": y}
    fit = gdcli.fit(data, "y = a[site]+b[rater]", subject_to="b[rater] >= 0", fix={"a[s0]": -0.5})
    names = [*(f"a[s{i}]" for i in range(1, 30)), *(f"b[r{i}]" for i in range(25))]
    design = np.hstack([np.eye(30)[site, 1:], np.eye(25)[rater]])
    target, least = y + 0.5 * (site == 0), np.repeat([-np.inf, 0], [29, 25])
    freedom, on_limit = fit.degrees_of_freedom, 0
    for place in (0, *range(29, 54, 3)):
        others = np.arange(54) != place
        for end in fit.interval[names[place]]:
            rest, limits = target - end * design[:, place], (least[others], np.inf)
            rss = 2 * lsq_linear(design[:, others], rest, limits, "bvls").cost
            share = (rss / fit.rss - 1) * freedom / stats.t.ppf(0.975, freedom) ** 2
            assert share < 1 if end == 0 else share == approx(1, rel=2e-3)
            on_limit += end == 0
    assert 0 < on_limit < 9


def test_a_model_with_a_term_too_many_is_given_up_soon():
    """These data are fitted best in the limit of equal rates, by (p + q·t)·exp(-k·t)."""
    rng = np.random.default_rng(7)
    t = np.linspace(0, 10, 200)
    y = (5 + t) * np.exp(-t / 2) + rng.normal(0, 0.02, 200) - 0.02 * t**2 * np.exp(-t / 2)
    start = {"a": 9, "k": 0.4, "b": -4, "m": 0.7}
    fit = gdcli.fit({"t": t, "y": y}, "y = a*exp(-k*t)+b*exp(-m*t)", x0=start)
    assert fit.status == "stalled" and fit.cycle < 1_500
