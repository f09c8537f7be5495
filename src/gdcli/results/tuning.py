"""What a tuning run may claim, given the noise."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from gdcli.inference.student import t_95
from gdcli.results.record import optional, private
from gdcli.results.result import Result
from gdcli.solve.trace import described
from gdcli.tuning.gauge import PERSISTENT
from gdcli.tuning.session import Measured, Session


@dataclass(kw_only=True)
class Tuning(Result):
    stderr: float  # of `value`
    start_value: float
    start_stderr: float
    beats_start: bool | None = optional()
    meets_target: bool | None = optional()
    failures: int
    resumed: int  # evaluations that came from the journal
    spent: Any = private()  # evaluations by the end of each cycle
    path: Any = private()  # each cycle's number, step length and output
    outputs: Any = private()


def conclude(session: Session) -> Tuning:
    gauge, problem, start, end = session.gauge, session.problem, session.start, session.end
    claims: dict[str, Any] = {}
    status, failures = session.status, sum(math.isnan(v) for _, v in gauge.history)
    if status == "completed" and not end.values:
        status, end = "undefined", start
        message = f"The program fails at the setting found: {gauge.last_error}"
    elif status == "undefined":
        how = f"{PERSISTENT} times in a row" if failures >= PERSISTENT else "every time"
        hint = "" if start.values else " If it works somewhere, give that as --x0."
        message = f"The program failed {how}.{hint} The last time, {gauge.last_error}"
    elif status == "interrupted":
        message = f"Interrupted. The best setting so far is {gauge.space.place(end.x)}."
    elif session.method == "rm":
        status, message, claims = _against_target(session)
    else:
        end, message, claims = _against_start(session)
    if failures and status != "undefined":
        message += f" Of the evaluations, {failures:,} failed. The last time, {gauge.last_error}"
    run = session.result
    return Tuning(
        status=status,
        message=message,
        method=session.method,
        solution=gauge.space.named(end.x),
        value=problem.shown(end.mean if end.values else gauge.objective.latest),
        stderr=end.stderr,
        cycle=run.cycles - 1 if run and run.cycles else None,
        evaluations=len(gauge.history),
        start=gauge.space.named(start.x),
        start_value=problem.shown(start.mean),
        start_stderr=start.stderr,
        failures=failures,
        resumed=gauge.resumed,
        trace=[
            {**described(problem, r), "evaluations": session.spent[r.cycle]}
            for r in (run.rows if run else ())
        ],
        path=[(r.cycle, r.step, problem.shown(r.value)) for r in (run.path if run else ())],
        spent=session.spent,
        outputs=[problem.shown(value) for _, value in gauge.history],
        loss=end.mean,
        **claims,
    )


def _against_start(session: Session) -> tuple[Measured, str, dict[str, Any]]:
    start, end = session.start, session.end
    gain, margin = start.mean - end.mean, _margin(start, end)
    if -gain > margin:
        end, message = start, "Nothing better was found, so the result is the start."
    else:
        verb = "beats" if gain > margin else "does not beat"
        noise = " by more than the noise" if margin else ""
        found, given = _output(session, end), _output(session, start)
        message = f"The result, {found}, {verb} the start's {given}{noise}."
    return end, f"{message} Convergence is not checked.", {"beats_start": gain > margin}


def _against_target(session: Session) -> tuple[str, str, dict[str, Any]]:
    gauge, end = session.gauge, session.end
    misses = [value for _, value in gauge.history if not math.isnan(value)]
    # The later measurements were all made near the result, and say more than its few repeats.
    late = end if session.is_exact else Measured(end.x, misses[len(misses) // 2 :])
    slack = max(1.5 * _margin(late), 1e-9 * (max(misses) - min(misses)))
    slack = max(slack, gauge.resolution / 2 * session.is_exact)
    in_order = [value for _, value in sorted(gauge.history) if not math.isnan(value)]
    is_jump = sum(a != b for a, b in pairwise(in_order)) == 1 and end.mean != 0
    met, output = abs(late.mean) <= slack and not is_jump, _output(session, end)
    if met:
        return "completed", f"The output, {output}, meets the target.", {"meets_target": True}
    box = gauge.box
    crossed = min(end.x - box.lower, box.upper - end.x) > 0.01 * box.span
    crossed = (crossed or session.is_exact) and min(misses) < -slack and max(misses) > slack
    why = "passes it without meeting it" if crossed else "does not reach it within --bounds"
    message = f"The nearest to the target is {output}: the output {why}."
    is_nearest = crossed and gauge.space.each_parameter[0].integer
    return "completed" if is_nearest else "stalled", message, {"meets_target": False}


def _margin(*groups: Measured) -> float:
    """What the difference of their means stays within by chance, 95 times in 100 (Welch)."""
    variances = [group.stderr**2 for group in groups]
    if not (total := sum(variances)) > 0:
        return 0.0 if total == 0 else math.inf
    shares = (
        (v / total) ** 2 / (len(g.values) - 1) for v, g in zip(variances, groups, strict=True)
    )
    return t_95(max(round(1 / sum(shares)), 1)) * math.sqrt(total)


def _output(session: Session, measured: Measured) -> str:
    mean, error = session.problem.shown(measured.mean), measured.stderr
    if not 0 < error < math.inf:
        return f"{mean:.7g}"
    return f"{round(mean, 1 - math.floor(math.log10(error))):.15g} ± {error:.2g}"
