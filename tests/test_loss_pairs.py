"""Each loss with the other options of a fit, against SciPy minimizing the same cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

import gdcli

RNG, ROWS = np.random.default_rng(0), 60
X, IS_Q = RNG.uniform(0, 3, ROWS), np.arange(ROWS) % 2 == 1
TRUE = X - 1 + IS_Q / 2
DATA = {
    "g": np.where(IS_Q, "q", "p").tolist(),
    "x": X,
    "yes": RNG.binomial(1, special.expit(TRUE)),
    "some": RNG.binomial(9, special.expit(TRUE)),
    "count": RNG.poisson(np.exp(TRUE)),
    "life": RNG.exponential(np.exp(TRUE)),
    "y": RNG.normal(TRUE, 0.5),
}


class Kind(NamedTuple):
    formula: str  # of a linear predictor
    options: dict
    logs: Callable  # each row's log-likelihood, from that predictor and its slope

    def fit(self, *predictors, **options):
        texts = [self.formula.replace("#", f"({each})") for each in predictors or ["a+b*x"]]
        typed = {"model" if "=" in self.formula else "likelihood": texts}
        return gdcli.fit(DATA, **typed, **self.options, **options)

    def best(self, parameters, start, rows=slice(None)):
        """`parameters` gives the intercept and the slope."""

        def cost(p):
            a, b = parameters(*p)
            return -self.logs(a + b * X, b)[rows].sum()

        return optimize.minimize(cost, start, tol=1e-9)


KINDS = {
    "binary": Kind(
        "yes = sigmoid#", {}, lambda z, _: stats.bernoulli.logpmf(DATA["yes"], special.expit(z))
    ),
    "binomial": Kind(
        "some/9 = sigmoid#",
        {"trials": 9},
        lambda z, _: stats.binom.logpmf(DATA["some"], 9, special.expit(z)),
    ),
    "poisson": Kind(
        "count = exp#",
        {"loss": "poisson"},
        lambda z, _: stats.poisson.logpmf(DATA["count"], np.exp(z)),
    ),
    "typed": Kind("-#-life/exp#", {}, lambda z, _: -z - DATA["life"] / np.exp(z)),
    "orthogonal": Kind(
        "y = #",
        {"sigma": 0.5, "sigma_x": 0.2},
        lambda z, b: -((DATA["y"] - z) ** 2) / (0.25 + 0.04 * b**2) / 2,
    ),
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def line(a, b):
    return a, b


def two_lines(a, d, b):
    return a + d * IS_Q, b


def close(found):
    return approx(found, abs=1e-4)


@each_kind
def test_groups_and_filters(kind):
    expected = dict(zip("ab", kind.best(line, [0, 1], IS_Q).x, strict=True))
    assert kind.fit(by="g").groups["q"].solution == close(expected)
    assert kind.fit(where="g == q").solution == close(expected)


@each_kind
def test_levels(kind):
    a, d, b = kind.best(two_lines, [0, 0, 1]).x
    assert kind.fit("a[g]+b*x").solution == close({"a[p]": a, "a[q]": a + d, "b": b})
    assert kind.fit("a+d[g]+b*x").solution == close({"a": a, "d[q]": d, "b": b})


@each_kind
def test_a_derived_value_is_profiled(kind):
    ends = kind.fit(derived="h = exp(a+b)").derived["h"]["interval"]
    floor = kind.best(line, [0, 1]).fun
    rises = [kind.best(lambda b, h=h: (np.log(h) - b, b), [1]).fun - floor for h in ends]
    assert rises == approx([stats.chi2.ppf(0.95, 1) / 2] * 2, rel=0.02)


@each_kind
def test_a_constraint(kind):
    (b,) = kind.best(lambda b: (1 - b, b), [1]).x
    assert kind.fit(subject_to="a+b >= 1").solution == close({"a": 1 - b, "b": b})


@each_kind
def test_nested_models_are_compared_by_their_likelihood_ratio(kind):
    ratio = 2 * (kind.best(line, [0, 1]).fun - kind.best(two_lines, [0, 0, 1]).fun)
    test = kind.fit("a+b*x", "a[g]+b*x").to_dict()["models"][1]["lr_test"]
    assert test["p"] == approx(stats.chi2.sf(ratio, 1), rel=1e-4)


@each_kind
def test_a_saved_fit_predicts(kind):
    a, d, b = kind.best(two_lines, [0, 0, 1]).x
    z = a + d * IS_Q + b * X
    means = {"y": z, "count": np.exp(z), "yes": special.expit(z), "some/9": special.expit(z)}
    expected = means.get(kind.formula.split()[0], kind.logs(z, b))
    columns = gdcli.predict(kind.fit("a[g]+b*x").to_dict(), DATA).columns
    assert columns["prediction"] == approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_levels_of_a_likelihood_may_differ_by_decades(unit):
    lives = DATA["life"] * np.where(IS_Q, unit, 1)
    fit = gdcli.fit({"g": DATA["g"], "t": lives}, likelihood="-log(m[g])-t/m[g]")
    assert fit.solution == approx({"m[p]": lives[~IS_Q].mean(), "m[q]": lives[IS_Q].mean()})


@pytest.mark.parametrize(
    ("likelihood", "label"),
    [("-log(m)-life/m", "density"), ("-a*x-life/exp(a*x)", "log-likelihood of the row")],
)
def test_a_likelihood_has_a_picture_of_its_own(cli, likelihood, label):
    np.savetxt("a.csv", np.c_[X, DATA["life"]], header="x life", comments="")
    output = cli(f"fit a.csv --likelihood '{likelihood}' --plot")
    assert output.code == 0 and label in output.out and "residual" not in output.out
