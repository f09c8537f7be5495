"""What a search may claim, given the noise."""

import math
from itertools import pairwise
from typing import NamedTuple

from gdcli.solve.methods.stochastic.experiment import successful
from gdcli.tuning.finding import Tuned
from gdcli.tuning.ledger import MOST_FAILURES, Ledger
from gdcli.tuning.parameters import Domain, Parameter, Setting, place
from gdcli.tuning.replicates import Replicates, margin_of_error
from gdcli.tuning.search import Search
from gdcli.verdict.finding import Finding, finding
from gdcli.verdict.status import Status

_LENIENCE = 1.5  # margins of error, so that a target that is met is seldom said to be missed
_NEGLIGIBLE = 1e-9  # of the outputs' range
_AT_BOUND = 0.01  # of the bounds' span


class Conclusion(NamedTuple):
    status: Status
    findings: list[Finding]
    end: Replicates[Setting]
    beats_start: bool | None = None
    meets_target: bool | None = None


def conclude(search: Search, domain: Domain) -> Conclusion:
    end, ledger = search.end, search.ledger
    failures = ledger.failures
    if search.status is Status.INTERRUPTED:
        conclusion = Conclusion(search.status, [finding(Tuned.INTERRUPTED, best=place(end.x))], end)
    elif search.status is Status.STALLED:
        conclusion = Conclusion(search.status, [finding(Tuned.DISCONNECTED)], end)
    elif search.status is Status.UNDEFINED or not search.start.values:
        return Conclusion(Status.UNDEFINED, _keeps_failing(search), end)
    elif not end.values and failures:
        return Conclusion(
            Status.UNDEFINED, [_last_failure(Tuned.FAILS_AT_END, ledger)], search.start
        )
    else:
        end = end if end.values else search.start  # if the whole budget went into the noise
        if search.method == "rm":
            conclusion = _against_target(search, end, domain.numbers[0])
        else:
            conclusion = _against_start(search, end)
    if outliers := search.start.outliers + (end is not search.start) * end.outliers:
        conclusion.findings.append(finding(Tuned.OUTLIERS, count=outliers))
    if failures:
        conclusion.findings.append(finding(Tuned.SOME_FAILED, count=len(failures)))
        conclusion.findings.append(_last_failure(Tuned.LAST_FAILURE, ledger))
    return conclusion


def _last_failure(kind: Tuned, ledger: Ledger) -> Finding:
    setting, _, outcome = ledger.failures[-1]
    return finding(kind, at=place(setting), cause=outcome.error)


def _keeps_failing(search: Search) -> list[Finding]:
    if search.ledger.failures_in_a_row >= MOST_FAILURES:
        findings = [finding(Tuned.FAILED_IN_A_ROW, count=search.ledger.failures_in_a_row)]
    else:
        findings = [finding(Tuned.FAILED_EVERY_TIME)]
    if not search.start.values:
        findings.append(finding(Tuned.NO_WORKING_START))
    return [*findings, _last_failure(Tuned.LAST_FAILURE, search.ledger)]


def _against_start(search: Search, end: Replicates[Setting]) -> Conclusion:
    start, ledger = search.start, search.ledger
    gain, margin = start.mean - end.mean, margin_of_error(start, end)
    if gain > margin:
        kind = Tuned.BEATS_START_AND_NOISE if margin else Tuned.BEATS_START
    elif -gain > margin:
        kind, end = Tuned.KEPT_START, start
    elif math.isinf(margin):
        kind = Tuned.TOO_FEW_RUNS
    else:
        kind = Tuned.NO_BETTER_THAN_NOISE if margin else Tuned.NO_BETTER
    findings = [finding(kind, result=_estimate(ledger, end), start=_estimate(ledger, start))]
    if start.x != search.given_start and any(
        r.setting == search.given_start for r in ledger.failures
    ):
        findings.append(finding(Tuned.START_FAILED))
    findings.append(finding(Tuned.UNCHECKED))
    return Conclusion(Status.COMPLETED, findings, end, beats_start=gain > margin)


def _against_target(search: Search, end: Replicates[Setting], parameter: Parameter) -> Conclusion:
    ledger = search.ledger
    misses = successful(run.value for run in ledger.runs)
    # The later measurements were all made near the result, and say more than its few repeats.
    near = end if search.is_repeatable else Replicates(end.x, misses[len(misses) // 2 :])
    margin = margin_of_error(near) if len(near.values) > 1 else 0.0  # one value excuses no miss
    tolerance = max(_LENIENCE * margin, _NEGLIGIBLE * (max(misses) - min(misses)))
    if search.is_repeatable:
        tolerance = max(tolerance, ledger.resolution / 2)
    is_on_both_sides = min(misses) < -tolerance and max(misses) > tolerance
    is_inside = not parameter.bound_at(float(end.x[parameter.name]), _AT_BOUND)
    if abs(near.mean) <= tolerance and not (end.mean and _is_one_jump(ledger, parameter)):
        kind, status = Tuned.MEETS_TARGET, Status.COMPLETED
    elif is_on_both_sides and (search.is_repeatable or is_inside):
        is_nearest = parameter.integer  # no whole number does better
        kind, status = Tuned.PASSES_TARGET, Status.COMPLETED if is_nearest else Status.STALLED
    else:
        kind, status = Tuned.SHORT_OF_TARGET, Status.STALLED
    findings = [finding(kind, output=_estimate(ledger, end))]
    if kind is Tuned.PASSES_TARGET and not parameter.integer:
        findings.append(finding(Tuned.MORE_RUNS_MAY_MEET))
    return Conclusion(status, findings, end, meets_target=kind is Tuned.MEETS_TARGET)


def _is_one_jump(ledger: Ledger, parameter: Parameter) -> bool:
    """Whether the output has one value to the left, and another to the right."""
    in_order = sorted(ledger.runs, key=lambda run: float(run.setting[parameter.name]))
    return sum(a != b for a, b in pairwise(successful(run.value for run in in_order))) == 1


def _estimate(ledger: Ledger, measured: Replicates[Setting]) -> tuple[float, float]:
    """The mean output and its standard error."""
    return ledger.scale.shown(measured.mean), measured.stderr
