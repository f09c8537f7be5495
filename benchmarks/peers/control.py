"""control.py PROBLEM STEPS: optimal control by the trapezoidal rule, with CasADi and Ipopt."""

import sys

import casadi
import numpy as np

problem, n = sys.argv[1], int(sys.argv[2])
x, y, u = (casadi.MX.sym(name, n + 1) for name in "xyu")
if problem == "beam":
    length, cost, slopes = 1, u**2 + 350 * casadi.cos(y), (casadi.sin(y), u)
    limits, ends, start = (0.05, 1, np.inf), {0: 0, n: 0, n + 1: 0, 2 * n + 1: 0}, 0.01
else:
    length, cost, slopes = 10, x**2 + y**2 + u**2, ((1 - y**2) * x - y + u, x + casadi.sin(x) / 5)
    limits, ends, start = (np.inf, np.inf, 0.75), {0: 0, n + 1: 1}, 0


def over_steps(f):
    return (f[1:] + f[:-1]) * length / (2 * n)


rows = [state[1:] - state[:-1] - over_steps(f) for state, f in zip((x, y), slopes, strict=True)]
programme = {
    "x": casadi.vertcat(x, y, u),
    "f": casadi.sum1(over_steps(cost)),
    "g": casadi.vertcat(*rows),
}
upper = np.repeat(limits, n + 1)
lower = -upper
lower[list(ends)] = upper[list(ends)] = list(ends.values())
quiet = {"print_time": False, "ipopt.print_level": 0, "ipopt.sb": "yes"}
solver = casadi.nlpsol("solver", "ipopt", programme, quiet)
print(float(solver(x0=start, lbx=lower, ubx=upper, lbg=0, ubg=0)["f"]))
