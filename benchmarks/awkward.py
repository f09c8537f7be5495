"""Verdicts on generated awkward formulas, each checked in high precision. Exits 1 on a miss.

python benchmarks/awkward.py [COUNT] [SEED]

A formula is a sum of shapes of one variable, such as a kink, an asymptote or an edge. Each shape
takes its own coordinate, which is a variable less a straight or curved function of the one before,
so valleys are coupled and bent. The sum has a minimum exactly where every shape has one, and the
shapes' minima are known. That is the check, in 60 digits, with nothing taken from gdcli.
"""

import random
import statistics
import sys
import time
from typing import NamedTuple

import mpmath

import gdcli

MOST_MISSED, MOST_SECONDS = 0.01, 5
NEAR = 2e-3  # a flat minimum that doubles cannot place more closely
INF = float("inf")


class Shape(NamedTuple):
    text: str  # in U
    minima: tuple = ()  # the ranges of U that are local minima
    is_global: bool = True  # descent leads to one from anywhere


def at(*places):
    return tuple((place, place) for place in places)


WITH_MINIMA = [
    *(
        Shape(text, at(0))
        for text in (
            *("U**2", "U**4", "U**6", "cosh(U)", "sqrt(1+U**2)", "log(1+U**2)", "exp(U)-U"),
            *("abs(U)", "3*abs(U)+U", "max(U,-2*U)", "abs(U)+U**2", "abs(U)**3", "abs(U)**1.5"),
            *("sqrt(abs(U))", "sqrt(U**2)", "hypot(U,0)", "abs(U)+0.5*sin(U)", "U**2+abs(U)**2.5"),
            *("U**1.5", "sqrt(U)", "U**2.5+U", "sqrt(U)+U**2", "U**0.3"),
            *("cosh(U)-1-U**2/2", "(U+1)**2-2*U", "(U+1)**4-4*(U+1)**3+6*(U+1)**2-4*U"),
            *("where(U<0,1-U,U)", "where(U<0,U**2,3*U)"),
        )
    ),
    Shape("(U**2-1)**2", at(-1, 1)),
    Shape("abs(U**2-1)", at(-1, 1)),
    Shape("U-log(U)", at(1)),
    Shape("-sqrt(1-U**2)", at(0)),
    Shape("sqrt(1-U**2)", at(-1, 1)),
    Shape("asin(U)", at(-1)),
    Shape("max(0,1-U)", ((1, INF),)),
    Shape("max(0,1-U)**2", ((1, INF),)),
    Shape("abs(U-1)+abs(U+1)", ((-1, 1),)),
    Shape("0*U", ((-INF, INF),)),
    Shape("U**3-3*U", at(1), is_global=False),
    Shape("-exp(-U**2)", at(0), is_global=False),
    Shape("abs(U)-U**2", at(0), is_global=False),
    Shape("min(U**2,1)", ((0, 0), (1, INF), (-INF, -1)), is_global=False),
]
WITHOUT = [
    Shape(text)
    for text in (
        *("U", "U**3", "U**5", "-U**2", "-U**4", "U*abs(U)", "-abs(U)", "cbrt(U)", "U+sin(U)"),
        *("tanh(U)", "erf(U)", "atan(U)", "exp(U)", "exp(-U**2)", "1/(1+U**2)", "U/(1+abs(U))"),
        *("U/sqrt(1+U**2)", "log(1+exp(U))", "sqrt(1+U**2)-U", "-log(1+U**2)", "-sqrt(U)"),
        *("log(abs(U))", "1/U", "-1/U**2", "atan(1/U)", "U/abs(U)+abs(U)", "where(U>0,U,1-U)"),
        *("abs(U)+(1-cos(U))/U**2", "(exp(U)-1-U)/U**2+abs(U)", "(U+1)**3-3*(U+1)**2+3*U"),
    )
]
COUPLINGS = ["0", "0", "V", "-V", "0.3*V", "-7*V", "V**2", "sin(V)", "V**3/9"]
OUTER = ["F", "F", "F", "F", "1e-9*(F)", "1e9*(F)", "F+1000", "asinh(F)"]  # each rises with F
EXACT = {**vars(mpmath), "where": lambda holds, then, otherwise: then if holds else otherwise}


