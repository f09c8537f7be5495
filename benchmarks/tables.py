"""The made-up tables that the timed jobs read, each as its columns."""

lazy import numpy as np
lazy from sklearn.datasets import make_friedman1

UNITS = 1e-6, 1e-3, 0.1, 1, 1, 20, 500, 1e4, 1e6, 1e9


def peaks(rows):
    x = np.linspace(1, 250, rows)
    y = 99 * np.exp(-0.011 * x) + 101 * np.exp(-(((x - 107) / 23.5) ** 2))
    y += 72 * np.exp(-(((x - 153) / 19.5) ** 2))
    return {"x": x, "y": y + np.random.default_rng(0).normal(0, 2.5, rows)}


def mixed_units():
    rng, units = np.random.default_rng(0), np.array([1e-3, 1, 50, 1e4, 3e6])
    inputs = (rng.normal(size=(10**6, 5)) + rng.normal(size=(10**6, 1)) + np.arange(5)) * units
    y = inputs @ (rng.normal(size=5) / units) + 7 + rng.normal(size=10**6)
    return {**dict(zip("abcde", inputs.T, strict=True)), "y": y}


def yes_or_no():
    rng, units = np.random.default_rng(0), np.array([1e-3, 1, 50, 1e4, 3e6, 0.2])
    plain = rng.normal(size=(10**6, 6)) + rng.normal(size=(10**6, 1))
    y = plain @ rng.normal(size=6) - 0.7 > rng.logistic(size=10**6)
    return {**dict(zip("abcdef", ((plain + np.arange(6)) * units).T, strict=True)), "y": 1 * y}


def decay(rows):
    """With errors of 0.05 in t and 0.1 in y."""
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 10, rows)
    y = 5 * np.exp(-t / 2.5) + 1 + rng.normal(0, 0.1, rows)
    return {"t": t + rng.normal(0, 0.05, rows), "y": y}


def readings(rows):
    return {"y": np.random.default_rng(1).uniform(1.6, 5.5, rows)}


def lifetimes(rows):
    """From a test that ends after 120 hours."""
    hours = 80 * np.random.default_rng(0).weibull(1.7, rows)
    return {"hours": np.minimum(hours, 120), "failed": 1 * (hours < 120)}


def crossed(rows=30_000, sites=300, batches=200):
    rng = np.random.default_rng(0)
    site, batch = rng.integers(sites, size=rows), rng.integers(batches, size=rows)
    heights, rates, t = (
        rng.uniform(2, 5, sites),
        rng.uniform(0.3, 1, batches),
        rng.uniform(0, 5, rows),
    )
    y = heights[site] * np.exp(-rates[batch] * t) + rng.normal(0, 0.1, rows)
    return {"site": [f"s{i}" for i in site], "batch": [f"b{i}" for i in batch], "t": t, "y": y}


def screen(curves):
    """Twelve doses over five decades, with noise at 3% of a curve's height."""
    rng, dose = np.random.default_rng(2), np.geomspace(1e-3, 100, 12)
    ranges = (0, 0.3), (1, 3), (-1.7, 0.7), (0.6, 2.5)
    low, high, log_ec50, hill = (rng.uniform(*ends, (curves, 1)) for ends in ranges)
    od = low + (high - low) / (1 + (10**log_ec50 / dose) ** hill)
    od += 0.03 * (high - low) * rng.normal(size=od.shape)
    names = np.repeat([f"C{number}" for number in range(curves)], len(dose))
    return {"compound": names, "dose": np.tile(dose, curves), "od": od.ravel()}


def friedman(rows, seed):
    """His first function, with noise of 1, and 5 of its 10 inputs idle."""
    x, truth = make_friedman1(rows, random_state=seed)
    noise = np.random.default_rng(seed).normal(size=rows)
    inputs = dict(zip("abcdefghij", ((x + np.arange(10)) * UNITS).T, strict=True))
    return inputs | {"y": truth + noise / noise.std()}
