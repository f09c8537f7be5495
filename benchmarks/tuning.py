"""`tune` at its defaults against four peers, at 30, 60 and 150 runs.

python benchmarks/tuning.py [development|held-out] [SEEDS] [KEPT.json]

A gap is the true value at the recommended setting, as a share of that in the middle of the bounds.
Each figure is a geometric mean. The peers are slow, so KEPT.json keeps their gaps.
"""

import json
import sys
import warnings
from pathlib import Path
from statistics import geometric_mean

from peers.tuners import PEERS
from tuning_functions import DEVELOPMENT, HELD_OUT, Program

import gdcli

BUDGETS = (30, 60, 150)
SOLVED = 1e-6  # a smaller gap counts as this, or digits that nobody needs would decide the mean


def tuned(program, budgets, seed):
    space = {"bounds": program.bounds, "integer": program.integer, "choice": program.choice}
    return [gdcli.tune(program, **space, budget=budget, seed=seed).solution for budget in budgets]


def gaps(tuner, case, seed):
    program = Program(case, seed)
    return [1.0 if program.crashes(s) else program.gap(s) for s in tuner(program, BUDGETS, seed)]


def peer_gaps(name, case, seed, path):
    kept = json.loads(path.read_text()) if path and path.exists() else {}
    key = f"{name}: {case}: {seed}"
    if key not in kept:
        kept[key] = gaps(PEERS[name], case, seed)
        if path:
            path.write_text(json.dumps(kept))
    return kept[key]


def means(rows):
    return [geometric_mean(max(g, SOLVED) for g in column) for column in zip(*rows, strict=True)]


def lowest(rows):
    return [min(column) for column in zip(*rows, strict=True)]


def show(label, figures):
    print(f"| {label} | {' | '.join(figures)} |", flush=True)


def main(which="held-out", seeds="3", kept=None):
    warnings.simplefilter("ignore")
    seeds, kept = range(int(seeds)), kept and Path(kept)
    ours, theirs, best_each = [], {name: [] for name in PEERS}, []
    show("gdcli / the function's best peer", [f"{budget} runs" for budget in BUDGETS])
    for case in {"development": DEVELOPMENT, "held-out": HELD_OUT}[which]:
        ours.append(means(gaps(tuned, case, seed) for seed in seeds))
        for name, rows in theirs.items():
            rows.append(means(peer_gaps(name, case, seed, kept) for seed in seeds))
        best_each.append(lowest(rows[-1] for rows in theirs.values()))
        show(case, [f"{a:.2g} / {b:.2g}" for a, b in zip(ours[-1], best_each[-1], strict=True)])
    for name, rows in {"gdcli": ours, **theirs}.items():
        show(name, [f"{gap:.2g}" for gap in means(rows)])
    best = lowest(map(means, theirs.values()))
    for label, peer in (("the best peer", best), ("each function's best", means(best_each))):
        show(f"Ratio to {label}", [f"{a / b:.2f}" for a, b in zip(means(ours), peer, strict=True)])


if __name__ == "__main__":
    main(*sys.argv[1:])
