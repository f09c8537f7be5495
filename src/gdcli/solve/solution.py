"""Where a run ended, and what was found there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple

from gdcli.problem.constraints import Duals
from gdcli.problem.oracle import Oracle
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point
from gdcli.solve.options import Options
from gdcli.solve.plan import Plan
from gdcli.verdict.finding import Finding, Remark, finding
from gdcli.verdict.proof import Proof
from gdcli.verdict.record import Row
from gdcli.verdict.status import Status


class Pace(StrEnum):
    """How one rate of a sweep fared."""

    SLOW = auto()
    FASTEST = auto()
    OVERSHOOTING = auto()
    DIVERGENT = auto()


class Minimum(NamedTuple):
    x: Point
    value: float
    found: int  # by so many descents


class Rates(NamedTuple):
    """What the curvature says of the rate."""

    stable_below: float
    best_lr: float | None  # None if it is not worth typing
    curvature_at: Literal["minimum", "start"]


class Advice(NamedTuple):
    rates: Rates | None
    options: Options | None  # that were tried, and converged
    is_centred: bool = False  # and so was the model


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    problem: Problem
    plan: Plan
    status: Status
    findings: tuple[Finding, ...]
    start: Point
    x: Point
    value: float  # as it was minimized
    scale: Point
    cycles: int
    evaluations: int
    effort: int = 0  # with the checks, in the units of an objective's cost
    rows: Sequence[Row]  # to show
    path: Sequence[Row]  # to draw: every early row, then ever fewer
    overshot: bool
    rate_fault: bool  # another rate might have done better
    duals: Duals | None = None
    footsteps: Sequence[tuple[float, Point]] = ()  # to draw, of minibatches
    advice: Advice | None = None
    runs: Sequence[Solution] | None = None
    minima: Sequence[Minimum] | None = None
    proof: Proof | None = None
    pace: Pace | None = None

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED

    @property
    def was_interrupted(self) -> bool:
        return self.status is Status.INTERRUPTED

    @property
    def loss(self) -> float:
        """The value, for ranking."""
        is_void = math.isnan(self.value) or self.status is Status.INFEASIBLE
        return math.inf if is_void else self.value

    def oracle(self) -> Oracle:
        """To look around the end point as the run saw it."""
        return Oracle(self.problem, self.scale)

    def noting(self, kind: Enum, **facts: object) -> Solution:
        return replace(self, findings=(*self.findings, finding(kind, **facts)))

    def interrupted(self) -> Solution:
        """As the best that was reached before Ctrl-C."""
        if self.was_interrupted:
            return self
        findings = (finding(Remark.CUT_SHORT), *self.findings)
        return replace(self, status=Status.INTERRUPTED, findings=findings)

    def unless_interrupted(self) -> Solution:
        """For a trial run, whose Ctrl-C is meant for the work that it serves."""
        if self.was_interrupted:
            raise KeyboardInterrupt
        return self
