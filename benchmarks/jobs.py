"""The jobs that speed.py times. As a script, it does a job's bulky work:

python jobs.py NAME               writes its input files
python jobs.py NAME RESULT.json   prints the result's status, and what its peer would print

That is for another process, since a child inherits its parent's peak memory.
"""

import json
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tables
from peaks import KINDS, spectrum
lazy import numpy as np
lazy import pandas as pd

lazy import gdcli

PEERS = Path(__file__).resolve().parent / "peers"
CUBIC = "x**3-2*x**2+6"
RASTRIGIN = "+".join(f"(x{i}-{i}/7)**2-10*cos(2*pi*(x{i}-{i}/7))+10" for i in range(5))
BOX = {f"x{i}": (-5, 5) for i in range(5)}
PEAKS = "y = a*exp(-k*x)+b*exp(-((x-m)/s)**2)+c*exp(-((x-n)/u)**2)"
START = {"a": 90, "k": 0.012, "b": 90, "m": 105, "s": 22, "c": 75, "n": 150, "u": 20}
DECAY = "y = a*exp(-t/tau)+c"
WEIBULL = "failed*(log(k/lam)+(k-1)*log(hours/lam))-(hours/lam)^k"


def least_value(result):
    return [result.get("rss", result["value"])]


class Job(NamedTuple):
    name: str
    arguments: list[str]
    call: str  # the same through the Python API
    peer: list[str]  # prints its value, or its RSS, last
    targets: str  # first run, repeat
    write: Callable[[], object] = lambda: None
    answer: Callable[[dict], list[float]] = least_value  # what the peer prints, from our JSON
    needs: str = "scipy"  # a package that the peer imports


def script(name, *arguments):
    return [sys.executable, str(PEERS / name), *arguments]


def chain(size):
    """A smooth, coupled, convex function."""
    own = (f"{1 + i % 7}*(x{i}-{i % 5})**2+exp(x{i}/9)" for i in range(size))
    links = (f"(x{i}-x{i + 1})**4/20" for i in range(size - 1))
    return "+".join([*own, *links])


def write_columns(path, columns):
    if not Path(path).exists():
        table = pd.DataFrame(columns())
        write = table.to_excel if path.endswith(".xlsx") else table.to_csv
        write(path, index=False, float_format="%.8g")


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
        partial(write_columns, path, partial(tables.peaks, rows)),
    )


def programme(name, formula, constraints, peer, targets, **named):
    """`named` are options that take a number, or for each name a number or a pair of them."""
    arguments = ["minimize", formula, *(f"--subject-to={text}" for text in constraints)]
    for option, values in named.items():
        if not isinstance(values, dict):
            arguments += [f"--{option}", str(values)]
            continue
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


def written_programme(variables=160, limits=100):
    """Every limit has every variable."""
    rng = random.Random(0)
    table = [[rng.randint(10, 500) / 100 for _ in range(variables)] for _ in range(limits)]
    table = [[*row, round(sum(row) * rng.uniform(0.3, 1), 1)] for row in table]
    table.append([-rng.randint(10, 90) / 10 for _ in range(variables + 1)])
    *sides, cost = ("".join(f"{c:+}x{j}" for j, c in enumerate(row[:-1])) for row in table)
    rows = [f"{side} <= {row[-1]}" for side, row in zip(sides, table, strict=False)]
    return Job(
        f"Linear, {variables} variables, {limits} full rows written out, linprog",
        ["minimize", f"0{cost}", "--bounds", "0:", *(f"--subject-to={row}" for row in rows)],
        f"minimize('0{cost}', bounds=(0, None), subject_to=open('rows.txt').readlines())",
        script("linear.py", "table.txt"),
        "none, 1",
        lambda: (np.savetxt("table.txt", table), Path("rows.txt").write_text("\n".join(rows))),
    )


