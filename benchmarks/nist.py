"""The scorecard on NIST's certified regression problems. Exits 1 if any target is missed.

python benchmarks/nist.py FOLDER [SEEDS]

FOLDER holds problems.json and one CSV file for each problem.
"""

import json
import math
import sys
from pathlib import Path

import gdcli

# Lanczos1's residuals are at the rounding of its data, so its errors and RSS cannot be matched.
ROUNDING_ONLY = 1e-20


def digits(found, certified):
    """The fewest correct digits among the values."""
    errors = [
        math.inf if found[name] is None else abs(found[name] - value) / (abs(value) or 1)
        for name, value in certified.items()
    ]
    return -math.log10(max(*errors, 1e-15))


def main(folder, seeds="1"):
    scores = {}

    def score(check, name, value, least):
        scores.setdefault(check, []).append((value >= least, value, name))

    for problem in json.loads(Path(folder, "problems.json").read_text("utf-8")):
        name, path = problem["name"], Path(folder, problem["name"] + ".csv")
        for index, start in enumerate(problem["starts"] or [None], 1):
            fit = gdcli.fit(path, problem["model"], x0=start)
            correct = digits(fit.solution, problem["certified"]) * fit.converged
            if start:
                score("Nonlinear, started: parameters to 8 digits", f"{name}/{index}", correct, 8)
            else:
                score("Linear: parameters to 7 digits", name, correct, 7)
            if not 0 < problem["rss"] < ROUNDING_ONLY:
                score("Standard errors to 4 digits", name, digits(fit.stderr, problem["stderr"]), 4)
        for seed in range(int(seeds) * bool(problem["starts"])):
            fit = gdcli.fit(path, problem["model"], seed=seed)
            certified = {"rss": max(problem["rss"], ROUNDING_ONLY)}
            correct = digits({"rss": max(fit.rss, ROUNDING_ONLY)}, certified) * fit.converged
            score("No start values: RSS to 6 digits", f"{name}/{seed}", correct, 6)
    for check, results in scores.items():
        misses = [f"{name} ({value:.1f})" for passed, value, name in results if not passed]
        _, worst, name = min(results)
        print(
            f"{check}: {len(results) - len(misses)} of {len(results)}; least {worst:.1f} ({name})"
        )
        if misses:
            print("  missed:", ", ".join(misses))
    return not all(passed for results in scores.values() for passed, _, _ in results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
