"""Fit spectra of many peaks with no start values. A fit passes if its RSS is as low as the truth's.

python benchmarks/peaks.py [DRAWS] [FIRST_SEED] [KIND ...]
"""

import sys
import time
from statistics import median
from typing import NamedTuple

import numpy as np

import gdcli

GAUSSIAN, LORENTZIAN = "a{0}*exp(-(x-m{0})**2/(2*s{0}**2))", "a{0}/(1+((x-m{0})/s{0})**2)"


class Kind(NamedTuple):
    peaks: int = 20
    shape: str = GAUSSIAN
    background: str = "b"
    sign: str = "+"
    jitter: float = 0.3  # of the spacing
    widths: tuple[float, float] = (0.08, 0.25)  # likewise
    rows: int = 2_000


KINDS = {
    "apart": Kind(widths=(0.05, 0.12), background="0"),
    "touching": Kind(),
    "overlapping": Kind(jitter=0.35, widths=(0.2, 0.4)),
    "six": Kind(6, widths=(0.15, 0.4), rows=300),
    "lorentzian": Kind(12, LORENTZIAN, "b+c*x"),
    "dips": Kind(10, sign="-"),
    "one-width": Kind(10, GAUSSIAN.replace("s{0}", "s0")),
    "on-a-decay": Kind(8, background="d*exp(-k*x)"),
}


def spectrum(kind, seed):
    """The model, its data, and the true values."""
    rng, x = np.random.default_rng(seed), np.linspace(400, 1_800, kind.rows)
    spacing, truth = 1_400 / (kind.peaks + 1), {"b": 3, "c": 0.002, "d": 30, "k": 0.002}
    for i in range(kind.peaks):
        truth[f"a{i}"] = rng.uniform(1, 10)
        truth[f"m{i}"] = 400 + spacing * (i + 1 + rng.uniform(-kind.jitter, kind.jitter))
        truth[f"s{i}"] = spacing * rng.uniform(*kind.widths)
    model = kind.sign.join([kind.background, *map(kind.shape.format, range(kind.peaks))])
    clean = eval(model, {"exp": np.exp, "x": x, **truth})
    noise = rng.normal(0, 0.1, kind.rows)
    return f"y = {model}", {"x": x, "y": clean + noise}, truth, float(noise @ noise)


def main(draws=5, first_seed=0, *names):
    for name in names or KINDS:
        passed, seconds = 0, []
        for seed in range(int(first_seed), int(first_seed) + int(draws)):
            model, data, _, rss = spectrum(KINDS[name], seed)
            began = time.process_time()
            result = gdcli.fit(data, model)
            seconds.append(time.process_time() - began)
            passed += result.converged and result.rss <= rss
        times = f"median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"
        print(f"{name}: {passed} of {draws}, {times}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
