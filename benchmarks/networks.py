"""`gdcli train` at its defaults, beside scikit-learn's network of the same shape.

python benchmarks/networks.py xor [SEEDS]
python benchmarks/networks.py accuracy [SPLITS]
python benchmarks/networks.py memory

The classification sets are those that come with scikit-learn, of the `bench` extra.
"""

import sys
import tracemalloc
import warnings
from statistics import mean, stdev

lazy from sklearn import datasets
lazy from sklearn.model_selection import train_test_split
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

import gdcli

XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "out": [0, 1, 1, 0]}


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
    {"xor": xor, "accuracy": accuracy, "memory": memory}[sys.argv[1]](*sys.argv[2:])
