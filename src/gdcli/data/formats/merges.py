"""The merged cells of an OpenDocument spreadsheet, which calamine does not report."""

import io
from collections import defaultdict
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from gdcli.problem.errors import InputError

type Merge = tuple[tuple[int, int], tuple[int, int]]  # its first and last cell: row and column

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


class _Walk:
    """Follows the row and the column through the elements of content.xml."""

    def __init__(self) -> None:
        self.merges: dict[str, list[Merge]] = defaultdict(list)
        self._sheet, self._row, self._next_row, self._column = "", 0, 0, 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        def count(name: str) -> int:
            return int(attributes.get(f"{_TABLE}number-{name}", 1))

        match tag.removeprefix(_TABLE):
            case "table":
                self._sheet, self._next_row = attributes.get(f"{_TABLE}name", ""), 0
            case "table-row":
                self._row, self._column = self._next_row, 0
                self._next_row += count("rows-repeated")
            case "table-cell" | "covered-table-cell":
                if (rows := count("rows-spanned")) > 1:
                    first, last = (self._row, self._column), (self._row + rows - 1, self._column)
                    self.merges[self._sheet].append((first, last))
                self._column += count("columns-repeated")


def merged_over_rows(workbook: bytes) -> dict[str, list[Merge]]:
    """For each sheet that has any."""
    walk, parser = _Walk(), ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = walk.enter
    try:
        content = ZipFile(io.BytesIO(workbook)).read("content.xml")
        if b"number-rows-spanned" in content:
            parser.Parse(content, True)
    except Exception as error:  # a damaged archive fails in many ways, with no common base
        raise InputError(f"The workbook is damaged ({error}). Save it again.") from None
    return walk.merges
