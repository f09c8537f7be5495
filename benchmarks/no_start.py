"""The whole-command time of a fit with no start values, over that of a started one.

python benchmarks/no_start.py [NIST_FOLDER]
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import lab_models
import numpy as np
from speed import GDCLI, run


def ratio(path, model, start, cache):
    command = [GDCLI, "fit", str(path), "--model", model]
    started = [*command, "--x0", ",".join(f"{name}={value}" for name, value in start.items())]
    rounds = [[run(each, cache).seconds for each in (command, started)] for _ in range(4)]
    searched, given = map(median, zip(*rounds[1:], strict=True))
    return searched / given


def laboratory(folder):
    for name in lab_models.MODELS:
        model, data, truth = lab_models.draw(name, 0)
        np.savetxt(Path(folder, "data"), np.column_stack([data["x"], data["y"]]))
        yield Path(folder, "data"), model, truth


def nist(folder):
    for problem in json.loads(Path(folder, "problems.json").read_text("utf-8")):
        if problem["starts"]:
            yield Path(folder, problem["name"] + ".csv"), problem["model"], problem["starts"][-1]


def main(nist_folder=None):
    with tempfile.TemporaryDirectory() as folder:
        sets = {"Laboratory models": laboratory(folder), "NIST": nist_folder and nist(nist_folder)}
        for name, fits in sets.items():
            if ratios := [ratio(*fit, folder) for fit in fits or ()]:
                print(f"{name}: median {median(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
