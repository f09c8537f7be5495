"""A column of times such as 1:30:00 to seconds."""

import re
from itertools import pairwise

from gdcli.data.cells.kinds import CellError
lazy from gdcli.data.cells.spellings import DURATION

CLOCK_UNITS = {
    "h:mm:ss": "in seconds",
    "h:mm": "in minutes if it is h:mm, and in seconds if it is m:ss",
}
_MINUTE, _HOUR, _HALF_DAY = 60, 3_600, 43_200


def to_seconds(cells: dict[int, str]) -> tuple[list[float], str]:
    """Also the key in CLOCK_UNITS. 1:30 is 90, which is right for h:mm and for m:ss."""
    times = []
    for row, cell in cells.items():
        if not (match := DURATION.fullmatch(cell)):
            raise CellError(row, cell, "is not a time, as the cells above it are.")
        times.append(match)
    values = [_count(match) for match in times]
    forms = {"h:mm:ss" if match[2] else "h:mm" for match in times}
    unit = max(forms)
    half_day = _HALF_DAY if unit == "h:mm:ss" else _HALF_DAY / _MINUTE
    steps = zip(list(cells.items())[1:], pairwise(values), strict=True)
    falls = [(place, before, after) for place, (before, after) in steps if after < before]
    if falls and len(forms) > 1:
        raise CellError(*falls[0][0], "is among times with and without hours. Write h:mm:ss.")
    if falls and all(after < values[0] and before - after > half_day for _, before, after in falls):
        raise CellError(*falls[0][0], "seems to be on the next day. Add the dates to the times.")
    return values, unit


def _count(match: re.Match[str]) -> float:
    sign, hours, middle, last, half = match.groups()
    count = int(hours or 0) * _HOUR + int(middle) * _MINUTE + float(last.replace(",", "."))
    if half:
        half_day = _HALF_DAY if hours else _HALF_DAY / _MINUTE
        count = count % half_day + (half_day if "p" in half.lower() else 0)
    return -count if sign == "-" else count
