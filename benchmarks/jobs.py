"""The jobs that speed.py times. As a script, it writes one job's input files.

They are written by another process, since a child inherits its parent's peak memory.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from peaks import KINDS, spectrum
lazy import numpy as np
lazy import pandas as pd

PEERS = Path(__file__).resolve().parent / "peers"
CUBIC = "x**3-2*x**2+6"
RASTRIGIN = "+".join(f"(x{i}-{i}/7)**2-10*cos(2*pi*(x{i}-{i}/7))+10" for i in range(5))
BOX = {f"x{i}": (-5, 5) for i in range(5)}
PEAKS = "y = a*exp(-k*x)+b*exp(-((x-m)/s)**2)+c*exp(-((x-n)/u)**2)"
START = {"a": 90, "k": 0.012, "b": 90, "m": 105, "s": 22, "c": 75, "n": 150, "u": 20}


class Job(NamedTuple):
    name: str
    arguments: list[str]
    call: str  # the same through the Python API
    peer: list[str]  # prints its value, or its RSS, last
    targets: str  # first run, repeat
    write: Callable[[], object] = lambda: None
    has_coefficients: bool = False  # the peer prints those instead


def script(name, *arguments):
    return [sys.executable, str(PEERS / name), *arguments]


def chain(size):
    """A smooth, coupled, convex function."""
    own = (f"{1 + i % 7}*(x{i}-{i % 5})**2+exp(x{i}/9)" for i in range(size))
    links = (f"(x{i}-x{i + 1})**4/20" for i in range(size - 1))
    return "+".join([*own, *links])


def write_columns(path, columns):
    if not Path(path).exists():
        pd.DataFrame(columns()).to_csv(path, index=False, float_format="%.8g")


def peaks(rows):
    x = np.linspace(1, 250, rows)
    y = 99 * np.exp(-0.011 * x) + 101 * np.exp(-(((x - 107) / 23.5) ** 2))
    y += 72 * np.exp(-(((x - 153) / 19.5) ** 2))
    return {"x": x, "y": y + np.random.default_rng(0).normal(0, 2.5, rows)}


def mixed_units():
    rng, units = np.random.default_rng(0), np.array([1e-3, 1, 50, 1e4, 3e6])
    inputs = (rng.normal(size=(10**6, 5)) + rng.normal(size=(10**6, 1)) + np.arange(5)) * units
    y = inputs @ (rng.normal(size=5) / units) + 7 + rng.normal(size=10**6)
    return {**dict(zip("abcde", inputs.T, strict=True)), "y": y}


def yes_or_no():
    rng, units = np.random.default_rng(0), np.array([1e-3, 1, 50, 1e4, 3e6, 0.2])
    plain = rng.normal(size=(10**6, 6)) + rng.normal(size=(10**6, 1))
    y = plain @ rng.normal(size=6) - 0.7 > rng.logistic(size=10**6)
    return {**dict(zip("abcdef", ((plain + np.arange(6)) * units).T, strict=True)), "y": 1 * y}


def many_variables(size):
    formula = chain(size)
    return Job(
        f"{size:,} variables, L-BFGS-B",
        ["minimize", formula, "--x0", "1"],
        f"minimize({formula!r}, x0=1)",
        script("minimize.py", formula, "1", "L-BFGS-B"),
        "0.25, 0.1",
    )


def redundant(rows):
    """With a factor too many, against gdcli's own fit without it."""
    sound, model = fit("started", rows, ""), PEAKS.replace("a*exp", "r*a*exp")
    return Job(
        f"Fit, {rows:,} rows, redundant, the sound fit",
        [*sound.arguments[:3], model, "--x0", f"{sound.arguments[-1]},r=1"],
        f"fit({sound.arguments[1]!r}, {model!r}, x0={START | {'r': 1}})",
        [sys.executable, "-c", f"import gdcli; print(gdcli.{sound.call}.rss)"],
        "none, 1.5",
        sound.write,
    )


def fit(name, rows, targets, started=True, peer=None):
    path, start = f"peaks{rows}.csv", ",".join(f"{k}={v}" for k, v in START.items())
    return Job(
        f"Fit, {rows:,} rows, {name}",
        ["fit", path, "--model", PEAKS, *["--x0", start] * started],
        f"fit({path!r}, {PEAKS!r}, x0={START if started else None})",
        peer or script("fit.py", path),
        targets,
        partial(write_columns, path, partial(peaks, rows)),
    )


def programme(name, formula, constraints, peer, targets, **named):
    """`named` are options that take a number, or a pair of them, for each name."""
    arguments = ["minimize", formula, *(f"--subject-to={text}" for text in constraints)]
    for option, values in named.items():
        pairs = (
            f"{key}={':'.join(map(str, value)) if option == 'bounds' else value}"
            for key, value in values.items()
        )
        arguments += [f"--{option}", ",".join(pairs)]
    call = f"minimize({formula!r}, subject_to={constraints}, **{named})"
    return Job(name, arguments, call, peer, targets)


