"""Problem 71 of Hock and Schittkowski, by SLSQP with its own finite differences."""

from scipy.optimize import minimize


def cost(x):
    a, b, c, d = x
    return a * d * (a + b + c) + c


constraints = [
    {"type": "ineq", "fun": lambda x: x.prod() - 25},
    {"type": "eq", "fun": lambda x: x @ x - 40},
]
start, bounds = [1, 5, 5, 1], [(1, 5)] * 4
print(minimize(cost, start, method="SLSQP", bounds=bounds, constraints=constraints, tol=1e-10).fun)
