"""A run's path, as far as it is worth drawing."""

from typing import NamedTuple

import numpy as np

from gdcli.output.tables import run_name
from gdcli.problem.space import Array
from gdcli.results.result import Result

_FAR = 12  # times the first step: a longer one leaves the view
_GROWING = 1.2  # likewise, for a run that diverges beside others, which it must not dwarf


class Track(NamedTuple):
    label: str
    cycles: Array  # from -1, which is the start
    points: Array  # one to a row
    values: Array
    steps: Array
    in_view: int  # how many of the points the view must hold


def tracks(result: Result) -> list[Track]:
    runs = result.runs or [result]
    several = len(runs) > 1
    return [
        _track(run, f"{run_name(run)}: {run.status}" if several else "steps", several)
        for run in runs
    ]


def _track(run: Result, label: str, several: bool) -> Track:
    problem, start = run.problem, run.solved.start
    rows = [(-1, 0.0, np.nan, start, problem.objective.value(start), start), *run.solved.path]
    cycles, _, steps, points, values, _ = zip(*rows, strict=True)
    table = np.array(points).reshape(len(rows), -1)
    in_view = len(rows)
    if run.status in ("diverged", "oscillating") and len(rows) > 2:
        lengths = np.array(steps[1:]) / steps[1]
        far = np.flatnonzero(lengths > (_GROWING if several and run.status == "diverged" else _FAR))
        in_view = int(far[0]) + 1 if len(far) else in_view
    shown = np.array([problem.shown(value) for value in values])
    return Track(label, np.array(cycles), table, shown, np.array(steps), in_view)
