"""`tune` and its SPSA against CMA-ES, on noisy functions, with 400 evaluations each.

python benchmarks/noise.py [SEEDS]

The noise is a tenth of the starting gap. Each figure is the geometric mean of the gap left, as a
share of that. All start in the middle of the bounds; CMA-ES works in the unit cube with a step
of 0.25, and is credited with its distribution's mean, which is its best estimate under noise.
"""

import sys
import warnings
from statistics import geometric_mean

import cma
import numpy as np

import gdcli

BUDGET, NOISE = 400, 0.1


def problem(kind, size, rng):
    """A function on the unit cube whose minimum is 0, and the width of each real bound."""
    best = 0.5 + rng.choice([-1, 1], size) * rng.uniform(0.15, 0.35, size)
    weights = np.geomspace(1, 10, size)
    turn = np.linalg.qr(rng.normal(size=(size, size)))[0]
    functions = {
        "round": lambda d: d @ d,
        "stretched": lambda d: weights @ d**2,
        "rotated": lambda d: weights @ (turn @ d) ** 2,
        "lopsided": lambda d: np.sum(np.exp(3 * d) - 3 * d - 1),
        "mixed scales": lambda d: weights @ d**2,
        "curved valley": lambda d: np.sum(
            100 * (4 * d[1:] + 1 - (4 * d[:-1] + 1) ** 2) ** 2 + 16 * d[:-1] ** 2
        ),
    }
    widths = 10.0 ** rng.integers(-4, 5, size) if kind == "mixed scales" else np.ones(size)
    return lambda u: float(functions[kind](np.asarray(u) - best)), widths


def gaps(kind, size, noise, seed):
    rng = np.random.default_rng([seed, size])
    function, widths = problem(kind, size, rng)
    gap = function(np.full(size, 0.5))

    def measured(u):
        return function(u) + rng.normal(0, noise * gap)

    bounds = {f"x{index}": (0, width) for index, width in enumerate(widths)}
    solutions = [
        gdcli.tune(
            lambda **x: measured(list(x.values()) / widths),
            bounds=bounds,
            budget=BUDGET,
            seed=seed,
            method=method,
        ).solution
        for method in ("model", "spsa")
    ]
    options = {"bounds": [0, 1], "seed": seed + 1, "verbose": -9}
    peer = cma.CMAEvolutionStrategy([0.5] * size, 0.25, options)
    for _ in range(BUDGET // peer.popsize):
        points = peer.ask()
        peer.tell(points, [measured(u) for u in points])
    found = [*(list(solution.values()) / widths for solution in solutions), peer.result.xfavorite]
    return [function(u) / gap for u in found]


def main(seeds="10"):
    warnings.simplefilter("ignore")
    bowls = ("round", "stretched", "rotated", "lopsided", "mixed scales")
    print("| Functions | Variables | Default | `spsa` | CMA-ES | Ratios to CMA-ES |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, kinds in (("five bowls", bowls), ("curved valley", ["curved valley"] * 2)):
        for size in (2, 8, 20):
            draws = enumerate(kind for _ in range(int(seeds)) for kind in kinds)
            runs = [gaps(kind, size, NOISE, seed) for seed, kind in draws]
            *ours, theirs = map(geometric_mean, zip(*runs, strict=True))
            cells = [f"{gap:.2g}" for gap in (*ours, theirs)]
            cells.append(", ".join(f"{gap / theirs:.2g}" for gap in ours))
            print(f"| {name} | {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
