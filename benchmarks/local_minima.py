"""Solve classic smooth problems that played no part in development, and check each in 60 digits.

python benchmarks/local_minima.py

They follow Moré, Garbow and Hillstrom (1981) and Andrei (2008), from memory and in small sizes, so
no published minimum is relied on. A `converged` is right if Newton's method from it, with SymPy's
derivatives, stays put and ends where the Hessian has no negative eigenvalue.
"""

import math
import sys

import mpmath
import sympy
from sympy import atan, cos, exp, log, sin, sqrt, tan

import gdcli

NEAR, SAME_VALUE = 1e-3, 1e-9  # of the point, which a flat minimum fixes poorly, and of the value


def squares(residuals):
    return sum(residual**2 for residual in residuals)


def over_pairs(term):
    return lambda x: sum(term(x[i], x[i + 1]) for i in range(0, len(x), 2))


def over_links(term):
    return lambda x: sum(term(x[i], x[i + 1]) for i in range(len(x) - 1))


def over_each(term):
    return lambda x: sum(term(i, value) for i, value in enumerate(x, start=1))


def padded(x):
    return zip([0, *x], x, [*x[1:], 0], strict=False)


def curve(model, times, truth):
    """Least squares on made-up rows, which a wave keeps from fitting exactly."""
    rows = [(t, float(model(truth, t)) * (1 + 0.02 * math.sin(7 * i))) for i, t in enumerate(times)]
    return lambda x: squares(model(x, t) - round(y, 6) for t, y in rows)


def chebyquad(x):
    means = (sum(sympy.chebyshevt(i, 2 * v - 1) for v in x) / len(x) for i in range(1, len(x) + 1))
    return squares(mean + (0 if i % 2 else 1 / (i * i - 1)) for i, mean in enumerate(means, 1))


def boundary_value(x):
    h = 1 / (len(x) + 1)
    rows = enumerate(padded(x), start=1)
    return squares(2 * b - a - c + h * h * (b + i * h + 1) ** 3 / 2 for i, (a, b, c) in rows)


def weighted(x):
    return sum(i * value for i, value in enumerate(x, start=1))


def trigonometric(x):
    rest = len(x) - sum(map(cos, x))
    return squares(rest + i * (1 - cos(v)) - sin(v) for i, v in enumerate(x, start=1))


