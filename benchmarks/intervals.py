"""How often a 95% interval holds the true value, on small made-up data sets.

python benchmarks/intervals.py [DRAWS] [WORD...]

Runs the cases whose names hold one of the words, or all. Each cell has a figure for each parameter.
A fit that does not converge has no interval, so it is counted apart.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import gdcli


class Case(NamedTuple):
    name: str
    truth: dict[str, float]
    draw: Callable[[np.random.Generator], dict]
    options: dict


class Curve(NamedTuple):
    name: str
    formula: str
    x: np.ndarray
    truth: dict[str, float]
    scatter: float = 0

    def means(self):
        names = {"exp": np.exp, "x": self.x, **self.truth}
        return eval(self.formula.replace("^", "**"), names)

    def case(self, kind, draw, **options):
        name = f"{kind} | {self.name} | {len(self.x)}"
        return Case(
            name, self.truth, partial(draw, self), {"model": f"y = {self.formula}", **options}
        )


DOSES = np.geomspace(0.1, 100, 12)
MEASURED = [
    Curve("rise", "a*(1-exp(-k*x))", np.array([1.0, 2, 3, 4, 5, 7]), {"a": 19, "k": 0.5}, 1.5),
    Curve("saturation", "v*x/(k+x)", np.geomspace(0.2, 8, 8), {"v": 10, "k": 2}, 0.6),
    Curve("dose response", "top/(1+(ec/x)^n)", DOSES, {"top": 100, "ec": 4, "n": 1.2}, 6),
    Curve("decay", "a*exp(-x/t)+c", np.linspace(0, 10, 20), {"a": 5, "t": 3, "c": 1}, 0.3),
]
LOGISTIC = Curve("logistic", "1/(1+exp(-a-b*x))", np.linspace(-2, 2, 60), {"a": 0.4, "b": 1.2})
ASSAY = Curve("dose response", "1/(1+(ld/x)^b)", np.geomspace(1, 16, 6), {"ld": 4.3, "b": 2})
COUNTS = Curve("decay", "a*exp(-x/t)+c", np.linspace(0, 10, 20), {"a": 40, "t": 2, "c": 3})
TRIALS, OVERDISPERSION = 20, 3
WEIBULL = "failed*(log(k/lam)+(k-1)*log(t/lam))-(t/lam)^k"


def normal(curve, rng):
    return {"x": curve.x, "y": rng.normal(curve.means(), curve.scatter)}


def contaminated(curve, rng):
    """One row in ten scatters five times as much."""
    scatter = curve.scatter * np.where(rng.random(len(curve.x)) < 0.1, 5, 1)
    return {"x": curve.x, "y": rng.normal(curve.means(), scatter)}


def blurred(curve, rng):
    errors = {"sx": np.full(len(curve.x), 0.15), "sy": np.full(len(curve.x), curve.scatter)}
    return normal(curve, rng) | errors | {"x": rng.normal(curve.x, errors["sx"])}


def yes_or_no(curve, rng):
    return {"x": curve.x, "y": rng.binomial(1, curve.means())}


def proportions(curve, rng):
    trials = np.full(len(curve.x), TRIALS)
    return {"x": curve.x, "y": rng.binomial(trials, curve.means()) / trials, "n": trials}


def counts(curve, rng):
    return {"x": curve.x, "y": rng.poisson(curve.means())}


def clumped(curve, rng):
    sizes = curve.means() / (OVERDISPERSION - 1)
    return {"x": curve.x, "y": rng.negative_binomial(sizes, 1 / OVERDISPERSION)}


def censored(rng):
    lives, ends = 50 * rng.weibull(1.5, 30), rng.uniform(0, 200, 30)
    return {"t": np.minimum(lives, ends), "failed": 1.0 * (lives < ends)}


CASES = [
    *(curve.case("squared", normal) for curve in MEASURED),
    *(curve.case("huber", normal, loss="huber") for curve in MEASURED),
    *(curve.case("huber, with outliers", contaminated, loss="huber") for curve in MEASURED),
    MEASURED[-1].case("errors in x", blurred, sigma="sy", sigma_x="sx"),
    LOGISTIC.case("binomial, 0 or 1", yes_or_no),
    ASSAY.case(f"binomial, {TRIALS} trials", proportions, trials="n"),
    COUNTS.case("poisson", counts, loss="poisson"),
    COUNTS.case("quasipoisson", clumped, loss="quasipoisson"),
    Case(
        "likelihood | censored Weibull | 30",
        {"k": 1.5, "lam": 50},
        censored,
        {"likelihood": WEIBULL},
    ),
]


def holds(interval, value):
    low, high = interval or (np.nan, np.nan)
    return (low is None or low <= value) and (high is None or value <= high)


def coverage(case, draws):
    rng, profile, symmetric = np.random.default_rng(0), [], []
    for _ in range(draws):
        fit = gdcli.fit(case.draw(rng), x0=case.truth, keep_totals=True, **case.options)
        if fit.converged:
            truth, reach = case.truth.items(), fit.summary.reach
            profile.append([holds(fit.interval[name], value) for name, value in truth])
            symmetric.append(
                [abs(fit.solution[n] - v) <= reach * (fit.stderr[n] or 0) for n, v in truth]
            )
    cells = (", ".join(f"{100 * p:.1f}" for p in np.mean(hits, 0)) for hits in (profile, symmetric))
    return f"| {case.name} | {' | '.join(cells)} | {draws - len(profile)} |"


def main(draws="2000", *words):
    print("| Loss | Model | Rows | Profile, % | Symmetric, % | No fit |")
    print("|---|---|--:|---|---|--:|")
    for case in CASES:
        if not words or any(word in case.name for word in words):
            print(coverage(case, int(draws)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
