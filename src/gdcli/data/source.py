"""From a path, stdin or columns in memory to a table."""

import os
from collections.abc import Collection
from typing import Any

from gdcli.data.content import Content
from gdcli.data.reading import Reading
from gdcli.data.table import Table
from gdcli.problem.errors import InputError
lazy from gdcli.data.arrays import ArrayTable
lazy from gdcli.data.parquet import ParquetTable
lazy from gdcli.data.text import TextTable

_OTHER_FORMATS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def open_table(data: Any, reading: Reading, wanted: Collection[str] = ()) -> Table:
    """`wanted` are names that the caller looks for, which help to tell the header from a title."""
    if not isinstance(data, str | os.PathLike):
        if not hasattr(data, "keys"):
            raise InputError("The data must be a path, or columns by name, as in a dict.")
        return ArrayTable({str(name): data[name] for name in data}, reading)
    content = Content(data)
    if content.head.startswith(b"PAR1") and b"\0" in content.head:
        return ParquetTable(content, reading)
    if content.head.startswith(_OTHER_FORMATS):
        raise InputError(
            f"{data} is a workbook or an archive. Save the table as CSV, plain or gzip."
        )
    return TextTable(content, reading, wanted)
