"""A solution as users see it: by name, and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gdcli.problem.problem import Problem
from gdcli.results.command import command_line
from gdcli.results.record import Record, attached, optional
from gdcli.results.wording import in_words
from gdcli.solve.solution import Advice, Minimum, Solution
from gdcli.solve.trace import described, named_rate
from gdcli.verdict.status import Status
lazy from gdcli.results.constraints import described_constraints


@dataclass(kw_only=True)
class Result(Record):
    method: str
    solution: dict[str, float]
    value: float
    cycle: int | None  # of the last step; None if no step was needed
    evaluations: int
    lr: float | dict[str, float] | None = None
    start: dict[str, float]
    advice: dict[str, Any] | None = None
    trace: list[dict[str, Any]]
    runs: list[Result] | None = optional()
    minima: list[dict[str, Any]] | None = optional()
    constraints: list[dict[str, Any]] | None = optional()
    bound: float | None = optional()  # on the optimum over all of the bounds
    proved: bool | None = optional()
    pace: str | None = optional()  # in a sweep: slow, fastest, overshooting or divergent
    let: list[str] | None = optional()
    fixed: dict[str, float] | None = optional()
    solved: Solution = attached()

    view = "descent"

    @property
    def problem(self) -> Problem:
        return self.solved.problem

    @property
    def cycles(self) -> int:
        return 0 if self.cycle is None else self.cycle + 1

    @property
    def converged(self) -> bool:
        return self.status == Status.CONVERGED


def result_of(solved: Solution, words: Sequence[str]) -> Result:
    """`words` are the command line, less the options that advice may change."""
    problem, named = solved.problem, solved.problem.parameters.named
    return Result(
        status=solved.status.value,
        message=in_words(solved.findings, problem),
        method=solved.plan.method,
        solution=named(solved.x),
        value=problem.shown(solved.value),
        cycle=solved.cycles - 1 if solved.cycles else None,
        evaluations=solved.evaluations,
        lr=named_rate(problem, solved.plan.rate),
        start=named(solved.start),
        advice=_advice(solved.advice, words) if solved.advice else None,
        trace=[described(problem, row) for row in solved.rows],
        runs=[result_of(run, words) for run in solved.runs] if solved.runs else None,
        minima=None if solved.minima is None else [_minimum(problem, m) for m in solved.minima],
        constraints=described_constraints(solved) if problem.constraints else None,
        bound=problem.shown(solved.proof.bound) if solved.proof else None,
        proved=solved.proof.is_proved if solved.proof else None,
        pace=solved.pace.value if solved.pace else None,
        solved=solved,
    )


def _advice(advice: Advice, words: Sequence[str]) -> dict[str, Any]:
    rates = advice.rates._asdict() if advice.rates else {}
    rates = {name: value for name, value in rates.items() if value is not None}
    return rates | ({"command": command_line(words, advice.options)} if advice.options else {})


def _minimum(problem: Problem, minimum: Minimum) -> dict[str, Any]:
    x, value, found = minimum
    return {"solution": problem.parameters.named(x), "value": problem.shown(value), "found": found}