def analysis(name, path, columns, peer, answer=least_value, **options):
    """A fit with no start values, and with the general targets. A list repeats its option."""
    arguments = [
        f"--{option.replace('_', '-')}={value}"
        for option, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    call, write = f"fit({path!r}, **{options})", partial(write_columns, path, columns)
    peer = script(peer[0], path, *peer[1:])
    return Job(name, ["fit", path, *arguments], call, peer, "none, 0.5", write, answer)


def decay(name, rows, peer=("decay.py",), suffix="csv", **options):
    path, columns = f"decay{rows}.{suffix}", partial(tables.decay, rows)
    return analysis(f"{name}, {rows:,} rows", path, columns, peer, **{"model": DECAY} | options)


def prediction(name, path, columns, solve=None):
    def write():
        write_columns(path, columns)
        Path("decay.json").write_text(json.dumps(gdcli.fit(tables.decay(40), DECAY).to_dict()))

    return Job(
        name,
        ["predict", "decay.json", path, *(["--solve", solve] if solve else [])],
        f"predict('decay.json', {path!r}, solve={solve!r})",
        script("predict.py", "decay.json", path, *(["solve"] if solve else [])),
        "none, 0.5",
        write,
        lambda result: [np.mean(result["columns"][solve or "prediction"])],
    )


def network(library, peer, needs):
    """Its answer is the RMSE on new rows."""

    def write():
        write_columns("training.csv", partial(tables.friedman, 180_000, 0))
        write_columns("new.csv", partial(tables.friedman, 50_000, 1))

    def error(saved):
        misses = gdcli.predict(saved, "new.csv").columns["prediction"] - pd.read_csv("new.csv").y
        return [np.sqrt(np.mean(misses**2))]

    return Job(
        f"Network, 180,000 rows, {library}",
        ["train", "training.csv", "--y", "y"],
        "train('training.csv', 'y')",
        script(peer, "training.csv", "new.csv"),
        "0.5, 0.5",
        write,
        error,
        needs,
    )


JOBS = [
    Job(
        "Small minimize",
        ["minimize", CUBIC, "--lr", "0.1", "--x0", "2"],
        f"minimize({CUBIC!r}, lr=0.1, x0=2)",
        script("minimize.py", CUBIC, "2", "BFGS"),
        "0.5, 0.1",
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
    programme(
        "Rosenbrock's chain, written out",
        "+".join(f"100(x{i + 1}-x{i}^2)^2+(1-x{i})^2" for i in range(1, 2_000)),
        [],
        script("rosenbrock.py"),
        "none, 0.5",
        x0=0,
    ),
    written_programme(),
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
        partial(write_columns, "mixed.csv", tables.mixed_units),
    ),
    Job(
        "Logistic, 1,000,000 rows, scikit-learn",
        ["fit", "binary.csv", "--loss", "binomial"],
        "fit('binary.csv', loss='binomial')",
        script("logistic.py", "binary.csv"),
        "none, 0.4",
        partial(write_columns, "binary.csv", tables.yes_or_no),
        lambda result: [*result["solution"].values()],
    ),
    decay("Redundant, no start", 1_000_000, model="y = a*exp(b-t/tau)+c"),
    decay("Under a constraint", 1_000_000, ("decay.py", "tied"), subject_to="a+c = 6"),
    decay(
        "Three models compared",
        100_000,
        ("decay.py", "compared"),
        model=[DECAY, "y = a*exp(-t/tau)", "y = a*exp(-t/tau)+b*exp(-t/s)+c"],
    ),
    decay("Errors in x, ODRPACK", 100_000, ("orthogonal.py",), sigma="0.1", sigma_x="0.05"),
    decay("A workbook", 100_000, suffix="xlsx"),
    analysis(
        "A typed likelihood, 1,000,000 rows",
        "lifetimes.csv",
        partial(tables.lifetimes, 1_000_000),
        ["weibull.py"],
        lambda result: [-result["loglik"]],
        likelihood=WEIBULL,
    ),
    analysis(
        "300 by 200 crossed levels, 30,000 rows, least_squares",
        "crossed.csv",
        tables.crossed,
        ["crossed.py"],
        model="y = a[site]*exp(-k[batch]*t)",
    ),
    analysis(
        "2,000 groups of 12 rows",
        "screen.csv",
        partial(tables.screen, 2_000),
        ["groups.py"],
        lambda result: [sum(group["rss"] for group in result["groups"].values())],
        model="od = low+(high-low)/(1+(ec50/dose)^hill)",
        by="compound",
    )._replace(targets="none, 1"),
    prediction("Predict, 1,000,000 rows", "decay1000000.csv", partial(tables.decay, 1_000_000)),
    prediction("Predict --solve, 100,000 rows", "read.csv", partial(tables.readings, 100_000), "t"),
    network("scikit-learn", "network.py", "sklearn"),
    network("PyTorch", "network_torch.py", "torch"),
]

# Formulas with no peer: for a size, the text and the options. Then two sizes.
GROWING = {
    "Variables written out": (lambda size: [chain(size), "--x0", "1.1"], 1_250, 5_000),
    "A tower of powers": (lambda size: ["^".join("x" * size), "--x0", "1.1"], 5_000, 20_000),
    "Isotonic regression": (
        lambda size: [
            f"sum((x[i]-i/{size}-sin(i^2)/5)^2, i=1..{size})",
            f"--subject-to=x[i] <= x[i+1] for i=1..{size - 1}",
        ],
        10_000,
        100_000,
    ),
}


def main(name, path=None):
    job = next(job for job in JOBS if job.name == name)
    if path is None:
        job.write()
    else:
        result = json.loads(Path(path).read_text("utf-8"))
        print(result["status"], *job.answer(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
