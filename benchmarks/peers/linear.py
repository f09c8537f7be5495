"""linear.py FILE: a linear programme whose last row has the costs, and last column the limits."""

import sys

import numpy as np
from scipy.optimize import linprog

table = np.loadtxt(sys.argv[1])
print(linprog(table[-1, :-1], table[:-1, :-1], table[:-1, -1]).fun)
