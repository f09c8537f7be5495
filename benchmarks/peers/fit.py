"""fit.py FILE: two peaks on a decay, by pandas and curve_fit, from good start values."""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit


def model(x, a, k, b, m, s, c, n, u):
    return (
        a * np.exp(-k * x) + b * np.exp(-(((x - m) / s) ** 2)) + c * np.exp(-(((x - n) / u) ** 2))
    )


data = pd.read_csv(sys.argv[1])
x, y = data.x.to_numpy(), data.y.to_numpy()
best, covariance = curve_fit(model, x, y, [90, 0.012, 90, 105, 22, 75, 150, 20])
print(best, np.sqrt(np.diag(covariance)), np.sum((model(x, *best) - y) ** 2))
