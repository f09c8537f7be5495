"""Solve a file of constrained problems at default settings, as given and disguised.

python benchmarks/constrained.py constrained.json [DISGUISE ...]

Each entry has `name`, `expr`, `subject_to`, `bounds`, `x0` and the accepted `minima`. A run that
says `converged` anywhere else is listed as such, to be looked into: it is false, or it has found
a local minimum that the file lacks.
"""

import json
import random
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import gdcli

ACCURACY = 1e-7  # the minima are given to eight digits or more


def times(factor, problem, rng):
    return problem | {"expr": f"{factor!r}*({problem['expr']})", "factor": factor}


def moved(problem, rng):
    """The start changed by up to half."""
    x0 = {name: v + rng.uniform(-0.5, 0.5) * (abs(v) or 1) for name, v in problem["x0"].items()}
    return problem | {"x0": x0}


def rescaled(problem, rng):
    """The objective, each constraint and each variable in a unit of its own, up to 1e±12."""
    units = {name: 10 ** rng.uniform(-12, 12) for name in problem["x0"]}
    names = re.compile(rf"\b({'|'.join(units)})\b")

    def respelled(text):
        return names.sub(lambda name: f"({name[0]}/{units[name[0]]!r})", text)

    def constraint(text):
        left, relation, right = re.split("(<=|>=|=)", respelled(text))
        unit = 10 ** rng.uniform(-12, 12)
        return f"{unit!r}*({left}) {relation} {unit!r}*({right})"

    changes = {
        "expr": respelled(problem["expr"]),
        "subject_to": [*map(constraint, problem["subject_to"])],
        "x0": {name: value * units[name] for name, value in problem["x0"].items()},
        "bounds": {
            name: [side and side * units[name] for side in sides]
            for name, sides in problem["bounds"].items()
        },
    }
    return times(10 ** rng.uniform(-12, 12), problem | changes, rng)


DISGUISES = {
    "given": partial(times, 1),
    "1e6": partial(times, 1e6),
    "1e-6": partial(times, 1e-6),
    "rescaled": rescaled,
    "moved": moved,
    "no-start": lambda problem, rng: problem | {"x0": None},
}


def outcome(problem):
    options = {key: problem[key] for key in ("subject_to", "bounds", "x0")}
    result = gdcli.minimize(problem["expr"], **options)
    value = result.value / problem.get("factor", 1)
    if not result.converged:
        return "failed", f"{result.status} at {value}"
    if any(abs(value - best) <= ACCURACY * max(1, abs(best)) for best in problem["minima"]):
        return "solved", ""
    return "elsewhere", f"converged at {value}"


def main(path, *disguises):
    problems, missed = json.loads(Path(path).read_text("utf-8")), 0
    for disguise in disguises or DISGUISES:
        counts = Counter()
        for problem in problems:
            kind, why = outcome(DISGUISES[disguise](problem, random.Random(problem["name"])))
            counts[kind] += 1
            if why:
                print(f"  {problem['name']}: {why}")
        solved, elsewhere = counts["solved"], counts["elsewhere"]
        print(f"{disguise}: {solved} of {len(problems)} solved, {elsewhere} converged elsewhere")
        missed += len(problems) - solved
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