class Case(NamedTuple):
    formula: str
    options: dict
    parts: list  # each shape, with its coordinate


def generate(rng):
    names = "xyzw"[: rng.choice([1, 2, 2, 2, 3, 3, 4])]
    shapes = [rng.choice(WITH_MINIMA) for _ in names]
    if rng.random() < 0.4:
        shapes[rng.randrange(len(names))] = rng.choice(WITHOUT)
    coordinates = []
    for index, name in enumerate(names):
        coupling = rng.choice(COUPLINGS).replace("V", names[index - 1]) if index else "0"
        shift = rng.choice([0, 0, 1, -2, 0.3, 10])
        terms = [name, *(f"({term})" for term in (coupling, str(shift)) if term != "0")]
        coordinates.append("(" + "-".join(terms) + ")")
    parts = list(zip(shapes, coordinates, strict=True))
    total = "+".join(
        f"{rng.choice([1, 1, 3, 0.1])}*({shape.text.replace('U', u)})" for shape, u in parts
    )
    return Case(rng.choice(OUTER).replace("F", total), _options(rng, names, shapes), parts)


def _options(rng, names, shapes):
    """Mostly none. A start needs a formula that has a value everywhere."""
    is_total = all(_has_value(shape, u) for shape in shapes for u in (-3, -1, 0, 1, 3))
    if not is_total or rng.random() < 0.5:
        return {}
    start = {name: rng.choice([0, 1, round(rng.uniform(-3, 3), 1)]) for name in names}
    return {"x0": start} | ({"lr": 0.05, "max_iter": 2_000} if rng.random() < 0.2 else {})


def _has_value(shape, u):
    try:
        value = eval(shape.text, EXACT, {"U": mpmath.mpf(u)})
    except ZeroDivisionError:
        return False
    return isinstance(value, int | mpmath.mpf) and mpmath.isfinite(value)


def is_minimum(case, solution):
    with mpmath.workdps(60):
        point = {name: mpmath.mpf(value) for name, value in solution.items()}
        places = [(shape, eval(u, EXACT, point)) for shape, u in case.parts]
        return all(
            any(low - NEAR <= u <= high + NEAR for low, high in shape.minima) for shape, u in places
        )


class Attempt(NamedTuple):
    case: Case
    said: str
    seconds: float
    is_findable: bool
    is_false: bool
    is_missed: bool


def attempt(seed):
    case, began = generate(random.Random(seed)), time.process_time()
    try:
        result = gdcli.minimize(case.formula.replace("where", "if"), **case.options)
        said, converged = f"{result.status}: {result.message}", result.converged
    except gdcli.InputError as error:
        said, converged = str(error), False
    seconds = time.process_time() - began
    is_findable = "lr" not in case.options and all(s.minima and s.is_global for s, _ in case.parts)
    is_false = converged and not is_minimum(case, result.solution)
    return Attempt(case, said, seconds, is_findable, is_false, is_findable and not converged)


def main(count="2000", seed="0"):
    attempts = []
    for index in range(int(count)):
        attempts.append(one := attempt(f"{seed} {index}"))
        faults = {
            "false": one.is_false,
            "missed": one.is_missed,
            "slow": one.seconds > MOST_SECONDS,
        }
        for word in (word for word, applies in faults.items() if applies):
            print(word, index, *one.case[:2], f"{one.seconds:.1f} s,", one.said, flush=True)
    _, _, times, *counts = zip(*attempts, strict=True)
    findable, false, missed = map(sum, counts)
    print(
        f"{count} formulas: {false} falsely converged, {missed} of {findable} minima missed; "
        f"{statistics.mean(times):.2f} s on average, and at most {max(times):.1f} s"
    )
    return bool(false or max(times) > MOST_SECONDS or missed > MOST_MISSED * findable)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
