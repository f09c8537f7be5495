"""The options that choose a fit's statistics."""

from gdcli.api.checks import check, choose
from gdcli.inference.intervals import Kind, Wanted
from gdcli.problem.errors import InputError

_LEVELS = 0.5, 0.999999


def wanted_intervals(interval: str | None, level: float | None) -> Wanted:
    default = Wanted()
    choose("--interval", default.kind if interval is None else interval, list(map(str, Kind)))
    check("--level", level)
    if level is not None and not _LEVELS[0] <= level <= _LEVELS[1]:
        allowed = f"from {_LEVELS[0]} to {_LEVELS[1]}"
        raise InputError(f"--level is a share {allowed}, as 0.9 is for 90%, not {level:g}.")
    return Wanted(float(level or default.level), Kind(interval or default.kind))
