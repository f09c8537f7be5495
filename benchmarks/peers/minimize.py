"""minimize.py FORMULA START METHOD: SymPy derives the gradient, and SciPy descends."""

import sys
from collections import defaultdict

import sympy
from scipy.optimize import minimize

text, start, method = sys.argv[1:]
sys.setrecursionlimit(100_000)  # a long sum needs it
# Term by term, since parsing or deriving a long sum whole takes quadratic time.
terms = [sympy.sympify(term) for term in text.split("+")]
slopes = defaultdict(list)
for term in terms:
    for name in term.free_symbols:
        slopes[name].append(term.diff(name))
names = sorted(slopes, key=str)
outputs = sympy.Add(*terms), [sympy.Add(*slopes[name]) for name in names]
function = sympy.lambdify([names], outputs, "math", docstring_limit=0)
print(minimize(function, [float(start)] * len(names), jac=True, method=method).fun)
