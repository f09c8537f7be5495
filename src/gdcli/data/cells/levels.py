"""A column of labels: its distinct levels, and which one each row has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from gdcli.data.cells.kinds import PLAIN_NUMBER, Kind, kind
from gdcli.problem.errors import InputError, listing, nearest, quoted
from gdcli.problem.space import Indexes

NO_LEVEL = -1
_MOST_DIGITS = 15  # of a label that a double can stand for


@dataclass(frozen=True, eq=False)
class Levels:
    names: list[str]  # in the order of the file
    codes: Indexes  # for each row, a place in `names` or NO_LEVEL

    @classmethod
    def of(cls, labels: Sequence[str]) -> Levels:
        """1 and 1.0 are one level. Among words NA may name one, but among numbers it is a gap."""
        distinct = [label for label in dict.fromkeys(labels) if label]
        present = [label for label in distinct if kind(label) is not Kind.MISSING]
        if present and all(map(PLAIN_NUMBER.fullmatch, present)):
            distinct = present
        places: dict[str | float, int] = {}
        codes = {label: places.setdefault(_meaning(label), len(places)) for label in distinct}
        names = {code: label for label, code in reversed(codes.items())}
        rows = np.array([codes.get(label, NO_LEVEL) for label in labels], int)
        return cls([names[code] for code in range(len(places))], rows)

    def on(self, rows: Indexes) -> Levels:
        """For some of the rows, less the levels that they lack."""
        used, codes = np.unique(np.append(self.codes[rows], NO_LEVEL), return_inverse=True)
        return Levels([self.names[code] for code in used[1:]], codes[:-1] - 1)

    def find(self, label: str) -> int | None:
        """Letter case counts only where it tells two levels apart."""
        if (code := self._places.get(_meaning(label))) is not None:
            return code
        alike = [i for i, name in enumerate(self.names) if name.casefold() == label.casefold()]
        return alike[0] if len(alike) == 1 else None

    def require(self, label: str, column: str) -> int:
        if (code := self.find(label)) is not None:
            return code
        guess = nearest(label, self.names)
        hint = f" Do you mean {guess}?" if guess else ""
        raise InputError(
            f"{column} has no level {quoted(label)}.{hint} Its levels are {listing(self.names)}."
        )

    def lookalikes(self) -> list[str]:
        """Levels that differ from an earlier one only in letter case."""
        first = {name.casefold(): name for name in reversed(self.names)}
        return [
            f"{first[name.casefold()]} and {name}"
            for name in self.names
            if first[name.casefold()] != name
        ]

    @cached_property
    def _places(self) -> dict[str | float, int]:
        return {_meaning(name): code for code, name in enumerate(self.names)}


def crossed(factors: Sequence[Levels]) -> tuple[Indexes, Indexes]:
    """The combinations that occur, as a row of codes for each factor; and which each row has."""
    cells = np.zeros(len(factors[0].codes), int)
    for factor in factors:
        joint = cells * (len(factor.names) + 1) + factor.codes + 1
        _, first_rows, cells = np.unique(joint, return_index=True, return_inverse=True)
    return np.array([factor.codes[first_rows] for factor in factors]), cells


def joined(labels: Sequence[str]) -> str:
    """One label for a combination of levels."""
    return ",".join(f'"{each}"' if "," in each and len(labels) > 1 else each for each in labels)


def _meaning(label: str) -> str | float:
    is_number = len(label) <= _MOST_DIGITS and PLAIN_NUMBER.fullmatch(label)
    return float(label) if is_number else normalize("NFC", label)  # macOS writes ü as u and ¨