TENTHS = [i / 10 for i in range(1, 11)]
PROBLEMS = {
    "Biggs, 6 variables": (
        lambda x: squares(
            x[2] * exp(-t * x[0])
            - x[3] * exp(-t * x[1])
            + x[5] * exp(-t * x[4])
            - (math.exp(-t) - 5 * math.exp(-10 * t) + 3 * math.exp(-4 * t))
            for t in [*TENTHS, 1.1, 1.2, 1.3]
        ),
        [1, 2, 1, 1, 1, 1],
    ),
    "Zakharov": (lambda x: squares(x) + weighted(x) ** 2 / 4 + weighted(x) ** 4 / 16, [3] * 8),
    "Dixon and Price": (
        lambda x: (x[0] - 1) ** 2 + sum(i * (2 * x[i] ** 2 - x[i - 1]) ** 2 for i in range(1, 8)),
        [2] * 8,
    ),
    "Lennard-Jones, 3 atoms": (
        lambda x: sum(
            d**-6 - 2 * d**-3
            for d in (x[0] ** 2, x[1] ** 2 + x[2] ** 2, (x[1] - x[0]) ** 2 + x[2] ** 2)
        ),
        [2, 0.3, 1.7],
    ),
    "Weber": (
        lambda x: sum(i * sqrt(1 + (x[0] - i**2) ** 2 + (x[1] - i % 3) ** 2) for i in range(1, 9)),
        [0, 0],
    ),
    "penalty 2": (
        lambda x: (
            (x[0] - 0.2) ** 2
            + 1e-5 * over_links(lambda a, b: (exp(a / 10) + exp(b / 10) - 2.5) ** 2)(x)
            + (over_each(lambda i, v: (5 - i) * v**2)(x) - 1) ** 2
        ),
        [0.5] * 4,
    ),
    "Trid": (lambda x: squares(v - 1 for v in x) - over_links(lambda a, b: a * b)(x), [0] * 10),
    "trigonometric": (trigonometric, [0.1] * 10),
    "boundary value": (boundary_value, [i / 11 * (i / 11 - 1) for i in range(1, 11)]),
    "Broyden tridiagonal": (
        lambda x: squares((3 - 2 * b) * b - a - 2 * c + 1 for a, b, c in padded(x)),
        [-1] * 12,
    ),
    "linear, rank 1": (
        lambda x: squares(k * weighted(x) - 1 for k in range(1, 11)),
        [1] * 5,
    ),
    "Chebyquad": (chebyquad, [i / 7 for i in range(1, 7)]),
    "Miele and Cantrell": (
        lambda x: (
            (exp(x[0]) - x[1]) ** 4 + 100 * (x[1] - x[2]) ** 6 + tan(x[2] - x[3]) ** 4 + x[0] ** 8
        ),
        [1, 2, 2, 2],
    ),
    "quadratic penalty": (
        lambda x: squares(v**2 - 2 for v in x[:-1]) + (squares(x) - 0.5) ** 2,
        [1] * 8,
    ),
    "sine penalty": (
        lambda x: squares(v**2 - sin(v) for v in x[:-1]) + (squares(x) - 100) ** 2,
        [1] * 8,
    ),
    "full Hessian": (
        lambda x: sum(x) ** 2 + over_each(lambda i, v: v * exp(v) - 2 * v - v**2)(x),
        [1] * 8,
    ),
    "staircase": (lambda x: squares(sum(x[:i]) - i for i in range(1, len(x) + 1)), [0] * 12),
    "NONDIA": (
        lambda x: (x[0] - 1) ** 2 + 100 * squares(x[0] - v**2 for v in x[:-1]) + x[-1] ** 2,
        [-1] * 10,
    ),
    "BDQRTIC": (
        lambda x: sum(
            (3 - 4 * x[i]) ** 2
            + (over_each(lambda k, v: k * v**2)(x[i : i + 4]) + 5 * x[-1] ** 2) ** 2
            for i in range(len(x) - 4)
        ),
        [1] * 10,
    ),
    "EG2": (lambda x: sum(sin(x[0] + v**2 - 1) for v in x[:-1]) + sin(x[-1] ** 2) / 2, [1] * 8),
}
IN_PAIRS = {
    "White and Holst": (lambda a, b: 100 * (b - a**3) ** 2 + (1 - a) ** 2, [-1.2, 1]),
    "tridiagonal 1": (lambda a, b: (a + b - 3) ** 2 + (a - b + 1) ** 4, [2, 2]),
    "three exponentials": (
        lambda a, b: exp(a + 3 * b - 0.1) + exp(a - 3 * b - 0.1) + exp(-a - 0.1),
        [0.1, 0.1],
    ),
    "PSC1": (lambda a, b: (a**2 + b**2 + a * b) ** 2 + sin(a) ** 2 + cos(b) ** 2, [3, 0.1]),
    "block diagonal": (lambda a, b: (a**2 + b**2 - 2) ** 2 + (exp(a - 1) - b) ** 2, [0.1, 0.1]),
    "Maratos": (lambda a, b: a + 100 * (a**2 + b**2 - 1) ** 2, [1.1, 0.1]),
    "cliff": (lambda a, b: ((a - 3) / 100) ** 2 - (a - b) + exp(20 * (a - b)), [0, -1]),
    "Hiebert": (lambda a, b: (a - 10) ** 2 + (a * b - 50000) ** 2, [0, 0]),
    "EP1": (lambda a, b: (exp(a - b) - 5) ** 2 + (a - b) ** 2 * (a - b - 11) ** 2, [1.5, 1.5]),
    "DENSCHNB": (lambda a, b: (a - 2) ** 2 * (1 + b**2) + (b + 1) ** 2, [1, 1]),
    "DENSCHNF": (
        lambda a, b: squares([2 * (a + b) ** 2 + (a - b) ** 2 - 8, 5 * a**2 + (b - 3) ** 2 - 9]),
        [2, 0],
    ),
    "HIMMELH": (lambda a, b: -3 * a - 2 * b + 2 + a**3 + b**2, [1.5, 1.5]),
    "Leon, steep": (lambda a, b: 1e6 * (b - a**3) ** 2 + (1 - a) ** 2, [-1.2, 1]),
    "Mexican hat": (
        lambda a, b: -2 * (a - 1) ** 2 + 1e4 * ((b - a**2) ** 2 / 1e4 + (a - 1) ** 2 - 0.02) ** 2,
        [0.86, 0.72],
    ),
    "logarithmic Rosenbrock": (
        lambda a, b: log(1 + 1e4 * (b - a**2) ** 2 + (1 - a) ** 2),
        [-1.2, 1],
    ),
    "hairy": (
        lambda a, b: (
            30 * sin(7 * a) ** 2 * cos(7 * b) ** 2
            + 100 * sqrt(0.01 + (a - b) ** 2)
            + 100 * sqrt(0.01 + a**2)
        ),
        [-5, -7],
    ),
    "sine valley": (lambda a, b: 1e3 * (b - sin(a)) ** 2 + a**2 / 4, [4.7, -1]),
    "humps": (lambda a, b: (sin(20 * a) * sin(20 * b)) ** 2 + 0.05 * (a**2 + b**2), [-506, -506.2]),
}
IN_LINKS = {
    "cube": (lambda a, b: 100 * (b - a**3) ** 2 + (1 - a) ** 2, -1.2),
    "linked tridiagonal 1": (lambda a, b: (a + b - 3) ** 2 + (a - b + 1) ** 4, 2),
    "linked tridiagonal 2": (lambda a, b: (a * b - 1) ** 2 + 0.1 * (a + 1) * (b + 1), 1),
    "linked PSC1": (lambda a, b: (a**2 + b**2 + a * b) ** 2 + sin(a) ** 2 + cos(b) ** 2, 3),
    "FLETCHCR": (lambda a, b: 100 * (b - a + 1 - a**2) ** 2, 0),
    "EDENSCH": (lambda a, b: (a - 2) ** 4 + (a * b - 2 * b) ** 2 + (b + 1) ** 2, 0),
    "cosine": (lambda a, b: cos(a**2 - b / 2), 1),
    "sine": (lambda a, b: sin(a**2 - b / 2), 1),
    "generalized quartic": (lambda a, b: a**2 + (b + a**2) ** 2, 1),
    "DIXON3DQ": (lambda a, b: (a - b) ** 2 + (a - 1) ** 2 / 1e6, -1),
    "FREUROTH": (
        lambda a, b: squares([a - 13 + ((5 - b) * b - 2) * b, a - 29 + ((b + 1) * b - 14) * b]),
        0.5,
    ),
    "TOINTGSS": (lambda a, b: (1 + b**2) * (2 - exp(-((a - b) ** 2) / (0.1 + b**2))), 3),
    "smoothed variation": (lambda a, b: sqrt(1e-6 + (a - b) ** 2) + (a - 2) ** 2 + b**4, 5),
    "arctangent chain": (lambda a, b: atan(b - a**2) ** 2 + (a - 0.9) ** 2, 3),
}
IN_EACH = {
    "Raydan 1": (lambda i, v: i * (exp(v) - v) / 10, 1),
    "Raydan 2": (lambda i, v: exp(v) - v, 1),
    "diagonal 1": (lambda i, v: exp(v) - i * v, 0.1),
    "diagonal 2": (lambda i, v: exp(v) - v / i, 1),
    "diagonal 3": (lambda i, v: exp(v) - i * sin(v), 1),
    "diagonal 5": (lambda i, v: log(exp(v) + exp(-v)), 1.1),
    "diagonal 7": (lambda i, v: exp(v) - 2 * v - v**2, 1),
    "diagonal 8": (lambda i, v: v * exp(v) - 2 * v - v**2, 1),
    "Hager": (lambda i, v: exp(v) - math.sqrt(i) * v, 1),
    "QF2": (lambda i, v: i * (v**2 - 1) ** 2 / 2 - v / 10, 0.5),
    "entropy": (lambda i, v: v * log(v) + i * v, 1),
    "barrier": (lambda i, v: 10**i * v - log(v), 1),
    "different powers": (lambda i, v: (v - i) ** (2 * (1 + i % 4)), 0),
    "badly scaled": (lambda i, v: (v * 10.0 ** (i - 6) - 1) ** 2 + (v * 10.0 ** (i - 6)) ** 4, 1),
}
CURVES = {
    "Weibull": (
        lambda p, t: p[0] * (1 - exp(-((t / p[1]) ** p[2]))),
        range(1, 13),
        [9, 5, 2],
        [5, 2, 1],
    ),
    "Gaussian": (
        lambda p, t: p[0] * exp(-p[1] * (t - p[2]) ** 2 / 2),
        range(-4, 5),
        [0.4, 1, 0],
        [0.4, 1, 1],
    ),
    "Antoine": (
        lambda p, t: exp(p[0] - p[1] / (t + p[2])),
        range(10, 100, 10),
        [18, 3800, 227],
        [10, 2000, 200],
    ),
    "Kowalik and Osborne": (
        lambda p, t: p[0] * (t * t + p[1] * t) / (t * t + p[2] * t + p[3]),
        [4 / 2**i for i in range(8)],
        [0.19, 0.19, 0.12, 0.14],
        [0.25, 0.39, 0.415, 0.39],
    ),
    "two decays": (
        lambda p, t: p[0] * exp(-p[1] * t) + p[2] * exp(-p[3] * t),
        TENTHS,
        [1, 1, 5, 10],
        [1, 2, 1, 4],
    ),
    "logistic": (
        lambda p, t: p[0] / (1 + exp(p[1] - p[2] * t)),
        range(9, 80, 8),
        [72, 2.6, 0.067],
        [100, 1, 0.1],
    ),
    "Richards": (
        lambda p, t: p[0] / (1 + exp(p[1] - p[2] * t)) ** (1 / p[3]),
        range(1, 16),
        [700, 5.3, 0.76, 1.3],
        [100, 10, 1, 1],
    ),
    "rise": (
        lambda p, t: p[0] * (1 - exp(-p[1] * t)),
        range(70, 800, 55),
        [239, 5.5e-4],
        [500, 1e-4],
    ),
    "power law": (lambda p, t: p[0] * t ** p[1], [1 + t for t in TENTHS], [0.77, 3.9], [1, 5]),
    "Chwirut": (
        lambda p, t: exp(-p[0] * t) / (p[1] + p[2] * t),
        range(1, 9),
        [0.19, 0.006, 0.01],
        [0.1, 0.01, 0.02],
    ),
    "damped wave": (
        lambda p, t: p[0] * exp(-p[1] * t) * cos(p[2] * t),
        TENTHS,
        [2, 1, 6],
        [1, 0, 5],
    ),
    "Hill": (
        lambda p, t: p[0] / (1 + (p[1] / t) ** p[2]),
        [2**i for i in range(9)],
        [10, 20, 1.5],
        [1, 1, 1],
    ),
    "Gompertz": (
        lambda p, t: p[0] * exp(-p[1] * exp(-p[2] * t)),
        range(12),
        [50, 4, 0.5],
        [10, 1, 1],
    ),
    "Lorentzian": (
        lambda p, t: p[0] / (1 + ((t - p[1]) / p[2]) ** 2),
        range(12),
        [3, 6, 1.5],
        [1, 4, 1],
    ),
    "Arrhenius": (
        lambda p, t: p[0] * exp(-p[1] / t),
        range(300, 400, 10),
        [1e7, 5000],
        [1e5, 3000],
    ),
}
PROBLEMS |= {name: (over_pairs(term), start * 4) for name, (term, start) in IN_PAIRS.items()}
PROBLEMS |= {name: (over_links(term), [start] * 10) for name, (term, start) in IN_LINKS.items()}
PROBLEMS |= {name: (over_each(term), [start] * 10) for name, (term, start) in IN_EACH.items()}
PROBLEMS |= {name: (curve(*parts), start) for name, (*parts, start) in CURVES.items()}


