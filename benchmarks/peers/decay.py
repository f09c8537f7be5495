"""decay.py FILE [HOW]: an exponential decay by curve_fit, from good start values.

HOW is `compared`, with a simpler and a richer model, or `tied`, so that a + c = 6.
"""

import sys
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

MODELS = {
    "plain": (lambda t, a, tau, c: a * np.exp(-t / tau) + c, [4, 2, 0.8]),
    "tied": (lambda t, a, tau: a * np.exp(-t / tau) + 6 - a, [4, 2]),
    "simpler": (lambda t, a, tau: a * np.exp(-t / tau), [5, 4]),
    "richer": (
        lambda t, a, tau, b, s, c: a * np.exp(-t / tau) + b * np.exp(-t / s) + c,
        [3, 2, 2, 3, 0.8],
    ),
}

path, how = [*sys.argv[1:], "plain"][:2]
data = pd.read_excel(path, engine="calamine") if path.endswith(".xlsx") else pd.read_csv(path)
t, y, scores = data.t.to_numpy(), data.y.to_numpy(), []
for name in ("plain", "simpler", "richer") if how == "compared" else (how,):
    model, start = MODELS[name]
    with suppress(RuntimeError):  # a model that is too rich may have no best fit
        best, covariance = curve_fit(model, t, y, start)
        rss = np.sum((model(t, *best) - y) ** 2)
        scores.append((len(y) * np.log(rss) + 2 * len(start), rss))
        print(best, np.sqrt(covariance.diagonal()))
print(min(scores)[1])
