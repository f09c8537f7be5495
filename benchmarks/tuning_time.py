"""The tuner's own time for each run, beside that of Optuna's TPE.

python benchmarks/tuning_time.py

Each figure is the processor time of 40 more runs after so many, on a bowl in 6 parameters.
"""

import tempfile
import time

import numpy as np
import optuna

import gdcli

SIZE, MORE = 6, 40
NAMES = [f"x{index}" for index in range(SIZE)]


def bowl(noise):
    rng = np.random.default_rng(0)
    return lambda **x: sum(np.cosh(3 * at - 1) for at in x.values()) + rng.normal(0, noise)


def ours(runs, noise):
    """The earlier runs are from a journal that SPSA fills at little cost."""
    function, times = bowl(noise), []

    def program(**x):
        return function(**x)

    with tempfile.TemporaryDirectory() as folder:
        options = {"bounds": dict.fromkeys(NAMES, (0, 1)), "journal": f"{folder}/journal"}
        gdcli.tune(program, **options, budget=runs, method="spsa")
        options |= {"budget": runs + MORE, "progress": lambda *_: times.append(time.process_time())}
        gdcli.tune(program, **options)
    return (times[-1] - times[0]) / (len(times) - 1)


def theirs(runs):
    rng, function = np.random.default_rng(0), bowl(0.1)
    space = dict.fromkeys(NAMES, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    for setting in (dict(zip(NAMES, x, strict=True)) for x in rng.random((runs, SIZE))):
        trial = {"params": setting, "distributions": space, "value": function(**setting)}
        study.add_trial(optuna.trial.create_trial(**trial))
    began = time.process_time()
    study.optimize(lambda t: function(**{n: t.suggest_float(n, 0, 1) for n in NAMES}), MORE)
    return (time.process_time() - began) / MORE


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("| Runs | gdcli | gdcli, with noise | Optuna |\n|--:|--:|--:|--:|")
    for runs in (150, 5000):
        seconds = ours(runs, 0), ours(runs, 0.1), theirs(runs)
        print(f"| {runs:,} | {' | '.join(f'{1000 * s:.0f} ms' for s in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