def is_minimum(formula, x, point):
    slopes = [formula.diff(each) for each in x]
    curvatures = [[slope.diff(each) for each in x] for slope in slopes]
    function = sympy.lambdify(x, (formula, slopes, curvatures), "mpmath", cse=True)
    with mpmath.workdps(60):
        start = here = mpmath.matrix(point)
        for _ in range(12):
            value, gradient, hessian = function(*here)
            eigenvalues, modes = mpmath.eigsy(mpmath.matrix(hessian))
            along, least = modes.T * mpmath.matrix(gradient), 1e-40 * max(eigenvalues)
            steps = [
                g / e if abs(e) > least else 0 for g, e in zip(along, eigenvalues, strict=True)
            ]
            here = here - modes * mpmath.matrix(steps)
        return (
            all(abs(a - b) <= NEAR * max(1, abs(a)) for a, b in zip(start, here, strict=True))
            and function(*start)[0] - value <= SAME_VALUE * max(1, abs(value))
            and min(eigenvalues) >= -1e-20 * max(eigenvalues)
        )


def main():
    solved = false = 0
    for name, (build, start) in PROBLEMS.items():
        x = sympy.symbols(f"x1:{len(start) + 1}")
        text = str(build(x))
        result = gdcli.minimize(text, x0=dict(zip(map(str, x), start, strict=True)))
        point = [result.solution[str(each)] for each in x]
        is_right = result.converged and is_minimum(sympy.sympify(text, rational=True), x, point)
        solved, false = solved + is_right, false + (result.converged and not is_right)
        if not is_right:
            print(f"{name}: {result.status} at {result.value}", flush=True)
    print(f"{solved} of {len(PROBLEMS)} solved, {false} falsely converged")
    return bool(false)


if __name__ == "__main__":
    sys.exit(main())
