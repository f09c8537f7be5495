"""A tuning run as users see it."""

from dataclasses import dataclass

from gdcli.results.record import optional, private
from gdcli.results.result import Result
from gdcli.results.wording import in_words
from gdcli.solve.trace import described
from gdcli.tuning.conclusion import conclude
from gdcli.tuning.session import Session


@dataclass(kw_only=True)
class Tuning(Result):
    stderr: float  # of `value`
    start_value: float
    start_stderr: float
    beats_start: bool | None = optional()
    meets_target: bool | None = optional()
    failures: int
    resumed: int  # evaluations that came from the journal
    outputs: list[float] = private()  # of every evaluation
    # For some cycles: the evaluations by its end, the length of its step, and its output.
    path: list[tuple[int, float, float]] = private()

    view = "tuning"


def tuning_of(session: Session) -> Tuning:
    experiment, start, search = session.experiment, session.start, session.search
    status, findings, end, beats_start, meets_target = conclude(session)
    problem, named, spent = experiment.problem, experiment.space.named, session.spent
    rows, path = (search.rows, search.path) if search else ((), ())
    return Tuning(
        status=status.value,
        message=in_words(findings, problem),
        method=session.method,
        solution=named(end.x),
        value=problem.shown(end.mean if end.values else problem.objective.latest),
        stderr=end.stderr,
        cycle=search.cycles - 1 if search and search.cycles else None,
        evaluations=len(experiment.history),
        start=named(start.x),
        start_value=problem.shown(start.mean),
        start_stderr=start.stderr,
        beats_start=beats_start,
        meets_target=meets_target,
        failures=len(experiment.failures),
        resumed=experiment.resumed,
        trace=[{**described(problem, row), "evaluations": spent[row.cycle]} for row in rows],
        outputs=[problem.shown(trial.value) for trial in experiment.history],
        path=[(spent[row.cycle], row.step, problem.shown(row.value)) for row in path],
    )