def control(name, length, cost, slopes, ends, bounds, start, steps=5_000):
    """Two states x and y and a control u, by the trapezoidal rule. # stands for the index."""

    def over_step(term):
        return f"({term.replace('#', 'i')}+{term.replace('#', 'i+1')})*{length}/(2n)"

    return programme(
        f"Control of a {name}, {3 * steps:,} variables, CasADi and Ipopt",
        f"sum({over_step(cost)}, i=0..n-1)",
        [
            f"{state}[i+1]-{state}[i] = {over_step(slope)} for i=0..n-1"
            for state, slope in zip("xy", slopes, strict=True)
        ],
        script("control.py", name, str(steps)),
        "none, 1",
        fix={"n": steps, **ends},
        bounds=bounds,
        x0=dict.fromkeys("xyu", start),
    )


def absolute(terms):
    return programme(
        f"{terms:,} abs terms, 30 variables, linprog",
        f"sum(abs(sum(sin(i*j+j^2)*x[j], j=1..30)-cos(i^2)), i=1..{terms})",
        [],
        script("absolute.py", str(terms)),
        "none, 1",
    )


def many_peaks():
    model, data, truth, _ = spectrum(KINDS["touching"], 0)
    names = ["b", *(f"{letter}{i}" for i in range(20) for letter in "ams")]
    starts = [truth[name] + 2 if "m" in name else truth[name] * 1.1 for name in names]
    return Job(
        "20 peaks, 2,000 rows, no start",
        ["fit", "spectrum.csv", "--model", model],
        f"fit('spectrum.csv', {model!r})",
        script("spectrum.py", "spectrum.csv", *map(str, starts)),
        "none, 2",
        partial(write_columns, "spectrum.csv", lambda: data),
    )


JOBS = [
    Job(
        "Small minimize",
        ["minimize", CUBIC, "--lr", "0.1", "--x0", "2"],
        f"minimize({CUBIC!r}, lr=0.1, x0=2)",
        script("minimize.py", CUBIC, "2", "BFGS"),
        "0.5, 0.15",
    ),
    Job(
        "Small minimize, 2 variables",
        ["minimize", "(1-x)**2+100*(y-x**2)**2", "--x0", "-1"],
        "minimize('(1-x)**2+100*(y-x**2)**2', x0=-1)",
        script("minimize.py", "(1-x)**2+100*(y-x**2)**2", "-1", "BFGS"),
        "0.5, 0.15",
    ),
    many_variables(300),
    many_variables(2_000),
    Job(
        "Global, 5 variables, dual annealing",
        ["minimize", RASTRIGIN, "--global", "--bounds", ",".join(f"{x}=-5:5" for x in BOX)],
        f"minimize({RASTRIGIN!r}, global_search=True, bounds={BOX})",
        script("anneal.py"),
        "none, 0.5",
    ),
    programme(
        "Design, 4 variables, 2 constraints, SLSQP",
        "a*d*(a+b+c)+c",
        ["a*b*c*d >= 25", "a^2+b^2+c^2+d^2 = 40"],
        script("slsqp.py"),
        "none, 0.3",
        bounds=dict.fromkeys("abcd", (1, 5)),
        x0={"a": 1, "b": 5, "c": 5, "d": 1},
    ),
    control(
        "beam",
        length=1,
        cost="u[#]^2+350cos(y[#])",
        slopes=("sin(y[#])", "u[#]"),
        ends=dict.fromkeys(["x[0]", "x[5000]", "y[0]", "y[5000]"], 0),
        bounds={"x": (-0.05, 0.05), "y": (-1, 1)},
        start=0.01,
    ),
    control(
        "circuit",
        length=10,
        cost="x[#]^2+y[#]^2+u[#]^2",
        slopes=("(1-y[#]^2)*x[#]-y[#]+u[#]", "x[#]+sin(x[#])/5"),
        ends={"x[0]": 0, "y[0]": 1},
        bounds={"u": (-0.75, 0.75)},
        start=0,
    ),
    programme(
        "Rosenbrock's chain, 2,000 variables, L-BFGS-B",
        "sum(100(x[i+1]-x[i]^2)^2+(1-x[i])^2, i=1..1999)",
        [],
        script("rosenbrock.py"),
        "none, 0.5",
        x0={"x": 0},
    ),
    absolute(150),
    absolute(2_000),
    fit("started", 1_000, "0.75, 0.25"),
    fit("gnuplot", 1_000, "none, 1.5", peer=["gnuplot", str(PEERS / "fit.gp")]),
    many_peaks(),
    fit("started", 1_000_000, "0.5, 0.25"),
    fit("no start", 1_000_000, "1, 0.75", started=False),
    redundant(1_000_000),
    fit("started", 10_000_000, "memory 0.5"),
    Job(
        "SGD, 1,000,000 rows, scikit-learn",
        ["fit", "mixed.csv", "--method", "sgd"],
        "fit('mixed.csv', method='sgd')",
        script("sgd.py", "mixed.csv"),
        "0.5, 0.5",
        partial(write_columns, "mixed.csv", mixed_units),
    ),
    Job(
        "Logistic, 1,000,000 rows, scikit-learn",
        ["fit", "binary.csv", "--loss", "binomial"],
        "fit('binary.csv', loss='binomial')",
        script("logistic.py", "binary.csv"),
        "none, 0.4",
        partial(write_columns, "binary.csv", yes_or_no),
        has_coefficients=True,
    ),
]

if __name__ == "__main__":
    next(job for job in JOBS if job.name == sys.argv[1]).write()
