"""Large, regular files through Arrow's parallel reader."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gdcli.data.cells import MISSING
from gdcli.data.layout import Layout
from gdcli.data.table import Column


def read_plain(
    content: bytes, layout: Layout, indexes: list[int], mark: str, totals: str
) -> list[Column] | None:
    """The columns, or None if any row needs a closer look than Arrow gives it."""
    labels = [index for index in range(layout.width) if index not in layout.numeric]
    # The first column is always read, so that a row that is commented out cannot slip through.
    types = {str(index): pa.string() if index in labels else pa.float64() for index in (0, *labels)}
    types |= {str(index): pa.float64() for index in indexes}
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                skip_rows=layout.first_line - 1, column_names=[*map(str, range(layout.width))]
            ),
            csv.ParseOptions(delimiter=layout.separator),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[case for word in MISSING for case in (word, word.upper())],
                decimal_point="," if mark == "comma" else ".",
            ),
            memory_pool=pa.system_memory_pool(),
        )
    except (pa.ArrowException, KeyError):
        return None
    for index in set(labels).difference(indexes):
        from pyarrow import compute

        odd = compute.match_substring_regex(table[str(index)], f"{totals}|\n", ignore_case=True)
        if compute.any(odd).as_py():
            return None
    columns = [Column(to_floats(table[str(index)])) for index in indexes]
    return None if any(np.isinf(column.values).any() for column in columns) else columns


def to_floats(column: pa.ChunkedArray) -> np.ndarray:
    """Straight from Arrow's buffers, since its own conversion imports pandas if it can."""
    values, start = np.empty(len(column)), 0
    for chunk in filter(len, column.chunks):
        validity, numbers = chunk.buffers()
        part, span = (
            values[start : start + len(chunk)],
            slice(chunk.offset, chunk.offset + len(chunk)),
        )
        part[:] = np.frombuffer(numbers, float, span.stop)[span]
        if chunk.null_count:
            part[np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span] == 0] = (
                np.nan
            )
        start += len(chunk)
    return values
