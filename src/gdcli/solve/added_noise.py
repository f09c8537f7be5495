"""Stochastic approximation on an exact objective, with noise added to see how it fares."""

import random
from statistics import fmean, stdev

from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Point
from gdcli.solve.methods.stochastic.approximation import approximate
from gdcli.solve.methods.stochastic.calibration import calibrate, check_budget, repeats_for
from gdcli.solve.methods.stochastic.experiment import SimulatedExperiment
from gdcli.solve.methods.table import Method
from gdcli.solve.options import Options

DEFAULT_BUDGET, _PER_VARIABLE = 2_000, 100
_CALIBRATION_CYCLES, _BASELINE = 20, 100  # room for what is measured before the first step


def budget_for(options: Options, size: int) -> int:
    by_cycles = options.max_iter and 2 * size * (options.max_iter + _CALIBRATION_CYCLES) + _BASELINE
    budget = options.budget or by_cycles or max(DEFAULT_BUDGET, _PER_VARIABLE * size)
    check_budget(budget, size)
    return budget


def with_noise(
    method: Method, options: Options, budget: int, rate: Point | None, oracle: Oracle, start: Sample
) -> Steps:
    rng = random.Random(options.seed)
    remaining = budget - oracle.evaluations
    experiment = SimulatedExperiment(oracle, options.noise or 0.0, remaining, rng)
    estimator = method.steps(experiment, oracle, rng)
    baseline = experiment.measure([start.x] * repeats_for(budget))
    experiment.deviation = stdev(baseline)
    calibration = calibrate(oracle, experiment, start.x, fmean(baseline))
    return approximate(oracle, start, experiment, estimator, calibration, rate, options.max_iter)
