"""A loop of curve_fit over the compounds of a file, from good start values, to a table."""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

NAMES = ["low", "high", "ec50", "hill"]


def logistic(dose, low, high, ec50, hill):
    return low + (high - low) / (1 + (ec50 / dose) ** hill)


warnings.simplefilter("ignore")
rows = []
for compound, group in pd.read_csv(sys.argv[1]).groupby("compound", sort=False):
    dose, od = group["dose"].to_numpy(), group["od"].to_numpy()
    halfway = dose[np.argmin(abs(od - (od.min() + od.max()) / 2))]
    values, covariance = curve_fit(logistic, dose, od, [od.min(), od.max(), halfway, 1])
    rss = np.sum((logistic(dose, *values) - od) ** 2)
    rows.append([compound, *values, *np.sqrt(covariance.diagonal()), rss])
columns = ["compound", *NAMES, *(f"{name}_stderr" for name in NAMES), "rss"]
table = pd.DataFrame(rows, columns=columns)
print(table.to_csv(index=False), table["rss"].sum())
