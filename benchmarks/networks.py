"""`gdcli train` at its defaults, beside scikit-learn's network of the same shape.

python benchmarks/networks.py xor [SEEDS]
python benchmarks/networks.py accuracy [SPLITS]
python benchmarks/networks.py speed [PYTHON_WITH_TORCH]
python benchmarks/networks.py memory

The classification sets are those that come with scikit-learn, of the `bench` extra.
"""

import json
import multiprocessing
import os
import resource
import sys
import tempfile
import tracemalloc
import warnings
from statistics import mean, stdev

from jobs import PEERS
from speed import GDCLI, run
lazy import numpy as np
lazy import pandas as pd
lazy from sklearn import datasets
lazy from sklearn.model_selection import train_test_split
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

import gdcli

XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "out": [0, 1, 1, 0]}
UNITS = 1e-6, 1e-3, 0.1, 1, 1, 20, 500, 1e4, 1e6, 1e9


def xor(seeds="100"):
    runs = (gdcli.train(XOR, "out", hidden=4, seed=seed) for seed in range(int(seeds)))
    print(
        f"XOR is learnt on {sum(each.scores['accuracy'] == 1 for each in runs)} of {seeds} seeds."
    )


def accuracies(table, seed):
    seen, new = train_test_split(table, test_size=0.3, stratify=table["target"], random_state=seed)
    network = gdcli.train(seen, "target", task="classification", seed=seed)
    ours = gdcli.predict(network, new).columns["prediction"]
    peer = make_pipeline(StandardScaler(), MLPClassifier(network.hidden, random_state=seed))
    with warnings.catch_warnings(action="ignore"):
        peer.fit(seen.drop(columns="target"), seen["target"])
    theirs = peer.predict(new.drop(columns="target"))
    return [100 * float((each == new["target"].to_numpy()).mean()) for each in (ours, theirs)]


def accuracy(splits="20"):
    print("| Set | Rows | gdcli, % | scikit-learn, % | Difference |\n|---|--:|--:|--:|--:|")
    for name in ("iris", "wine", "breast_cancer", "digits"):
        table = getattr(datasets, f"load_{name}")(as_frame=True).frame
        pairs = [accuracies(table, seed) for seed in range(int(splits))]
        ours, theirs = map(mean, zip(*pairs, strict=True))
        error = stdev(a - b for a, b in pairs) / len(pairs) ** 0.5
        difference = f"{ours - theirs:+.1f} ± {error:.1f}"
        print(f"| {name} | {len(table):,} | {ours:.1f} | {theirs:.1f} | {difference} |", flush=True)


def write_regression():
    """Friedman's first function, with noise of 1, and 5 of its 10 inputs idle."""
    for seed, (path, rows) in enumerate([("training.csv", 180_000), ("new.csv", 50_000)]):
        x, truth = datasets.make_friedman1(rows, random_state=seed)
        noise = np.random.default_rng(seed).normal(size=rows)
        table = pd.DataFrame((x + np.arange(10)) * UNITS, columns=list("abcdefghij"))
        table.assign(y=truth + noise / noise.std()).to_csv(path, index=False, float_format="%.8g")


def error_of(saved):
    predicted = gdcli.predict(json.loads(saved), "new.csv").columns["prediction"]
    return float(np.sqrt(np.mean((predicted - pd.read_csv("new.csv")["y"]) ** 2)))


def on_one_core(command):
    """In processor time, which other work on the machine leaves alone."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    before, done = resource.getrusage(resource.RUSAGE_CHILDREN), run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done._replace(seconds=sum(after[:2]) - sum(before[:2]))


def speed(torch_python=None):
    # In another process, since a child inherits its parent's peak memory.
    writer = multiprocessing.Process(target=write_regression)
    writer.start()
    writer.join()
    files, ours = ["training.csv", "new.csv"], [GDCLI, "train", "training.csv", "--y", "y"]
    call = "import gdcli; gdcli.train('training.csv', 'y')"
    commands = {
        "scikit-learn": [sys.executable, PEERS / "network.py", *files],
        **({"PyTorch": [torch_python, PEERS / "network_torch.py", *files]} if torch_python else {}),
        "gdcli": ours,
        "gdcli --json": [*ours, "--json"],
        "gdcli.train": [sys.executable, "-c", call],
    }
    runs = {name: on_one_core(command) for name, command in commands.items()}
    peer, own_error = runs["scikit-learn"], error_of(runs["gdcli --json"].output)
    print("| Program | Seconds | Time | Memory | Error over the noise |\n|---|--:|--:|--:|--:|")
    for name, (seconds, memory, output) in runs.items():
        time, memory = seconds / peer.seconds, memory / peer.peak_bytes
        error = own_error if name.startswith("gdcli") else float(output)
        print(f"| {name} | {seconds:.1f} | {time:.2f} | {memory:.2f} | {error - 1:.1%} |")


def memory():
    """What is allocated for columns that are in memory already, over their size."""
    x, y = datasets.make_friedman1(180_000, noise=1, random_state=0)
    table = dict(zip("abcdefghij", x.T.copy(), strict=True)) | {"y": y}
    gdcli.train(XOR, epochs=1)  # so that imports do not count
    for epochs in (2, 20):
        tracemalloc.start()
        network = gdcli.train(table, "y", epochs=epochs)
        held, peak = (size / (x.nbytes + y.nbytes) for size in tracemalloc.get_traced_memory())
        tracemalloc.stop()
        print(f"{network.epochs} epochs: {peak:.2f} at the peak, and {held:.2f} held")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        {"xor": xor, "accuracy": accuracy, "speed": speed, "memory": memory}[sys.argv[1]](
            *sys.argv[2:]
        )
