"""Arrow's columns to NumPy's, and back. Arrow's own conversion imports pandas if it can."""

import numpy as np
import pyarrow as pa

from gdcli.data.cells.column import Column, days_since_earliest
from gdcli.data.files.content import Content
from gdcli.problem.space import Array

_SPELLED_ALIKE = 1e-4, 1e9  # between these, neither Arrow nor Python writes an exponent


def arrow_file(content: Content) -> pa.NativeFile:
    return pa.OSFile(content.path) if content.held is None else pa.BufferReader(content.held)


def to_floats(column: pa.ChunkedArray) -> Array:
    """From a column of floats, signed integers or times. A null is NaN."""
    values, start = np.empty(len(column)), 0
    letter = "f" if pa.types.is_floating(column.type) else "i"
    stored = np.dtype(f"{letter}{column.type.byte_width}")
    for chunk in filter(len, column.chunks):
        validity, numbers = chunk.buffers()
        part, span = values[start:][: len(chunk)], slice(chunk.offset, chunk.offset + len(chunk))
        part[:] = np.frombuffer(numbers, stored, span.stop)[span]
        if chunk.null_count:
            valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span]
            part[valid == 0] = np.nan
        start += len(chunk)
    return values


def to_texts(values: Array) -> list[str]:
    """What `repr` gives, at a fifth of the cost."""
    buffer = pa.py_buffer(np.ascontiguousarray(values, np.float64))
    numbers = pa.Array.from_buffers(pa.float64(), len(values), [None, buffer])
    texts: list[str] = numbers.cast(pa.string()).to_pylist()
    low, high = _SPELLED_ALIKE
    is_alike = (abs(values) >= low) & (abs(values) < high) & (values != np.trunc(values))
    for row in np.flatnonzero(~is_alike).tolist():
        texts[row] = repr(float(values[row]))
    return texts


def to_dates(column: pa.ChunkedArray) -> Column:
    """From timestamps in microseconds, which Arrow holds in UTC if they have a zone."""
    return days_since_earliest(to_floats(column), is_utc=column.type.tz is not None)
