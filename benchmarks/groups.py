"""Many dose–response curves with no start values, against a loop of curve_fit with good ones.

python benchmarks/groups.py [CURVES [SEED [RUNS]]]

Needs the `bench` extra. Each time is the median of runs that take turns with the peer's.
"""

import os
import sys
import tempfile
from statistics import median

import numpy as np
import pandas as pd
from jobs import script
from speed import GDCLI, first_run, run

MODEL = "od = low+(high-low)/(1+(ec50/dose)^hill)"
AS_GOOD = 1e-7  # of the peer's RSS


def screen(curves, seed):
    """Twelve doses over five decades, with noise at 3% of a curve's height."""
    rng, dose = np.random.default_rng(seed), np.geomspace(1e-3, 100, 12)
    ranges = (0, 0.3), (1, 3), (-1.7, 0.7), (0.6, 2.5)
    low, high, log_ec50, hill = (rng.uniform(*ends, (curves, 1)) for ends in ranges)
    od = low + (high - low) / (1 + (10**log_ec50 / dose) ** hill)
    od += 0.03 * (high - low) * rng.normal(size=od.shape)
    names = np.repeat([f"C{number}" for number in range(curves)], len(dose))
    return pd.DataFrame({"compound": names, "dose": np.tile(dose, curves), "od": od.ravel()})


def main(curves=2000, seed=0, runs=5):
    screen(curves, seed).to_csv("screen.csv", index=False, float_format="%.6g")
    fit = [GDCLI, "fit", "screen.csv", "--model", MODEL, "--by", "compound"]
    call = f"import gdcli; gdcli.fit('screen.csv', {MODEL!r}, by='compound')"
    ways = {
        "peer": (run, script("groups.py", "screen.csv", "theirs.csv")),
        "first run": (first_run, fit),
        "repeat": (run, fit),
        "--json": (run, [*fit, "--json"]),
        "API": (run, [sys.executable, "-c", call]),
        "--interval symmetric": (run, [*fit, "--interval", "symmetric"]),
    }
    run([*fit, "--output", "ours.csv"])
    rounds = [[how(command).seconds for how, command in ways.values()] for _ in range(runs)]
    seconds = dict(zip(ways, map(median, zip(*rounds, strict=True)), strict=True))
    peer = seconds.pop("peer")
    print(f"Peer: {peer:.2f} s.", ", ".join(f"{way} {s / peer:.2f}" for way, s in seconds.items()))
    ours, theirs = pd.read_csv("ours.csv"), pd.read_csv("theirs.csv")
    excess = ours["rss"] / theirs["rss"] - 1
    print(f"As good: {(excess <= AS_GOOD).sum()} of {curves}; better: {(excess < -1e-4).sum()}.")
    print(ours["status"].value_counts().to_dict())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*map(int, sys.argv[1:]))
