"""Rosenbrock's chain in 2,000 variables, with SciPy's own function and gradient."""

import numpy as np
from scipy.optimize import minimize, rosen, rosen_der

print(minimize(rosen, np.zeros(2_000), jac=rosen_der, method="L-BFGS-B").fun)
