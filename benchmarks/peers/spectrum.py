"""spectrum.py FILE START...: Gaussian peaks on a level, by pandas and curve_fit."""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit


def model(x, b, *peaks):
    return b + sum(
        a * np.exp(-((x - m) ** 2) / (2 * s**2)) for a, m, s in np.reshape(peaks, (-1, 3))
    )


data = pd.read_csv(sys.argv[1])
x, y = data.x.to_numpy(), data.y.to_numpy()
best, covariance = curve_fit(model, x, y, [float(start) for start in sys.argv[2:]])
print(best, np.sqrt(np.diag(covariance)), np.sum((model(x, *best) - y) ** 2))
