"""Newton's method, with long strides along a curved valley in which it only creeps.

A stride is a predictor and a corrector. It goes on the way the run has been going, holds the
variable that moves most, and lets Newton's method bring the others back to the valley's floor.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

lazy import numpy as np

from gdcli.problem.box import Box
from gdcli.problem.objective import Sample, Steps
from gdcli.problem.oracle import Oracle
from gdcli.problem.space import Array, Point, vector
from gdcli.steps.newton import newton

_CREEPING, _BETWEEN_STRIDES = 100, 10  # Newton steps; most runs are over long before the first
_CORRECTIONS = 8  # Newton steps back to the floor
_DECISIVE = 1e-3  # of the margin by which a stride wins or loses: a smaller gain changes nothing
_GROWTH, _SHRINKING, _MOST_FAILURES = 2, 4, 3  # of a stride


def striding_newton(oracle: Oracle, here: Sample) -> Steps:
    if isinstance(here.x, float):
        yield from newton(oracle, here)
        return
    length = _CREEPING
    while True:
        points: list[Point] = [here.x]
        for step in islice(newton(oracle, here), length):
            here = Sample(*step[:3])
            points.append(here.x)
            yield step
        if len(points) <= length or oracle.is_exhausted:
            return
        for there in _strides(oracle, here, vector(here.x - points[-_BETWEEN_STRIDES])):
            yield *(here := there), 1.0
        length = _BETWEEN_STRIDES


def _strides(oracle: Oracle, here: Sample, way: Array) -> Iterator[Sample]:
    failures = 0
    while failures < _MOST_FAILURES and not oracle.is_exhausted:
        leader = int(np.argmax(abs(way) / oracle.size(here.x)))
        there = _corrected(oracle, vector(oracle.clip(here.x + way)), leader, here.value)
        if oracle.is_valid(there) and there.value < here.value - oracle.noise(here.x):
            here, way = there, _GROWTH * vector(there.x - here.x)
            yield here
        else:
            failures, way = failures + 1, way / _SHRINKING


def _corrected(oracle: Oracle, x: Array, leader: int, to_beat: float) -> Sample:
    ends = oracle.box or (-np.inf, np.inf)
    box = Box(*(np.where(np.arange(len(x)) == leader, x, end) for end in ends))
    across = Oracle(replace(oracle.problem, box=box), oracle.scale)
    there = across.sample(x)
    if across.is_valid(there):
        for step in islice(newton(across, there), _CORRECTIONS):
            gain, there = there.value - step[1], Sample(*step[:3])
            if gain < _DECISIVE * abs(there.value - to_beat):
                break
    oracle.evaluations += across.evaluations
    oracle.besides.cost += across.besides.cost
    return there
