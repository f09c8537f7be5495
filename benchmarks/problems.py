"""Solve a file of test functions at default settings, as given and disguised.

python benchmarks/problems.py minimize.json [ROUNDS]

Each entry has `name`, `expr`, `x0` or `bounds` or both, and the accepted `minima`. Each round
after the first multiplies f by 1e7 or 1e-7, moves the start or shifts the box, and reseeds.
"""

import json
import random
import sys
from pathlib import Path

import gdcli


def fault(problem, round_number):
    rng = random.Random(f"{problem['name']} {round_number}")
    factor = (1, 1e7, 1e-7)[round_number % 3]
    moved = round_number > 2
    if "x0" in problem:
        start = {
            name: value + moved * rng.uniform(-0.2, 0.2) * (abs(value) or 1)
            for name, value in problem["x0"].items()
        }
        bounds = {name: tuple(ends) for name, ends in problem.get("bounds", {}).items()}
        options = {"x0": start, "bounds": bounds or None}
    else:
        bounds = {}
        for name, (low, high) in problem["bounds"].items():
            shift = moved * rng.uniform(-0.1, 0.1) * (high - low)
            bounds[name] = (low + shift, high + shift)
        options = {"bounds": bounds, "global_search": True}
    result = gdcli.minimize(f"{factor}*({problem['expr']})", seed=round_number, **options)
    value = result.value / factor
    found = any(abs(value - best) <= 1e-8 * max(1, abs(best)) for best in problem["minima"])
    return None if found and result.converged else f"{result.status} at {value}"


def main(path, rounds="12"):
    problems = json.loads(Path(path).read_text("utf-8"))
    runs = [(problem, number) for problem in problems for number in range(int(rounds))]
    faults = [(problem, number, why) for problem, number in runs if (why := fault(problem, number))]
    for problem, number, why in faults:
        print(f"{problem['name']}, round {number}: {why}")
    print(f"{len(runs) - len(faults)} of {len(runs)} runs converge to an accepted minimum")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
