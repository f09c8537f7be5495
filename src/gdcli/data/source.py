"""From a path, stdin or columns in memory to a table."""

import io
import os
import sys
from collections.abc import Collection
from typing import Any

from gdcli.core.errors import InputError
from gdcli.data.table import Spelling, Table

MAX_BYTES = 2_000_000_000

_OTHER_FORMATS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(data: Any, spelling: Spelling, wanted: Collection[str] = ()) -> Table:
    """`wanted` are names that the caller looks for, which help to tell the header from a title."""
    if not isinstance(data, str | os.PathLike):
        from gdcli.data.arrays import ArrayTable

        return ArrayTable({str(name): data[name] for name in data}, spelling)
    content = read_bytes(data)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        from gdcli.data.arrays import read_parquet

        return read_parquet(content, spelling)
    if content.startswith(_OTHER_FORMATS):
        raise InputError(f"{data} is a workbook or an archive. Save the table as CSV.")
    from gdcli.data.text import TextTable

    return TextTable(content, spelling, wanted)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A file's content, or stdin's for "-", unpacked if it is gzip."""
    try:
        if path == "-":
            content = _limited(sys.stdin.buffer)
        elif os.path.getsize(path) > MAX_BYTES:
            raise _too_large()
        else:
            with open(path, "rb") as file:
                content = file.read() if os.path.isfile(path) else _limited(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not content.startswith(b"\x1f\x8b"):
        return content
    import gzip
    import zlib

    try:
        return _limited(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged gzip file.") from None


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    return str(from_bytes(content, cp_isolation=encodings, threshold=1e9).best() or "")


def _limited(stream: Any) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(1 << 24):
        if whole.tell() + whole.write(chunk) > MAX_BYTES:
            raise _too_large()
    return whole.getvalue()


def _too_large() -> InputError:
    return InputError(f"The data is larger than the limit of {MAX_BYTES / 1e9:g} GB.")
