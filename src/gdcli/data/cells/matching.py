"""A new column, on the scale that a fit's column had."""

from datetime import datetime, timedelta

import numpy as np

from gdcli.data.cells.column import Column
from gdcli.data.cells.dates import HALF_CENTURY, NO_CENTURY
from gdcli.data.cells.durations import CLOCK_UNITS
from gdcli.problem.errors import InputError, quoted
from gdcli.problem.space import Array


def as_fitted(column: Column, origin: datetime | None, unit: str | None) -> Array:
    """`origin` and `unit` are the fit's. A refusal is worded to follow the column's name."""
    if np.isnan(column.values).all():
        return column.values
    if (column.origin is None) != (origin is None):
        raise InputError(f"must hold {'dates' if origin else 'numbers'}, as it did in the fit.")
    if column.origin and origin:
        lacks_century = NO_CENTURY in (column.unit, unit)
        return column.values + _days_between(origin, column.origin, lacks_century)
    # Plain numbers are taken to be in the fit's unit, but no plain number is h:mm:ss.
    if column.unit and column.unit != unit and (unit or column.unit in CLOCK_UNITS):
        raise InputError(f"is in {column.unit}, not {unit or 'plain numbers'} as in the fit.")
    return column.values


def column_as_fitted(
    heading: str, column: Column, origin: datetime | None, unit: str | None
) -> Array:
    try:
        return as_fitted(column, origin, unit)
    except InputError as error:
        raise InputError(f"Column {quoted(heading)} {error}") from None


def _days_between(start: datetime, end: datetime, lacks_century: bool) -> float:
    if (start.tzinfo is None) != (end.tzinfo is None):
        raise InputError("must have time zones only if the fit's did.")
    if lacks_century and abs(end.year - start.year) >= HALF_CENTURY:
        raise InputError("needs its century written out, here and in the data of the fit.")
    return (end - start) / timedelta(days=1)
