"""A run's path, as far as it is worth drawing."""

from typing import NamedTuple

import numpy as np

from gdcli.output.tables import run_name
from gdcli.problem.objective import Objective, OnRows
from gdcli.problem.problem import Problem
from gdcli.problem.space import Array, Flags
from gdcli.results.result import Result

_FAR = 12  # times the first step: a longer one leaves the view
_LEEWAY = 0.4  # of the room that the other runs take: so much more is made for one that is lost
_LOST = "diverged", "oscillating", "undefined"


class Track(NamedTuple):
    label: str
    cycles: Array  # from -1, which is the start; minibatches come between whole numbers
    points: Array  # one to a row
    values: Array
    steps: Array
    in_view: int  # how many of the points the view must hold


def tracks(result: Result) -> list[Track]:
    if not result.runs:
        return [_track(result, "steps")]
    paths = [_track(run, f"{run_name(run)}: {run.status}") for run in result.runs]
    are_lost = [run.status in _LOST for run in result.runs]
    sound = [path.points for path, is_lost in zip(paths, are_lost, strict=True) if not is_lost]
    room = np.vstack(sound) if sound else _around_start(paths)
    return [
        _confined(path, room) if is_lost and np.ptp(room, axis=0).any() else path
        for path, is_lost in zip(paths, are_lost, strict=True)
    ]


def leading(flags: Flags) -> int:
    """How many hold before the first that does not."""
    return int(np.append(flags, False).argmin())


def sketched(problem: Problem) -> Objective:
    """On few enough rows to be worked out at many points."""
    objective = problem.objective
    return objective.thinned if isinstance(objective, OnRows) else objective


def _track(run: Result, label: str) -> Track:
    problem, solved = run.problem, run.solved
    rows = [(-1.0, solved.start, problem.objective.value(solved.start))]
    between = [(time, x) for time, x in solved.footsteps if not time.is_integer()]
    rows += [(time, x, sketched(problem).value(x)) for time, x in between]
    rows += [(row.cycle, row.x, row.value) for row in solved.path]
    cycles, points, values = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
    table = np.array(points).reshape(len(rows), -1)
    lengths = np.linalg.norm(np.diff(table, axis=0), axis=1) if between else None
    steps = np.array([np.nan, *([row.step for row in solved.path] if lengths is None else lengths)])
    in_view = len(rows)
    if run.status in ("diverged", "oscillating") and len(rows) > 2:
        in_view = leading(~(steps > _FAR * steps[1]) & np.isfinite(table).all(axis=1))
    shown = np.array([problem.shown(value) for value in values])
    return Track(label, np.array(cycles), table, shown, steps, in_view)


def _around_start(paths: list[Track]) -> Array:
    """Room for runs that are all lost: the start's own size, or the shortest first step."""
    start = paths[0].points[0]
    first_step = min((path.steps[1] for path in paths if len(path.steps) > 1), default=0.0)
    reach = max(abs(start).max(), first_step)
    return np.array([start - reach, start + reach])


def _confined(path: Track, room: Array) -> Track:
    """The view does not follow it out of the room."""
    sides = np.ptp(room, axis=0)
    leeway = _LEEWAY * np.where(sides > 0, sides, sides.max())
    beyond = np.maximum(room.min(axis=0) - path.points, path.points - room.max(axis=0))
    return path._replace(in_view=max(leading((beyond <= leeway).all(axis=1)), 1))
