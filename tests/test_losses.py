"""Counts, proportions, typed likelihoods and errors in x, against values from elsewhere."""

import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from samples import APHIDS, FAILURES, STACK_LOSS, TRIAL, YORK
from scipy import optimize, special, stats

import gdcli
from gdcli.problem.errors import InputError

LD50 = "affected/total = 1/(1+(LD50/dose)^b)"
GAMMA = "shape*log(rate)-lgamma(shape)+(shape-1)*log(hours)-rate*hours"
MIXTURE = "log(p*exp(-(x-m1)^2/(2*s1^2))/s1+(1-p)*exp(-(x-m2)^2/(2*s2^2))/s2)-log(2*pi)/2"


def values(fit):
    return [*fit.solution.values()]


def best(cost, start):
    options = {"xatol": 1e-10, "fatol": 1e-13, "maxiter": 20_000, "maxfev": 20_000}
    return optimize.minimize(cost, start, method="Nelder-Mead", options=options)


def yes_or_no(seed, rows=80):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return {"x": x, "y": 1.0 * (rng.random(rows) < special.expit(0.3 + x))}


def test_a_dose_response_with_its_control_is_rs_glm():
    fit = gdcli.fit(APHIDS, LD50, trials="total")
    assert (fit.loss, fit.status) == ("binomial", "converged")
    assert values(fit) == approx([4.82891794, 3.10354548])
    assert [*fit.stderr.values()] == approx([0.249581642, 0.387717835], rel=1e-5)
    assert (fit.deviance, fit.loglik, fit.aic) == approx((1.42405658, -10.3222267, 24.6444534))


def test_log_linear_regression_is_the_example_of_rs_glm():
    fit = gdcli.fit(TRIAL, loss="poisson")
    assert fit.solution == approx(
        {"intercept": math.log(21), "w_second": math.log(40 / 63), "w_third": math.log(47 / 63)}
    )
    assert fit.stderr["w_second"] == approx(0.2021708, rel=1e-6)
    assert (fit.deviance, fit.loglik) == approx((5.129141, -23.38066), rel=1e-6)


@pytest.mark.parametrize(
    ("model", "mean"),
    [
        ("sigmoid(a+b*x)", special.expit),
        ("1/(1+exp(-a-b*x))", special.expit),
        ("exp(a+b*x)/(1+exp(a+b*x))", special.expit),
        ("1-1/(exp(a+b*x)+1)", special.expit),
        ("normcdf(a+b*x)", special.ndtr),
        ("1-exp(-exp(a+b*x))", lambda z: -np.expm1(-np.exp(z))),
        ("0.1+0.9*sigmoid(a+b*x)", lambda z: 0.1 + 0.9 * special.expit(z)),
    ],
)
def test_zeros_and_ones_under_a_sigmoid_are_binomial(model, mean):
    data = yes_or_no(1)
    fit = gdcli.fit(data, f"y = {model}")
    found = best(
        lambda p: -stats.bernoulli.logpmf(data["y"], mean(p[0] + p[1] * data["x"])).sum(), [0, 1]
    )
    assert (fit.loss, fit.status) == ("binomial", "converged")
    assert (*values(fit), fit.loglik) == approx((*found.x, -found.fun), rel=1e-5)
    assert "--loss squared" in fit.notes[-1]


def test_other_fits_of_zeros_and_ones_stay_least_squares():
    data = yes_or_no(1)
    old = gdcli.fit(data, "y = sigmoid(a+b*x)", loss="squared")
    found, _ = optimize.curve_fit(lambda x, a, b: special.expit(a + b * x), *data.values())
    assert values(old) == approx(found, rel=1e-3)
    assert gdcli.fit(data, "y = a+b*x").loss == gdcli.fit(data).loss == old.loss == "squared"


@pytest.mark.parametrize("model", ["sigmoid(a+b*x)", "1/(1+exp(-(a+b*x)))"])
def test_a_probability_that_rounds_to_one_keeps_its_weight(model):
    data = {"x": [-1, 0, 1, 40], "y": [0.1, 0.5, 0.9, 0], "n": [1e5, 1e5, 1e5, 1]}
    fit = gdcli.fit(data, f"y = {model}", trials="n")
    rows = list(zip(*data.values(), strict=True))

    def score(a, b):
        misses = [(n * (y - 1 / (1 + mpmath.exp(-a - b * x))), x) for x, y, n in rows]
        return sum(miss for miss, _ in misses), sum(miss * x for miss, x in misses)

    a, b = map(float, mpmath.findroot(score, (0, 2)))
    assert a + 40 * b > 80
    assert values(fit) == approx([a, b], rel=1e-8)
    rest = sum(stats.binom.logpmf(n * y, n, special.expit(a + b * x)) for x, y, n in rows[:3])
    assert fit.loglik == approx(rest - (a + 40 * b), rel=1e-9)


