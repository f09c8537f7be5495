"""What a cell of text holds: nothing, a value or words."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

from gdcli.problem.errors import quoted
lazy from gdcli.data.cells.spellings import SPELLINGS

MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nat", "null", "none", ".", "..", "...", ":", "?")
) | {
    "nan",
    "+nan",
    "-nan",
    "-nan(ind)",
    "-",
    "--",
    "---",
    "***",
}
FLAGS = {"true": 1.0, "false": 0.0}


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)


NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
PLAIN_NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
_FAILED = re.compile(
    r"[<>]=? ?(?:[-.\d].*|[a-z]{2,4})|ovld|overload|ove?rflo?w|#[A-Z/0]+[!?]"
    r"|[-+]?(?:inf|infinity|1\.#\w+)",
    re.IGNORECASE,
)
_LONGEST_VALUE = 200  # characters, with any comment after it
_DASHES = str.maketrans("−–—‐‒", "-----")
_RAISED_OR_FRACTION = re.compile("[²³¹⁰-⁹½¼¾]")  # NFKC would turn 10² into 102


class Kind(Enum):
    MISSING = auto()
    VALUE = auto()
    TEXT = auto()


class CellError(ValueError):
    def __init__(self, row: int, cell: str, problem: str) -> None:
        super().__init__(f"{quoted(cell)} {problem}")
        self.row = row


def tidy(cell: str) -> str:
    """A cell without padding, a trailing comment, or typographic spaces and minus signs."""
    if not cell.isascii() and not _RAISED_OR_FRACTION.search(cell):
        cell = unicodedata.normalize("NFKC", cell).translate(_DASHES)
    return cell.partition(" #")[0].strip()


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or not cell.strip("*") or not cell.strip("-")


def kind(cell: str) -> Kind:
    """A failed reading such as <0.1 counts as a value: its row is data, and will be refused."""
    if PLAIN_NUMBER.fullmatch(cell):
        return Kind.VALUE
    return Kind.TEXT if len(cell.strip()) > _LONGEST_VALUE else _kind_by_spelling(cell)


@lru_cache(maxsize=4096)
def _kind_by_spelling(cell: str) -> Kind:
    cell = tidy(cell)
    if is_missing(cell):
        return Kind.MISSING
    patterns = (*NUMBER.values(), *SPELLINGS) if any(map(str.isdigit, cell)) else ()
    is_value = cell.lower() in FLAGS or any(p.fullmatch(cell) for p in (_FAILED, *patterns))
    return Kind.VALUE if is_value else Kind.TEXT
