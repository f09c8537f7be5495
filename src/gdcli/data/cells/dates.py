"""A column of dates to days since the earliest."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from dateutil import parser

from gdcli.data.cells.column import Column, days_since_earliest
from gdcli.data.cells.kinds import CellError
from gdcli.problem.space import Array
lazy from gdcli.data.cells.spellings import DATE, MONTHS

NO_CENTURY = "years without a century"  # the unit of such a column
HALF_CENTURY = 50  # two-digit years that span less than this have only one order
_COMPACT_YEARS = range(1850, 2101)  # outside them, 12340506 is likelier a number
_COMPACT_LENGTHS = (6, 8, 10, 12, 14)  # yyyymm to yyyymmddhhmmss
_LONGEST_MONTH = 31


class _Written(NamedTuple):
    """A date, cut into its parts."""

    row: int
    cell: str
    parts: list[str]
    time: str
    orders: tuple[str, ...]  # that its spelling allows, the usual one first

    def numbers(self, order: str) -> tuple[int, int, int]:
        part = dict(zip(order, self.parts, strict=True))
        month = part["m"].lower()[:3]
        month_number = MONTHS.index(month) + 1 if month in MONTHS else int(month)
        return int(part["y"]), month_number, int(part.get("d", 1))

    def allows(self, order: str) -> bool:
        with suppress(ValueError):
            year, month, day = self.numbers(order)
            return order in self.orders and bool(date(year or 2000, month, day))
        return False

    @property
    def has_century(self) -> bool:
        return any(part.isdigit() and len(part) == len("yyyy") for part in self.parts)

    def refuse(self, problem: str) -> CellError:
        return CellError(self.row, self.cell, problem)


def to_days(cells: dict[int, str], order: str | None) -> tuple[list[float], datetime, str | None]:
    """The days, their origin, and NO_CENTURY if the origin's century is not known."""
    dates = [_cut(row, cell) for row, cell in cells.items()]
    if order in (None, "none"):
        _refuse_days_of_a_month(dates)
        order = _proved_order([written for written in dates if len(written.orders) > 1])
    days = [_day(written, order) for written in dates]
    short = {day[0] for written, day in zip(dates, days, strict=True) if not written.has_century}
    years = _full_years(short, {day[0] for day in days} - short, dates[0])
    moments = [
        _moment(written, years.get(year, year), month, day)
        for written, (year, month, day) in zip(dates, days, strict=True)
    ]
    for written, moment in zip(dates, moments, strict=True):
        if (moment.tzinfo is None) != (moments[0].tzinfo is None):
            raise written.refuse("cannot be compared: only some times here have a time zone.")
    origin = min(moments)
    return (
        [(moment - origin) / timedelta(days=1) for moment in moments],
        origin.astimezone(UTC) if origin.tzinfo else origin,
        None if any(written.has_century for written in dates) else NO_CENTURY,
    )


def compact_dates(values: Array) -> Column | None:
    """Numbers such as 20240131 as dates, if every one of them is a date."""
    present = ~np.isnan(values)
    first = values[present.argmax()] if present.any() else 0
    digits = str(int(first))
    if len(digits) not in _COMPACT_LENGTHS or int(digits[:4]) not in _COMPACT_YEARS:
        return None
    distinct, places = np.unique(values[present], return_inverse=True)
    moments = []
    for number in distinct.tolist():
        text = str(int(number))
        if number % 1 or len(text) != len(digits) or int(text[:4]) not in _COMPACT_YEARS:
            return None
        text = text if len(text) > len("yyyymm") else f"{text}01"
        try:
            moments.append(datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}"))
        except ValueError:
            return None
    microseconds = np.full(len(values), np.nan)
    microseconds[present] = np.array(moments, "datetime64[us]").astype(np.int64)[places]
    return days_since_earliest(microseconds, is_utc=False)


def _cut(row: int, cell: str) -> _Written:
    if not (match := DATE.fullmatch(cell)):
        raise CellError(row, cell, "is not a date, as the cells above it are.")
    parts = re.findall(r"\d+|[A-Za-z]+", match["day"])
    return _Written(row, cell, parts, match["time"] or "", _orders(parts, match["b"]))


def _orders(parts: list[str], separator: str | None) -> tuple[str, ...]:
    first, second, last = parts[0], parts[1], parts[-1]
    if first.isdigit() and len(first) == len("yyyy"):
        return ("ymd"[: len(parts)],)
    if len(parts) == len("my"):
        return ("my",)
    if first.isalpha():
        return ("mdy",)
    if second.isalpha():
        return ("dmy",)
    may_be_year_first = len(first) == len(last) == len("yy")
    return ("dmy", "mdy", "ymd") if may_be_year_first else ("dmy", "mdy")


def _proved_order(dates: list[_Written]) -> str | None:
    """The one order under which they are all dates."""
    if not dates:
        return None
    first, orders = dates[0], list(dates[0].orders)
    for written in dates:
        allowed = [order for order in orders if written.allows(order)]
        if len(allowed) <= 1:
            return (allowed or orders)[0]
        orders = allowed
    if "." in first.cell[:3] and first.has_century:
        return "dmy"  # nobody writes month.day.year
    # Between slashes the year is last, unless that part moves faster than the first.
    firsts, lasts = ({written.parts[place] for written in dates} for place in (0, -1))
    if "/" in first.cell and len(firsts) > len(lasts) and "ymd" in orders:
        orders.remove("ymd")
    if len(orders) == 1:
        return orders[0]
    leading = {"dmy": "day", "mdy": "month", "ymd": "year"}
    raise first.refuse(
        f"could be {' or '.join(leading[order] for order in orders)} first. "
        f"Give {' or '.join(f'--dates {order}' for order in orders)}."
    )


def _refuse_days_of_a_month(dates: list[_Written]) -> None:
    """Jan-24 is a month and a year, unless Jan-25 follows it."""
    short = [written for written in dates if written.orders == ("my",)]
    if all(0 < int(written.parts[1]) <= _LONGEST_MONTH for written in short):
        for one, following in pairwise(short):
            if one.parts[0] == following.parts[0] and one.parts != following.parts:
                raise one.refuse(
                    "could end in a day or a year. Add the year, or give --dates mdy if it is one."
                )


def _day(written: _Written, order: str | None) -> tuple[int, int, int]:
    order = order if order and len(written.orders) > 1 else written.orders[0]
    if not written.allows(order):
        raise written.refuse(f"is not a valid date in {order} order.")
    return written.numbers(order)


def _full_years(short: set[int], full: set[int], first: _Written) -> dict[int, int]:
    """Two-digit years, placed so that they lie close together, and to any full ones."""
    if not short:
        return {}
    nominal = (year + (2000 if year < HALF_CENTURY else 1900) for year in short)
    for start in [*(range(max(full) - HALF_CENTURY, min(full) + 1) if full else nominal)]:
        years = {year: start + (year - start) % 100 for year in short}
        if max(years.values()) - start < HALF_CENTURY:
            return years
    raise first.refuse("and the dates below it need their century written out.")


def _moment(written: _Written, year: int, month: int, day: int) -> datetime:
    text = f"{year:04}-{month:02}-{day:02} {written.time}".strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, OverflowError):
        moment: datetime = parser.parse(text)
        moment.utcoffset()  # fails on a zone that cannot exist
        return moment
    raise written.refuse("is not a valid date and time.")
