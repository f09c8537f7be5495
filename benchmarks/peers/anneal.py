"""A shifted Rastrigin function of 5 variables, by SciPy's dual annealing."""

import numpy as np
from scipy.optimize import dual_annealing

shift = np.arange(5) / 7


def function(x):
    return np.sum((x - shift) ** 2 - 10 * np.cos(2 * np.pi * (x - shift)) + 10)


print(dual_annealing(function, [(-5, 5)] * 5, seed=0).fun)
