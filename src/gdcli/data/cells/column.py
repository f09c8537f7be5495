"""A column of data, as numbers."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from gdcli.problem.space import Array

_DAY = 86_400e6  # microseconds


class Column(NamedTuple):
    values: Array  # NaN where a cell is missing
    origin: datetime | None = None  # for dates, which are held as days since this one
    unit: str | None = None  # as the cells, or a row of units, have it
    note: str | None = None  # how it was read, to follow its name in the report


def days_since_earliest(microseconds: Array, is_utc: bool) -> Column:
    """From microseconds since 1970."""
    if np.isnan(microseconds).all():
        return Column(microseconds)
    first = np.nanmin(microseconds)
    epoch = datetime(1970, 1, 1, tzinfo=UTC if is_utc else None)
    return Column((microseconds - first) / _DAY, epoch + timedelta(microseconds=int(first)))
