"""What a user would tune with instead. Each takes a Program, budgets and a seed, and gives the
setting that it recommends at each budget. All begin at the program's start."""

import math
from contextlib import suppress

import cma
import numpy as np
import optuna
from scipy.optimize import minimize
from scipy.stats import norm, qmc
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Spent(Exception):
    pass


class Cube:
    """A program on the unit cube, where a crash counts as the worst output so far."""

    def __init__(self, program, budget):
        self.program, self.budget = program, budget
        self.start = np.array([0.5] * len(program.bounds) + [0.125] * len(program.choice))
        self.points, self.outputs = [], []

    def setting(self, u):
        program, setting = self.program, {}
        for (name, (_, high)), at in zip(program.bounds.items(), u, strict=False):
            setting[name] = round(at * high) if name in program.integer else float(at * high)
        for (name, levels), at in zip(program.choice.items(), u[len(setting) :], strict=True):
            setting[name] = levels[min(int(at * len(levels)), len(levels) - 1)]
        return setting

    def __call__(self, u):
        if len(self.points) == self.budget:
            raise Spent
        self.points.append(np.clip(u, 0, 1))
        try:
            self.outputs.append(self.program(**self.setting(self.points[-1])))
        except RuntimeError:
            self.outputs.append(math.nan)
        return self.filled()[-1]

    def filled(self):
        worst = max((y for y in self.outputs if not math.isnan(y)), default=10.0)
        return np.nan_to_num(self.outputs, nan=worst + 1e-9)

    def best(self, budget):
        return self.setting(self.points[np.argmin(self.filled()[:budget])])


def tpe(program, budgets, seed):
    def objective(trial):
        setting = {n: trial.suggest_categorical(n, levels) for n, levels in program.choice.items()}
        for name, bounds in program.bounds.items():
            suggest = trial.suggest_int if name in program.integer else trial.suggest_float
            setting[name] = suggest(name, *bounds)
        try:
            return program(**setting)
        except RuntimeError:
            return math.inf

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(program.start)
    study.optimize(objective, max(budgets))
    return [min(study.trials[:budget], key=lambda t: t.value).params for budget in budgets]


def cma_es(program, budgets, seed):
    cube, means = Cube(program, max(budgets)), {}
    options = {"bounds": [0, 1], "seed": seed + 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(cube.start, 0.25, options)
    with suppress(Spent):
        cube(cube.start)
        while True:
            points = strategy.ask()
            strategy.tell(points, [cube(u) for u in points])
            means |= {b: strategy.result.xfavorite for b in budgets if b >= len(cube.points)}
    return [cube.setting(means[b]) if program.case.noise else cube.best(b) for b in budgets]


def cobyqa(program, budgets, seed):
    """Begun again from a random point whenever it converges."""
    cube, rng = Cube(program, max(budgets)), np.random.default_rng(seed)
    start, options = cube.start, {"initial_tr_radius": 0.25}
    with suppress(Spent):
        while True:
            minimize(cube, start, method="COBYQA", bounds=[(0, 1)] * len(start), options=options)
            start = rng.random(len(start))
    return [cube.best(budget) for budget in budgets]


def gaussian_process(program, budgets, seed):
    """Expected improvement under a Matérn kernel with fitted lengths and noise."""
    cube, rng, found = Cube(program, max(budgets)), np.random.default_rng(seed), []
    size = len(cube.start)
    for u in [cube.start, *qmc.LatinHypercube(size, rng=rng).random(max(size + 1, 7))]:
        cube(u)
    kernel = ConstantKernel(1, (0.01, 1e3)) * Matern([0.5] * size, (0.03, 30), nu=2.5)
    kernel += WhiteKernel(1e-3, (1e-9, 1))
    while True:
        count, points = len(cube.points), np.array(cube.points)
        optimizer = "fmin_l_bfgs_b" if count % (5 if count < 60 else 15) == 0 else None
        model = GaussianProcessRegressor(kernel, optimizer=optimizer, normalize_y=True)
        kernel = model.fit(points, cube.filled()).kernel_
        means = model.predict(points)
        centre = points[np.argmin(means)]
        if count in budgets:
            found.append(cube.setting(centre) if program.case.noise else cube.best(count))
        if count == cube.budget:
            return found
        candidates = rng.random((300, size))
        for spread in (0.2, 0.05, 0.01):
            near = (centre + spread * rng.normal(size=(200, size))).clip(0, 1)
            candidates = np.vstack([candidates, near])
            mean, deviation = model.predict(candidates, return_std=True)
            z = (means.min() - mean) / deviation
            centre = candidates[np.argmax(deviation * (z * norm.cdf(z) + norm.pdf(z)))]
            candidates = centre[None]
        cube(centre)


PEERS = {"TPE": tpe, "CMA-ES": cma_es, "COBYQA": cobyqa, "GP": gaussian_process}
