"""weibull.py FILE: censored lifetimes by maximum likelihood, from good start values."""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import minimize

data = pd.read_csv(sys.argv[1])
hours, failed = data.hours.to_numpy(), data.failed.to_numpy()


def loss(logs):
    k, lam = np.exp(logs)
    return -np.mean(failed * (np.log(k / lam) + (k - 1) * np.log(hours / lam)) - (hours / lam) ** k)


fit = minimize(loss, np.log([1.5, 70]))
print(np.exp(fit.x), np.sqrt(fit.hess_inv.diagonal() / len(hours)), fit.fun * len(hours))
