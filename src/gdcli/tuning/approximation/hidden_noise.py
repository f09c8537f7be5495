"""A program that repeats its output may yet be noisy: rough, as with a fixed seed, or a matter of
chance, as with yes or no."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gdcli.problem.space import Point
from gdcli.solve.methods.stochastic.experiment import successful
from gdcli.tuning.approximation.experiment import ProgramExperiment
from gdcli.tuning.replicates import Replicates

_SPACING = 1e-5  # of the way to a random point: a smooth function's third differences vanish there
_STEPS = 4  # which give two third differences
_THIRD_DIFFERENCE_GAIN = math.sqrt(1 + 9 + 9 + 1)  # of the noise's deviation
_MOST_OUTCOMES = 3  # yes, no and a failure
_DECIMALS = 9  # past which a whole number may be off by the rounding of the target


class Noise(NamedTuple):
    deviation: float
    is_repeatable: bool  # the same setting always gives the same output


def hidden_noise(
    experiment: ProgramExperiment,
    start: Replicates[Point],
    random_point: Callable[[], Point],
    pairs: int,
) -> Noise:
    step = _SPACING * (random_point() - start.x)
    line = [start.mean, *experiment.measure([start.x + k * step for k in range(1, _STEPS + 1)])]
    roughness = _roughness(line)
    may_be_count = len(set(line)) < len(line) and _are_whole(experiment, line)
    if not may_be_count:
        return Noise(roughness, is_repeatable=True)
    if deviation := _first_disagreement(experiment, start.x, random_point, pairs):
        return Noise(deviation, is_repeatable=False)
    outputs = set(successful(run.value for run in experiment.ledger.runs))
    if len(outputs) == 2:  # yes or no, each all but certain where it was seen
        return Noise((max(outputs) - min(outputs)) / 2, is_repeatable=False)
    return Noise(roughness, is_repeatable=True)


def _roughness(line: list[float]) -> float:
    """After Moré and Wild: the noise that shows in high differences of values along a line."""
    third = [
        a - 3 * b + 3 * c - d
        for a, b, c, d in zip(line, line[1:], line[2:], line[3:], strict=False)
    ]
    return max(map(abs, successful(third)), default=0.0) / _THIRD_DIFFERENCE_GAIN


def _first_disagreement(
    experiment: ProgramExperiment, start: Point, random_point: Callable[[], Point], pairs: int
) -> float | None:
    """The deviation of the first pair of runs that differ, at the start or at random points."""
    for index in range(pairs):
        x = random_point() if index else start
        pair = Replicates(x, successful(experiment.measure([x, x])))
        if pair.deviation > 0:
            return pair.deviation
        outcomes = {run.value for run in experiment.ledger.runs}
        if not _are_whole(experiment, pair.values) or len(outcomes) > _MOST_OUTCOMES:
            break
    return None


def _are_whole(experiment: ProgramExperiment, values: list[float]) -> bool:
    outputs = map(experiment.problem.shown, successful(values))
    return all(round(output, _DECIMALS).is_integer() for output in outputs)
