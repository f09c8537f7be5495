"""From a path, stdin or columns in memory to a table."""

import os
from collections.abc import Collection
from typing import Any

from gdcli.data.files.content import Content
from gdcli.data.reading import Reading
from gdcli.data.table import Table
from gdcli.problem.errors import InputError
lazy from gdcli.data.formats.arrays import ArrayTable
lazy from gdcli.data.formats.parquet import ParquetTable
lazy from gdcli.data.formats.text import NoNumbersError, TextTable
lazy from gdcli.data.formats.words import WordsTable
lazy from gdcli.data.formats.workbook import SheetTable

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARCHIVES = (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def open_table(
    data: Any, reading: Reading, wanted: Collection[str] = (), may_be_words: bool = False
) -> Table:
    """`wanted` are names that the caller looks for, which help to tell the header from a title."""
    content = Content(data) if isinstance(data, str | os.PathLike) else None
    if content and content.head.startswith(_WORKBOOKS):
        return SheetTable(content, reading, wanted)
    if reading.sheet is not None:
        raise InputError("--sheet is for a workbook, and this data is not one.")
    if content is None:
        if not hasattr(data, "keys"):
            raise InputError("The data must be a path, or columns by name, as in a dict.")
        return ArrayTable({str(name): data[name] for name in data}, reading)
    if content.head.startswith(b"PAR1") and b"\0" in content.head:
        return ParquetTable(content, reading)
    if content.head.startswith(_ARCHIVES):
        raise InputError(f"{data} is an archive. Unpack it, or pack it with gzip.")
    try:
        return TextTable(content, reading, wanted)
    except NoNumbersError:
        if not may_be_words:
            raise
    return WordsTable(content, reading)
