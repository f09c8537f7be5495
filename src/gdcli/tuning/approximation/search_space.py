"""Tuning as a problem that the loop can run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

from gdcli.problem.box import Box
from gdcli.problem.objective import Objective
from gdcli.problem.parameters import Parameters
from gdcli.problem.space import Point, listed
from gdcli.tuning.parameters import Parameter, Setting


@dataclass(frozen=True)
class SearchSpace(Parameters):
    """A point holds coordinates, and is named by the values that the program is given."""

    members: Sequence[Parameter] = ()

    @classmethod
    def of(cls, members: Sequence[Parameter]) -> SearchSpace:
        return cls(tuple(member.name for member in members), members=members)

    @property
    def box(self) -> Box:
        lower = self.point([member.coordinate(member.low) for member in self.members])
        upper = self.point([member.coordinate(member.high) for member in self.members])
        return Box(lower, upper)

    @override
    def named(self, x: Point) -> dict[str, float]:
        return {member.name: member.value(at) for member, at in self._paired(x)}

    def at(self, setting: Setting) -> Point:
        return self.point([m.coordinate(float(setting[m.name])) for m in self.members])

    def rounded(self, x: Point) -> Point:
        return self.point([member.rounded(at) for member, at in self._paired(x)])

    def spacing(self, x: Point) -> Point:
        return self.point([member.spacing(at) for member, at in self._paired(x)])

    def _paired(self, x: Point) -> zip[tuple[Parameter, float]]:
        return zip(self.members, listed(x), strict=True)


class LatestOutput(Objective):
    """A program cannot be evaluated at will, so the loop is shown what was last measured."""

    latest = math.nan

    @override
    def evaluate(self, x: Point) -> tuple[float, Point]:
        return self.latest, 0 * x
