"""absolute.py TERMS: the least sum of absolute residuals, as a linear programme."""

import sys

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

terms = int(sys.argv[1])
i, j = np.indices((terms, 30)) + 1
ones = sparse.eye_array(terms)
rows = sparse.hstack([sparse.csr_array(np.sin(i * j + j**2)), -ones, ones])
costs, bounds = [0] * 30 + [1] * 2 * terms, [(None, None)] * 30 + [(0, None)] * 2 * terms
print(linprog(costs, A_eq=rows, b_eq=np.cos(i[:, 0] ** 2), bounds=bounds).fun)
