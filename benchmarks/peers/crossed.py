"""crossed.py FILE: a height for each site and a rate for each batch, with a sparse Jacobian."""

import sys

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import least_squares

data = pd.read_csv(sys.argv[1])
(site, sites), (batch, batches) = pd.factorize(data.site), pd.factorize(data.batch)
t, y, batch = data.t.to_numpy(), data.y.to_numpy(), batch + len(sites)
places = np.tile(np.arange(len(y)), 2), np.append(site, batch)


def jacobian(p):
    shape = np.exp(-p[batch] * t)
    return sparse.csr_array((np.append(shape, -p[site] * t * shape), places))


start = np.repeat([3.5, 0.6], [len(sites), len(batches)])
fit = least_squares(lambda p: p[site] * np.exp(-p[batch] * t) - y, start, jacobian)
covariance = np.linalg.inv((fit.jac.T @ fit.jac).toarray()) * 2 * fit.cost / (len(y) - len(start))
print(fit.x, np.sqrt(covariance.diagonal()), 2 * fit.cost)
