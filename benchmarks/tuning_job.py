"""A real job beside Optuna: the hyperparameters of two scikit-learn models, in 40 runs.

python benchmarks/tuning_job.py [SEEDS]

The output is the error in 3-fold cross-validation, on data that ships with scikit-learn. Both
tuners begin in the middle of the bounds, with the first level of each choice.
"""

import sys
import warnings
from statistics import fmean, stdev

import optuna
from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import gdcli

BUDGET = 40
DIABETES, DIGITS = load_diabetes(return_X_y=True), load_digits(return_X_y=True)


def score(model, data, seed, scoring):
    model, folds = make_pipeline(StandardScaler(), model), KFold(3, shuffle=True, random_state=seed)
    return cross_val_score(model, *data, cv=folds, scoring=scoring, error_score="raise").mean()


def regression(seed, **setting):
    return -score(SVR(max_iter=20_000, **setting), DIABETES, seed, "neg_mean_squared_error")


def classification(seed, **setting):
    some = [column[:600] for column in DIGITS]
    return 100 - 100 * score(SVC(max_iter=20_000, **setting), some, seed, "accuracy")


SHARED = {"C": (1e-2, 1e4), "gamma": (1e-5, 1.0), "coef0": (0.0, 2.0), "degree": (2, 5)}
JOBS = {
    "SVR on diabetes, squared error": (regression, SHARED | {"epsilon": (0.1, 100.0)}),
    "SVC on digits, % wrong": (classification, SHARED),
}
KERNELS, LOG = ["rbf", "poly", "sigmoid"], {"C", "gamma", "epsilon"}


def ours(job, bounds, seed):
    space = {"choice": {"kernel": KERNELS}, "log": list(LOG & set(bounds)), "integer": "degree"}
    return gdcli.tune(lambda **s: job(seed, **s), bounds=bounds, **space, budget=BUDGET, seed=seed)


def theirs(job, bounds, seed, start):
    def objective(trial):
        setting = {"kernel": trial.suggest_categorical("kernel", KERNELS)}
        for name, sides in bounds.items():
            suggest = trial.suggest_int if name == "degree" else trial.suggest_float
            setting[name] = suggest(name, *sides, log=name in LOG)
        return job(seed, **setting)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(start)
    study.optimize(objective, BUDGET, catch=ValueError)
    return study.best_value


def main(seeds="10"):
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print("| Job | Start | gdcli | Optuna | gdcli better / worse |\n|---|--:|--:|--:|--:|")
    for name, (job, bounds) in JOBS.items():
        rows = []
        for seed in range(int(seeds)):
            result = ours(job, bounds, seed)
            value = job(seed, **result.solution)
            rows.append((result.start_value, value, theirs(job, bounds, seed, result.start)))
        means = [
            f"{fmean(c):.4g} ± {stdev(c) / len(c) ** 0.5:.2g}" for c in zip(*rows, strict=True)
        ]
        wins = sum(a < b - 1e-9 for _, a, b in rows), sum(a > b + 1e-9 for _, a, b in rows)
        print(f"| {name} | {' | '.join(means)} | {wins[0]} / {wins[1]} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