def test_a_decay_in_counts_needs_no_start():
    t = np.linspace(0, 1e-8, 60)
    y = np.random.default_rng(0).poisson(50 * np.exp(-t / 2e-9) + 0.5)
    fit = gdcli.fit({"t": t, "y": y}, "y = N*exp(-t/tau)+c", loss="poisson")
    found = best(
        lambda p: -stats.poisson.logpmf(y, p[0] * np.exp(-t * 1e9 / p[1]) + p[2]).sum(),
        [50, 2, 0.5],
    )
    assert values(fit) == approx(found.x * [1, 1e-9, 1], rel=1e-5)
    assert fit.loglik == approx(-found.fun)


def test_overdispersion_is_pointed_out_and_can_be_allowed_for():
    data = {"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": [2, 30, 5, 23, 60, 4, 41, 15]}
    pearson = (169 + 225 + 100 + 64) / 15 + (900 + 676 + 121 + 225) / 30
    plain, quasi = (gdcli.fit(data, loss=name) for name in ("poisson", "quasipoisson"))
    assert "overdispersed" in plain.message and "overdispersed" not in quasi.message
    assert plain.dispersion == approx(pearson / 6)
    assert quasi.stderr["intercept"] == approx(math.sqrt(pearson / 6 / 60))
    assert quasi.loglik is None


@pytest.mark.parametrize("method", ["auto", "sgd", "lbfgs"])
@pytest.mark.parametrize(
    ("y", "model", "loss"),
    [
        ([0, 0, 0, 1, 1, 1], "sigmoid(a+b*x)", None),
        ([0, 0, 0, 1, 1, 1], "1/(1+(m/x)^b)", None),
        ([0, 0, 0, 1, 1, 1], "normcdf(a+b*x)", None),
        ([0, 0, 1, 0, 1, 1], "sigmoid(a+b*abs(x-3.5)*(x-3.5)*(abs(x-3.5)-0.5))", None),
        ([0, 0, 0, 0, 0, 0], "sigmoid(a+b*x)", None),
        ([0, 0, 0, 4, 2, 7], "exp(a+b*min(x-4, 0))", "poisson"),
    ],
)
def test_separated_data_has_no_answer(y, model, loss, method):
    fit = gdcli.fit(
        {"x": range(1, 7), "y": y}, f"y = {model}", loss=loss, method=method, keep_totals=True
    )
    assert (fit.exit_code, fit.advice) == (3, None)
    assert "separated" in fit.message


def test_a_bound_gives_separated_data_an_answer():
    data = {"x": [-3, -2, -1, 1, 2, 3], "y": [0, 0, 0, 1, 1, 1]}
    fit = gdcli.fit(data, "y = sigmoid(a+b*x)", bounds={"b": (0, 2)})
    assert fit.converged and values(fit) == approx([0, 2], abs=1e-9)


@pytest.mark.parametrize(
    ("cells", "options", "says"),
    [
        ("-2,5", "--model 'y = exp(a+b*x)' --loss poisson", "-2 is negative"),
        ("2.5,5", "--model 'y = exp(a+b*x)' --loss poisson", "2.5 is not whole"),
        ("6,5", "--model 'y/n = sigmoid(a+b*x)' --trials n", "1.2 is no proportion"),
        ("2.5,5", "--model 'y/n = sigmoid(a+b*x)' --trials n", "no whole number"),
        ("2,4.5", "--model 'y/n = sigmoid(a+b*x)' --trials n", "no number of trials"),
        ("2,5", "--model 'y/n = sigmoid(a+b*x)' --loss binomial", "--trials"),
        ("2,5", "--model 'y/n = a*x' --trials n --x0 a=0.2", "a mean of 1.8"),
        ("2,5", "--model 'y = a*(5-x)' --loss poisson", "must be above 0"),
    ],
)
def test_a_row_that_is_no_count_is_refused_with_its_line(refusal, cells, options, says):
    Path("a.csv").write_text(f"x,y,n\n1,0,5\n2,,5\n9,{cells}\n3,5,5\n4,5,5\n")
    message = " ".join(refusal(f"fit a.csv {options}").split())
    assert says in message and "line 4" in message


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"loss": "poisson", "trials": "sx"}, "--trials is for"),
        ({"loss": "poisson", "sigma": "sy"}, "drop --sigma"),
        ({"sigma_x": "sx"}, "needs --sigma"),
        ({"sigma": "sy", "sigma_x": "t = sx"}, "--sigma-x names"),
        ({"likelihood": "-(y-a)^2"}, "drop --model"),
        ({"level": 95}, "0.9 is for 90%"),
        ({"interval": "profil"}, "Do you mean profile"),
    ],
)
def test_options_that_clash_are_refused(options, says):
    with pytest.raises(InputError, match=says):
        gdcli.fit(YORK, "y = a+b*x", **options)


