"""Least squares as the textbook has it, from a given start, to check gdcli against."""

from typing import NamedTuple

import numpy as np

T_4, T_10 = 2.776445105, 2.228138852  # Student's, at 97.5%


class Answer(NamedTuple):
    x: np.ndarray
    covariance: np.ndarray
    rss: float

    @property
    def errors(self):
        return np.sqrt(self.covariance.diagonal())


def gauss_newton(curve, y, start, weights=1.0):
    """`curve` takes the parameters. Its slopes come from a complex step."""
    x, roots = np.array(start, float), np.sqrt(weights) * np.ones(len(y))
    for _ in range(60):
        slopes = np.array([roots * curve(*(x + 1e-30j * e)).imag / 1e-30 for e in np.eye(len(x))])
        misses = roots * (y - curve(*x))
        x = x + np.linalg.lstsq(slopes.T, misses)[0]
    rss = misses @ misses
    return Answer(x, np.linalg.inv(slopes @ slopes.T) * rss / (len(y) - len(x)), rss)


def enzyme(levels=("treated", "untreated"), seed=0):
    """Michaelis and Menten's curve for each level, at six concentrations in duplicate."""
    conc = np.tile([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2 * len(levels))
    tops = np.repeat(np.linspace(210, 160, len(levels)), 12)
    rate = tops * conc / (0.06 + conc) + np.random.default_rng(seed).normal(0, 6, len(conc))
    return {"state": np.repeat(levels, 12), "conc": conc, "rate": rate}


def write_csv(path, columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)
