"""Fit made-up laboratory data in awkward units with no start values, and compare with the truth.

python benchmarks/lab_models.py [ROUNDS]

Each round draws new true values and noise. A fit passes if it converges to an RSS no worse than
that of a fit started at the true values.
"""

import sys

import numpy as np

import gdcli

UNIX = 1.7e9

# The right side, the places x, and the range of each true value.
MODELS = {
    "dose response, nM": (
        "low+(top-low)/(1+(ec/x)^n)",
        np.geomspace(1e-11, 1e-6, 24),
        {"low": (0, 10), "top": (80, 120), "ec": (1e-9, 3e-8), "n": (0.7, 2.5)},
    ),
    "Michaelis-Menten, nM": (
        "v*x/(k+x)",
        np.linspace(1e-9, 2e-7, 15),
        {"v": (1e-12, 9e-12), "k": (1e-8, 6e-8)},
    ),
    "logistic, years": (
        "k/(1+exp(-r*(x-t0)))",
        np.arange(1950.0, 2025),
        {"k": (1e6, 9e6), "r": (0.07, 0.3), "t0": (1970, 2005)},
    ),
    "growth, years": (
        "a*exp(r*(x-2000))+c",
        np.arange(1960.0, 2025),
        {"a": (50, 90), "r": (0.015, 0.05), "c": (250, 300)},
    ),
    "seasons, years": (
        "c+b*x+a*sin(2*pi*x/p+f)",
        np.arange(1990, 2010, 1 / 12),
        {"c": (-3000, -2900), "b": (1.5, 1.8), "a": (2, 4), "p": (0.9, 3), "f": (-3, 3)},
    ),
    "peak, Unix time": (
        "a*exp(-(x-m)^2/(2*s^2))+c",
        UNIX + np.arange(0, 86400, 300),
        {"a": (5, 9), "m": (UNIX + 1e4, UNIX + 7e4), "s": (900, 6000), "c": (1, 2)},
    ),
    "step, Unix time": (
        "a*tanh((x-m)/w)+c",
        UNIX + np.arange(0, 3600, 10),
        {"a": (-9, -5), "m": (UNIX + 600, UNIX + 3000), "w": (30, 300), "c": (20, 25)},
    ),
    "daily wave, Unix time": (
        "a*sin(w*x)+b*cos(w*x)+c",
        UNIX + np.arange(0, 864000, 1800),
        {"a": (2, 5), "b": (-4, 4), "w": (6e-5, 9e-5), "c": (10, 20)},
    ),
    "damped oscillation, µs": (
        "a*exp(-x/tau)*cos(2*pi*f*x+p)+c",
        np.linspace(0, 2e-5, 600),
        {"a": (1e-3, 3e-3), "tau": (3e-6, 1e-5), "f": (3e5, 3e6), "p": (-3, 3), "c": (0, 1e-3)},
    ),
    "beats": (
        "a*sin(v*x+p)+b*sin(w*x+q)",
        np.linspace(0, 40, 500),
        {"a": (1, 2), "v": (3, 4), "p": (-3, 3), "b": (0.5, 1), "w": (4.3, 6), "q": (-3, 3)},
    ),
    "overlapping Gaussians, nm": (
        "a*exp(-((x-m)/s)^2)+b*exp(-((x-n)/u)^2)+c",
        np.linspace(4e-7, 7e-7, 300),
        {"a": (1, 2), "m": (5e-7, 5.2e-7), "s": (1e-8, 2e-8), "c": (0, 0.2)}
        | {"b": (0.5, 1), "n": (5.35e-7, 5.5e-7), "u": (1e-8, 2e-8)},
    ),
    "three Lorentzians": (
        "a/(1+((x-m)/s)^2)+b/(1+((x-n)/u)^2)+c/(1+((x-o)/v)^2)+d",
        np.linspace(1200, 1800, 600),
        {"a": (5e3, 9e3), "m": (1330, 1360), "s": (15, 40), "b": (5e3, 9e3), "n": (1570, 1590)}
        | {"u": (8, 15), "c": (1e3, 3e3), "o": (1610, 1630), "v": (5, 12), "d": (100, 500)},
    ),
    "two decays, ns": (
        "a*exp(-x/s)+b*exp(-x/u)+c",
        np.linspace(0, 5e-8, 400),
        {"a": (5e3, 9e3), "s": (5e-10, 2e-9), "b": (1e3, 4e3), "u": (6e-9, 1e-8), "c": (5, 50)},
    ),
    "Arrhenius": (
        "a*exp(-q/(8.314*x))",
        np.linspace(290, 360, 15),
        {"a": (1e11, 9e11), "q": (5e4, 9e4)},
    ),
    "diode": (
        "i*(exp(x/v)-1)",
        np.linspace(0.3, 0.7, 40),
        {"i": (1e-12, 9e-12), "v": (0.028, 0.05)},
    ),
    "resonance, GHz": (
        "a/sqrt((f^2-x^2)^2+(g*x)^2)",
        np.linspace(2.3e9, 2.6e9, 300),
        {"a": (1e16, 9e16), "f": (2.4e9, 2.5e9), "g": (5e6, 4e7)},
    ),
    "stretched exponential": (
        "a*exp(-(x/tau)^b)",
        np.geomspace(1e-4, 100, 60),
        {"a": (1e8, 9e8), "tau": (0.01, 3), "b": (0.3, 0.9)},
    ),
    "power law with a threshold": (
        "a*(x-t)^b",
        np.linspace(305, 400, 40),
        {"a": (1, 5), "t": (290, 304), "b": (-1.3, -0.3)},
    ),
    "two dips, GHz": (
        "c*(1-a/(1+((x-f)/w)^2)-b/(1+((x-h)/w)^2))",
        np.linspace(2.8e9, 2.94e9, 280),
        {"c": (1e5, 3e5), "a": (0.01, 0.03), "f": (2.83e9, 2.86e9), "w": (2e6, 5e6)}
        | {"b": (0.01, 0.03), "h": (2.88e9, 2.91e9)},
    ),
    "Gompertz, seconds": (
        "a*exp(-exp(m*2.71828/a*(l-x)+1))+c",
        np.linspace(0, 86400, 97),
        {"a": (0.8, 1.5), "m": (5e-5, 2e-4), "l": (1e4, 3e4), "c": (0.05, 0.1)},
    ),
    "broken line": (
        "a+b*x+c*max(x-k,0)",
        np.linspace(1900, 2020, 121),
        {"a": (0, 1), "b": (0.001, 0.003), "c": (0.01, 0.03), "k": (1940, 1990)},
    ),
}


def draw(name, seed):
    """A model, its data, and the true values."""
    formula, x, ranges = MODELS[name]
    rng = np.random.default_rng([seed, *name.encode()])
    truth = {parameter: rng.uniform(*span) for parameter, span in ranges.items()}
    points = gdcli.derive(formula, [{**truth, "x": place} for place in x]).points
    y = np.array([point["value"] for point in points])
    return f"y = {formula}", {"x": x, "y": y + rng.normal(0, 0.02 * y.std(), len(y))}, truth


def passes(name, seed):
    model, data, truth = draw(name, seed)
    found, started = gdcli.fit(data, model), gdcli.fit(data, model, x0=truth)
    return found.converged and found.rss <= started.rss * (1 + 1e-6)


def main(rounds="10"):
    runs = [(name, seed) for name in MODELS for seed in range(int(rounds))]
    missed = [f"{name}, round {seed}" for name, seed in runs if not passes(name, seed)]
    print(*missed, f"{len(runs) - len(missed)} of {len(runs)} reach the best fit", sep="\n")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