def test_rounded_proportions_are_taken_as_they_are():
    shares = np.round(np.divide(APHIDS["affected"], APHIDS["total"]), 2)
    fit = gdcli.fit(APHIDS | {"p": shares}, "p = 1/(1+(LD50/dose)^b)", trials="total")
    assert values(fit) == approx([4.829, 3.104], rel=0.01)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(-9, 9))
def test_logistic_regression_solves_its_score_equations_in_any_units(seed, decades):
    data = yes_or_no(seed)
    fit = gdcli.fit(data | {"x": (data["x"] + 2000) * 10.0**decades}, loss="binomial")
    slope = fit.solution["w_x"] * 10.0**decades
    misses = data["y"] - special.expit(fit.solution["intercept"] + slope * (data["x"] + 2000))
    assert fit.converged and [misses.sum(), misses @ data["x"]] == approx([0, 0], abs=1e-7)


@pytest.mark.parametrize(
    "options",
    [{"loss": "binomial"}, {"loss": "poisson"}, {"likelihood": "y*(a+b*x)-softplus(a+b*x)"}],
)
def test_sgd_ends_within_the_errors(options):
    data = yes_or_no(2, rows=3000)
    exact, rough = (gdcli.fit(data, method=name, **options) for name in ("auto", "sgd"))
    assert rough.status == "completed"
    for name, error in exact.stderr.items():
        assert rough.solution[name] == approx(exact.solution[name], abs=error / 2)
        assert rough.interval[name] == approx(exact.interval[name], abs=error / 20)


def test_a_band_is_symmetric_in_the_log_odds():
    fit = gdcli.fit(
        {"x": [0, 1], "y": [0.1, 0.5], "n": [10, 8]}, "y = sigmoid(a+b*x)", trials="n", level=0.9
    )
    columns = gdcli.predict(fit.to_dict(), {"x": [0]}).columns
    ends = special.expit(math.log(1 / 9) + stats.norm.ppf([0.5, 0.05, 0.95]) / math.sqrt(0.9))
    assert [column[0] for column in columns.values()] == approx(ends)


