"""Columns of labels as a network takes them: a gap is a level, and spellings are merged."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from gdcli.data.cells.kinds import is_missing
from gdcli.data.cells.levels import Levels
from gdcli.data.table import Table

GAP = ""
_ARE_NAMES = "none", "-", "--"  # gaps among numbers, but a dose or a grade among labels
_LONGEST_CODE = 2  # letters; Aa and aa may well be two things, but Yes and yes are not


def read_labels(table: Table, names: Sequence[str]) -> dict[str, Levels]:
    columns = zip(names, map(Levels.of, table.labels_of(names)), strict=True)
    # The last name is that of the rows with no level, whose code is -1.
    return {name: _renamed(each, [*map(_tidied, each.names), GAP]) for name, each in columns}


def counts_of(levels: Levels) -> list[tuple[str, int]]:
    return list(zip(levels.names, np.bincount(levels.codes).tolist(), strict=True))


def respelled(levels: Levels) -> Levels:
    """Each level in the commonest of its spellings."""
    by_count = sorted(counts_of(levels), key=lambda pair: pair[1])
    usual = {spelling(name): name for name, _ in by_count}
    return _renamed(levels, [usual[spelling(name)] for name in levels.names])


def _renamed(levels: Levels, names: Sequence[str]) -> Levels:
    """Levels that share a name are merged, and those with no rows are dropped."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    merged = Levels([*places], np.array([places[name] for name in names])[levels.codes])
    return merged.on(np.arange(len(levels.codes)))


def spelling(name: str) -> str:
    """A label without what people vary in typing it."""
    name = unicodedata.normalize("NFKC", name).rstrip(".\0")
    return name.casefold() if len(name) > _LONGEST_CODE else name


def _tidied(name: str) -> str:
    is_gap = is_missing(name) and name.lower() not in _ARE_NAMES and not name.startswith("*")
    return GAP if is_gap else " ".join(name.split())
