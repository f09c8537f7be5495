"""A column of dates to days since the earliest."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from gdcli.data.cells import DATE, CellError

_FIRST_OF_MONTH = datetime(2000, 1, 1)


def to_days(cells: dict[int, str], order: str | None) -> tuple[list[float], datetime]:
    order = order or _day_order(cells)
    moments = [_moment(row, cell, order) for row, cell in cells.items()]
    for (row, cell), moment in zip(cells.items(), moments, strict=True):
        if (moment.tzinfo is None) != (moments[0].tzinfo is None):
            raise CellError(row, cell, "cannot be compared: only some times here have a time zone.")
    origin = min(moments)
    if max(moments).year - origin.year > 60 and not re.search(r"\d{4}", next(iter(cells.values()))):
        raise CellError(
            *next(iter(cells.items())), "and the rest need their centuries written out."
        )
    days = [(moment - origin) / timedelta(days=1) for moment in moments]
    return days, origin.astimezone(UTC) if origin.tzinfo else origin


def _day_order(cells: dict[int, str]) -> str | None:
    short = [
        parts for cell in cells.values() if (parts := re.match(r"(\d\d)[-/]\d\d[-/](\d\d)\b", cell))
    ]
    if len({parts[1] for parts in short}) < len({parts[2] for parts in short}):
        raise CellError(
            *next(iter(cells.items())), "could be year first. Give --dates ymd, dmy or mdy."
        )
    doubtful = None
    for row, cell in cells.items():
        match = DATE.fullmatch(cell)
        if match and match["first"]:
            first, second = int(match["first"]), int(match["second"])
            if first > 12 or second > 12 or match["b"] == ".":
                return "mdy" if second > 12 else "dmy"
            doubtful = doubtful or (row, cell)
    if doubtful:
        raise CellError(*doubtful, "could be day or month first. Give --dates dmy or --dates mdy.")
    return None


def _moment(row: int, cell: str, order: str | None) -> datetime:
    match = DATE.fullmatch(cell)
    if not match:
        raise CellError(row, cell, "is not a date, as the cells above it are.")
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    day_first = bool(match["first"]) and order == "dmy"
    with suppress(ValueError, OverflowError):
        moment: datetime = parser.parse(
            cell, default=_FIRST_OF_MONTH, dayfirst=day_first, yearfirst=order == "ymd"
        )
        # dateutil swaps day and month where the order given is impossible.
        leading = {"dmy": moment.day, "ymd": moment.year % 100}.get(order or "", moment.month)
        if not match["first"] or int(match["first"]) == leading:
            moment.utcoffset()
            return moment
    raise CellError(row, cell, f"is not a valid date{f' in {order} order' if order else ''}.")