def test_a_gamma_distribution_is_that_of_rs_fitdistr():
    fit = gdcli.fit(FAILURES, likelihood=GAMMA)
    assert (*values(fit), fit.loglik) == approx((0.706493175, 0.00653655983, -67.6454246))
    assert [*fit.stderr.values()] == approx([0.245971733, 0.00319669157], rel=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_censored_lifetimes(unit):
    rng = np.random.default_rng(0)
    lives, ends = rng.weibull(1.7, 50), rng.uniform(0, 2, 50)
    sample = stats.CensoredData.right_censored(np.minimum(lives, ends), lives > ends)
    shape, _, scale = stats.weibull_min.fit(sample, floc=0)
    data = {"t": unit * np.minimum(lives, ends), "failed": 1.0 * (lives < ends)}
    fit = gdcli.fit(data, likelihood="failed*(log(k/lam)+(k-1)*log(t/lam))-(t/lam)^k")
    assert values(fit) == approx([shape, unit * scale], rel=1e-3)


@pytest.mark.parametrize("unit", [1e-5, 1, 1e4])
def test_a_mixture_is_that_of_expectation_maximization(unit):
    rng = np.random.default_rng(3)
    x = np.append(rng.normal(54, 6, 50), rng.normal(80, 5, 90))
    weights, means, widths = np.array([0.5, 0.5]), np.array([50.0, 85]), np.array([9.0, 9])
    for _ in range(300):
        parts = weights * stats.norm.pdf(x[:, None], means, widths)
        shares = parts / parts.sum(axis=1, keepdims=True)
        weights, means = shares.mean(axis=0), x @ shares / shares.sum(axis=0)
        widths = np.sqrt((shares * (x[:, None] - means) ** 2).sum(axis=0) / shares.sum(axis=0))
    fit = gdcli.fit({"x": unit * x}, likelihood=MIXTURE)
    assert fit.loglik == approx(np.log(parts.sum(axis=1) / unit).sum())
    assert sorted([fit.solution["s1"], fit.solution["s2"]]) == approx(sorted(unit * widths))


@pytest.mark.parametrize(
    ("x", "likelihood", "x0"),
    [
        ([1, 2, 2.5, 3, 4, 20], MIXTURE, {"p": 0.8, "m1": 2, "s1": 1, "m2": 20, "s2": 1}),
        ([1, 2, 2.5, 3, 4, 20], MIXTURE, None),
        ([3, 3, 3, 3], "-log(s)-(x-m)^2/(2*s^2)", None),
    ],
)
def test_a_collapsing_width_is_no_result(x, likelihood, x0):
    fit = gdcli.fit({"x": x}, likelihood=likelihood, x0=x0)
    assert fit.status == "diverged" and "no ceiling" in fit.message


def test_yorks_line():
    fit = gdcli.fit(YORK, "y = a+b*x", sigma="sy", sigma_x="sx")
    assert (*values(fit), fit.rss) == approx((5.47991022, -0.480533407, 11.8663532))
    assert [*fit.stderr.values()] == approx([0.294970735, 0.057985009])


def test_orthogonal_distances_are_those_with_each_input_as_a_parameter():
    rng, true = np.random.default_rng(0), np.linspace(0, 4, 15)
    x, w = true + rng.normal(0, 0.2, 15), rng.uniform(1, 2, 15)
    y = 5 * np.exp(-true) * w + rng.normal(0, 0.05, 15)

    def residuals(p):
        a, k, dx, dw = p[0], p[1], p[2:17], p[17:]
        return np.r_[(a * np.exp(-k * (x + dx)) * (w + dw) - y) / 0.05, dx / 0.2, dw / 0.1]

    found = optimize.least_squares(residuals, np.r_[5, 1, np.zeros(30)], ftol=1e-15, xtol=1e-15)
    data = {"x": x, "w": w, "y": y, "sx": [0.2] * 15, "sw": [0.1] * 15, "sy": [0.05] * 15}
    fit = gdcli.fit(data, "y = a*exp(-k*x)*w", sigma="sy", sigma_x=["x = sx", "w = sw"])
    assert (*values(fit), fit.rss) == approx((*found.x[:2], 2 * found.cost), rel=1e-6)
    errors = np.sqrt(np.linalg.inv(found.jac.T @ found.jac).diagonal()[:2])
    assert [*fit.stderr.values()] == approx(errors, rel=1e-4)


@pytest.mark.parametrize("spike", [50, 9.9e37])
def test_hubers_rss_is_of_the_rows_as_they_were_read(spike):
    x = np.arange(20.0)
    y = np.where(x == 5, spike, 3 * np.exp(-x / 2) + 1)
    fit = gdcli.fit({"x": x, "y": y}, "y = a*exp(-x/b)+c", loss="huber")
    rss = (spike - 1 - 3 * math.exp(-2.5)) ** 2
    assert (fit.rss, fit.r2) == approx((rss, 1 - rss / (20 * y.var())))


def test_hubers_fit_is_the_rlm_of_statsmodels():
    fit = gdcli.fit(STACK_LOSS, loss="huber")
    assert values(fit) == approx([-41.02649835, 0.82938433, 0.92606597, -0.12784672], rel=1e-4)
    errors = [9.79189854, 0.11100521, 0.30293016, 0.12864961]
    assert [*fit.stderr.values()] == approx(errors, rel=1e-4)


def test_scattered_proportions_are_the_glm_of_statsmodels():
    data = {"x": range(6), "k": [1, 9, 4, 17, 10, 19]}
    fit = gdcli.fit(data, "k/20 = sigmoid(a+b*x)", loss="quasibinomial", trials=20)
    assert (*values(fit), fit.deviance) == approx((-1.83106361, 0.73242544, 23.18372684))
    assert fit.dispersion == approx(5.684881426)


def test_a_steep_curve_far_away_is_not_as_near_as_its_tangent():
    data = {"x": [0, 1, 2, 3], "y": [1.1, 2.6, 7.5, 20]}
    fit = gdcli.fit(data, "y = exp(a+x)", sigma=0.1, sigma_x=0.1, bounds={"a": (300, 301)})
    assert fit.rss > 4 * (290 / 0.1) ** 2  # the curve is that far to the left of every row
