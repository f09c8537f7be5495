"""A tuning run as users see it."""

import os
import shlex
from dataclasses import dataclass

from gdcli.results.record import optional, private
from gdcli.results.result import Result
from gdcli.results.tuning_wording import in_words
from gdcli.tuning.conclusion import conclude
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.search import Search
lazy from gdcli.tuning.surrogate import slices

type _Slices = list[slices.Slice]  # an alias is evaluated late, so it imports no NumPy


@dataclass(kw_only=True)
class Tuning(Result):
    stderr: float  # of `value`
    start_value: float
    start_stderr: float
    beats_start: bool | None = optional()
    meets_target: bool | None = optional()
    importance: dict[str, float] | None = optional()  # each parameter's share, largest first
    at_bound: dict[str, str]  # lower or upper
    failures: int
    outliers: int  # left out of `value` and `start_value`
    resumed: int  # evaluations that came from the journal
    outputs: list[float] = private()  # of every evaluation
    best_so_far: list[float] = private()
    slices: _Slices = private()
    setting: Setting = private()  # the solution, with each choice by its label
    name: str = private()  # of the program, without its arguments

    view = "tuning"


def tuning_of(search: Search, domain: Domain, command: list[str]) -> Tuning:
    ledger, start, shown = search.ledger, search.start, search.ledger.scale.shown
    status, findings, end, beats_start, meets_target = conclude(search, domain)
    is_target = search.method == "rm"
    along = [] if is_target else slices.slices(ledger, domain, end.x)
    latest = search.rows[-1]["value"] if search.rows else shown(start.mean)

    return Tuning(
        status=status.value,
        message=in_words(findings),
        method=search.method,
        solution=domain.unlabelled(end.x),
        value=shown(end.mean) if end.values else latest,
        stderr=end.stderr,
        cycle=search.cycles - 1 if search.cycles else None,
        evaluations=len(ledger.runs),
        start=domain.unlabelled(start.x),
        start_value=shown(start.mean),
        start_stderr=start.stderr,
        beats_start=beats_start,
        meets_target=meets_target,
        importance=_importance(along) if along else None,
        at_bound=domain.at_bound(end.x),
        failures=len(ledger.failures),
        outliers=start.outliers + (end is not start) * end.outliers,
        resumed=ledger.resumed,
        trace=[row | {"solution": domain.unlabelled(row["solution"])} for row in search.rows],
        outputs=[shown(run.value) for run in ledger.runs],
        best_so_far=[*map(shown, ledger.best_so_far(abs if is_target else float))],
        slices=along,
        setting=end.x,
        typed=shlex.join(command),
        name=os.path.basename(command[0]).rpartition("<locals>.")[2],
    )


def _importance(along: _Slices) -> dict[str, float]:
    total = sum(each.effect for each in along) or 1.0
    ranked = sorted(along, key=lambda each: -each.effect)
    return {each.member.name: round(each.effect / total, 3) for each in ranked}
