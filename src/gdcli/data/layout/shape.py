"""The shape of a table's rows, and how well any row fits it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple, Self

from gdcli.data.cells.kinds import NUMBER, Kind, kind
from gdcli.data.layout.rows import COMMENT, Row

_RULE = re.compile(r"[\s|+:,;#%]*(?:[-=_─━═~]{3}|[-=]{2}[\s|:])[-=_~─-╿\s|+:,;]*")
_NUMBERED_LABEL = re.compile(r"\s*(?:#\d|#[0-9a-fA-F]{6}$)")  # as #12 and #ff0000


class Role(Enum):
    CLEAN = auto()  # values or gaps wherever the table has numbers
    DAMAGED = auto()  # some values, and text in the place of others
    LABELLED = auto()  # damaged in its first cell, as a setting such as `Gain,10` is
    EMPTY = auto()  # nothing where the table has numbers
    REMARK = auto()  # a comment or a rule
    FOREIGN = auto()


class Shape(NamedTuple):
    width: int
    numeric: list[int]

    @classmethod
    def of(cls, rows: Sequence[Row], width: int) -> Self:
        columns = zip_longest(*(map(kind, row.cells[:width]) for row in rows))
        kinds = [list(column) for column in columns]
        numeric = [i for i, k in enumerate(kinds) if k.count(Kind.VALUE) > k.count(Kind.TEXT)]
        numeric = numeric or [i for i, column in enumerate(kinds) if Kind.VALUE in column]
        table = [index for index in numeric if not _is_beside(kinds, index)]
        return cls(width, table if len(table) > 1 else numeric)

    def role(self, row: Row) -> Role:
        cells = row.cells
        kinds = [kind(cells[index]) for index in self.numeric if index < len(cells)]
        values, texts = kinds.count(Kind.VALUE), kinds.count(Kind.TEXT)
        if is_remark(row) or COMMENT.match(cells[0]):
            may_be_label = not is_remark(row) or cells[0].startswith("%")
            fits = values and not texts and len(cells) == self.width
            return Role.CLEAN if may_be_label and fits else Role.REMARK
        if not values:
            return Role.FOREIGN if texts else Role.EMPTY
        if not texts:
            return Role.CLEAN
        if values <= texts and not filled_width(row) <= self.width <= len(cells):
            return Role.FOREIGN
        is_labelled = (
            kinds[0] is Kind.TEXT and cells[self.numeric[0]].strip()[0] not in "0123456789"
        )
        return Role.LABELLED if is_labelled else Role.DAMAGED

    def is_whole(self, row: Row) -> bool:
        """Clean, and long enough to reach every numeric column."""
        return len(row.cells) > self.numeric[-1] and self.role(row) is Role.CLEAN

    def are_settings(self, rows: Sequence[Row]) -> bool:
        """Several labelled rows are a list of settings, unless they share one word for failure."""
        labels = [r.cells[self.numeric[0]] for r in rows if self.role(r) is Role.LABELLED]
        return len(set(labels)) > 1


def is_remark(row: Row) -> bool:
    """Whatever the table's shape."""
    first = row.cells[0]
    return bool((COMMENT.match(first) and not _NUMBERED_LABEL.match(first)) or is_rule(row))


def is_label(cell: str) -> bool:
    """Of a setting, as `Gain:` is."""
    return cell.rstrip().endswith((":", "=")) and kind(cell) is Kind.TEXT


def is_rule(row: Row) -> bool:
    return bool(_RULE.fullmatch(row.text))


def is_numbers(row: Row) -> bool:
    """Two or more numbers and nothing else, whatever separates them."""
    words = re.findall(r'[^\s,;|"]+', row.text)
    return len(words) > 1 and all(map(NUMBER["point"].fullmatch, words))


def filled_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row.cells) if cell.strip()), default=0)


def _is_beside(columns: list[list[Kind | None]], index: int) -> bool:
    """Whether a column holds the values of settings, whose labels are to its left.

    Such a list ends before the table does, or has words among its values and a gap to its right.
    """
    labels, values, following = ([], *columns, [])[index : index + 3]
    if Kind.TEXT not in labels or Kind.VALUE in labels:
        return False
    unlabelled = [v for label, v in zip(labels, values, strict=True) if label is not Kind.TEXT]
    if unlabelled:
        return Kind.VALUE not in unlabelled
    return Kind.TEXT in values and set(following) == {Kind.MISSING}
