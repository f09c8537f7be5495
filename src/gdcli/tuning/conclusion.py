"""What a tuning run may claim, given the noise."""

from itertools import pairwise
from typing import NamedTuple

from gdcli.problem.space import listed
from gdcli.solve.methods.experiment import successful
from gdcli.tuning.experiment import MOST_FAILURES
from gdcli.tuning.replicates import Replicates, margin_of_error
from gdcli.tuning.session import Session
from gdcli.verdict.finding import Finding, Tuned, finding
from gdcli.verdict.status import Status

_LENIENCE = 1.5  # margins of error, so that a target that is met is seldom said to be missed
_NEGLIGIBLE = 1e-9  # of the outputs' range
_AT_BOUND = 0.01  # of the bounds' span


class Conclusion(NamedTuple):
    status: Status
    findings: list[Finding]
    end: Replicates
    beats_start: bool | None = None
    meets_target: bool | None = None


def conclude(session: Session) -> Conclusion:
    end, failures = session.end, session.experiment.failures
    if session.status is Status.UNDEFINED:
        return Conclusion(Status.UNDEFINED, _keeps_failing(session), end)
    if session.status is Status.INTERRUPTED:
        conclusion = Conclusion(Status.INTERRUPTED, [finding(Tuned.INTERRUPTED, best=end.x)], end)
    elif not end.values and failures:
        fails = finding(Tuned.FAILS_AT_END, **failures[-1]._asdict())
        return Conclusion(Status.UNDEFINED, [fails], session.start)
    else:
        end = end if end.values else session.start  # if the whole budget went into the noise
        judge = _against_target if session.method == "rm" else _against_start
        conclusion = judge(session, end)
    if failures:
        conclusion.findings.append(finding(Tuned.SOME_FAILED, count=len(failures)))
        conclusion.findings.append(finding(Tuned.LAST_FAILURE, **failures[-1]._asdict()))
    return conclusion


def _keeps_failing(session: Session) -> list[Finding]:
    failures = session.experiment.failures
    if len(failures) >= MOST_FAILURES:
        findings = [finding(Tuned.FAILED_IN_A_ROW, count=MOST_FAILURES)]
    else:
        findings = [finding(Tuned.FAILED_EVERY_TIME)]
    if not session.start.values:
        findings.append(finding(Tuned.NO_WORKING_START))
    return [*findings, finding(Tuned.LAST_FAILURE, **failures[-1]._asdict())]


def _against_start(session: Session, end: Replicates) -> Conclusion:
    start = session.start
    gain, margin = start.mean - end.mean, margin_of_error(start, end)
    if gain > margin:
        kind = Tuned.BEATS_START_AND_NOISE if margin else Tuned.BEATS_START
    elif -gain > margin:
        kind, end = Tuned.KEPT_START, start
    else:
        kind = Tuned.NO_BETTER_THAN_NOISE if margin else Tuned.NO_BETTER
    compared = finding(kind, result=_estimate(session, end), start=_estimate(session, start))
    findings = [compared, finding(Tuned.UNCHECKED)]
    return Conclusion(Status.COMPLETED, findings, end, beats_start=gain > margin)


def _against_target(session: Session, end: Replicates) -> Conclusion:
    experiment = session.experiment
    misses = successful(trial.value for trial in experiment.history)
    # The later measurements were all made near the result, and say more than its few repeats.
    near = end if session.is_repeatable else Replicates(end.x, misses[len(misses) // 2 :])
    margin = margin_of_error(near) if len(near.values) > 1 else 0.0  # one value excuses no miss
    tolerance = max(_LENIENCE * margin, _NEGLIGIBLE * (max(misses) - min(misses)))
    if session.is_repeatable:
        tolerance = max(tolerance, experiment.resolution / 2)
    is_on_both_sides = min(misses) < -tolerance and max(misses) > tolerance
    if abs(near.mean) <= tolerance and not _is_inside_jump(session, end):
        kind, status = Tuned.MEETS_TARGET, Status.COMPLETED
    elif is_on_both_sides and (session.is_repeatable or not _is_at_bound(session, end)):
        is_nearest = experiment.space.members[0].integer  # no whole number does better
        kind, status = Tuned.PASSES_TARGET, Status.COMPLETED if is_nearest else Status.STALLED
    else:
        kind, status = Tuned.SHORT_OF_TARGET, Status.STALLED
    findings = [finding(kind, output=_estimate(session, end))]
    return Conclusion(status, findings, end, meets_target=kind is Tuned.MEETS_TARGET)


def _is_inside_jump(session: Session, end: Replicates) -> bool:
    """Whether the output has one value to the left and one to the right, and neither is the aim."""
    outputs = successful(trial.value for trial in sorted(session.experiment.history))
    return sum(a != b for a, b in pairwise(outputs)) == 1 and end.mean != 0


def _is_at_bound(session: Session, end: Replicates) -> bool:
    box = session.experiment.box
    (x,), (lower,), (upper,) = listed(end.x), listed(box.lower), listed(box.upper)
    return min(x - lower, upper - x) <= _AT_BOUND * (upper - lower)


def _estimate(session: Session, measured: Replicates) -> tuple[float, float]:
    """The mean output and its standard error."""
    return session.experiment.problem.shown(measured.mean), measured.stderr
