"""Find and prove the global minimum of each function in a file, at default settings.

python benchmarks/global_minima.py global.json [NAME ...]

Each entry has `name`, `expr`, `bounds`, and its published optimum in `minima`.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import gdcli

FOUND, PROVED = 122 / 124, 113 / 124  # the shares that must be
PUBLISHED_ERROR = 1e-6  # of max(1, |f|): some optima are given to only so many digits


class Score(NamedTuple):
    found: bool
    proved: bool
    false: bool  # its bound is beyond the optimum
    seconds: float


def score(problem):
    began = time.process_time()
    result = gdcli.minimize(problem["expr"], bounds=problem["bounds"], global_search=True)
    optimum = min(problem["minima"])
    highest = optimum + PUBLISHED_ERROR * max(1, abs(optimum))
    found = result.converged and result.value <= highest
    scored = Score(found, result.proved, result.bound > highest, time.process_time() - began)
    if not scored.found or not scored.proved or scored.false:
        print(
            f"{problem['name']}: {result.status} at {result.value:.9g} for {optimum:.9g}, "
            f"bound {result.bound:.9g}, {scored.seconds:.1f} s"
        )
    return scored


def main(path, *names):
    problems = json.loads(Path(path).read_text("utf-8"))
    scores = [score(problem) for problem in problems if not names or problem["name"] in names]
    found, proved, false, seconds = zip(*scores, strict=True)
    print(
        f"Of {len(scores)}: {sum(found)} found, {sum(proved)} proved, {sum(false)} false bounds. "
        f"The median took {median(seconds):.2f} s, and the slowest {max(seconds):.1f} s."
    )
    return any(false) or sum(found) / len(scores) < FOUND or sum(proved) / len(scores) < PROVED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
