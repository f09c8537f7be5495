"""Fit waves with no start values: unevenly sampled, modulated, and open to aliasing.

python benchmarks/waves.py [ROUNDS]

A fit passes if it converges at least as low as the true parameters lie, and not on an alias.
"""

import sys

import numpy as np

import gdcli


def scattered(rng):
    """At up to 8 times the Nyquist frequency of the mean gap."""
    x = np.sort(rng.uniform(0, 200, rng.choice([20, 40, 150, 600]))).round(3)
    w = rng.uniform(0.3, 8) * np.pi * len(x) / 200
    return "a*sin(2*pi*x/P+p)+c", x, 5 * np.sin(w * x + rng.uniform(-3, 3)) + 9


def nightly(rng):
    """A variable star, seen on some nights, within hours of midnight."""
    x = np.sort(rng.choice(120, 50, replace=False)) + rng.uniform(-0.15, 0.15, 50)
    period = rng.uniform(0.45, 3)
    return "a*sin(w*x+p)+c", x, np.sin(2 * np.pi * x / period + rng.uniform(-3, 3)) + 15


def two_scattered(rng):
    x = np.sort(rng.uniform(0, 100, 80))
    v, w = rng.uniform(0.3, 10, 2)
    return "a*sin(v*x+p)+b*sin(w*x+q)", x, 2 * np.sin(v * x + 1) + np.sin(w * x - 2)


def jittered(rng):
    """Evenly spaced but for the clock's jitter and one repeat, so that aliases fit as well."""
    x = np.append(np.arange(40.0), 7.001) + rng.normal(0, 0.002, 41)
    return "a*sin(w*x+p)", x, np.sin(rng.uniform(0.3, 2.5) * x + 1)


def frequency_modulated(rng, phases=False):
    x = np.linspace(0, 10, rng.choice([101, 300, 2000]))
    v, b = rng.uniform(0.8, 2.5), rng.uniform(0.5, 5)
    w, (p, q) = b * v + rng.uniform(1, 6), rng.uniform(-3, 3, 2) if phases else (0, 0)
    model = "a*sin(w*x+p+b*sin(v*x+q))+c" if phases else "a*sin(w*x+b*sin(v*x))"
    return model, x, 2 * np.sin(w * x + p + b * np.sin(v * x + q))


def modulated_with_phases(rng):
    return frequency_modulated(rng, phases=True)


def amplitude_modulated(rng):
    x = np.linspace(0, 10, 300)
    envelope = 1 + rng.uniform(0.3, 0.9) * np.cos(rng.uniform(1, 4) * x)
    return "a*(1+m*cos(v*x))*sin(w*x+p)", x, envelope * np.sin(rng.uniform(10, 40) * x + 1)


KINDS = [scattered, nightly, two_scattered, jittered]
KINDS += [frequency_modulated, modulated_with_phases, amplitude_modulated]


def passes(kind, seed):
    rng = np.random.default_rng(seed)
    model, x, clean = kind(rng)
    noise = rng.normal(0, 0.05 * clean.std(), len(x))
    fit = gdcli.fit({"x": x, "y": clean + noise}, f"y = {model}")
    is_alias = kind is jittered and abs(fit.solution["w"]) > np.pi
    return fit.converged and fit.rss <= noise @ noise and not is_alias


def main(rounds="20"):
    failures = 0
    for kind in KINDS:
        failed = [seed for seed in range(int(rounds)) if not passes(kind, seed)]
        print(f"{kind.__name__}: {int(rounds) - len(failed)} of {rounds}", *failed)
        failures += len(failed)
    return failures > 0.02 * len(KINDS) * int(rounds)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
