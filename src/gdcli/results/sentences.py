"""Findings put into sentences, of which each kind of result has a table.

Besides the usual formats, `:point`, `:heading`, `:list`, `:numbers` and `:estimate` spell out a
fact, and `:row` and `:epoch` count it. Words such as {minimum} turn over with --maximize.
"""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, override

from gdcli.problem.errors import listing
from gdcli.problem.finding import Finding
from gdcli.problem.parameters import Parameters
from gdcli.problem.problem import Problem
from gdcli.problem.space import Point, listed

_NO_PARAMETERS = Parameters(())
_DOWN = {"minimum": "minimum", "maximum": "maximum", "falls": "falls", "floor": "floor"}
_UP = {"minimum": "maximum", "maximum": "minimum", "falls": "rises", "floor": "ceiling"}


def written(
    sentences: Mapping[Enum, str], findings: Iterable[Finding], problem: Problem | None = None
) -> str:
    parameters = problem.parameters if problem else _NO_PARAMETERS
    words = _UP if problem and problem.maximizes else _DOWN
    return " ".join(
        sentences[kind].format(**words, **{n: _Fact(fact, parameters) for n, fact in facts.items()})
        for kind, facts in findings
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class _Fact:
    def __init__(self, value: Any, parameters: Parameters) -> None:
        self.value, self.parameters = value, parameters

    @override
    def __format__(self, format_spec: str) -> str:
        value = self.value
        match format_spec:
            case "point":
                return self.parameters.place(value)
            case "heading":
                return self._heading(value)
            case "list":
                return listing(value)
            case "numbers":
                return listing((f"{number:.6g}" for number in value), 4)
            case "row" | "epoch":
                return counted(value, format_spec)
            case "estimate":
                return _estimate(*value)
        return format(value, format_spec)

    def _heading(self, heading: Point) -> str:
        moves = zip(self.parameters.names, listed(heading), strict=True)
        ways = listing(f"{n} {'grows' if move > 0 else 'decreases'}" for n, move in moves if move)
        if len(self.parameters) > 1:
            return ways
        return f"{ways} (to the {'right' if listed(heading)[0] > 0 else 'left'})"


def _estimate(mean: float, error: float) -> str:
    """To the second digit of its error."""
    if not 0 < error < math.inf:
        return f"{mean:.7g}"
    return f"{round(mean, 1 - math.floor(math.log10(error))):.15g} ± {error:.2g}"
