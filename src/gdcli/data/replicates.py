"""Replicates that stand side by side: finding their columns, and turning them into rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, override

import numpy as np

from gdcli.data.cells.column import Column
from gdcli.data.subset import View
from gdcli.data.table import Table, folded
from gdcli.problem.errors import InputError, listing, quoted

_UNNAMED = re.compile(r"column\d+|Unnamed: \d+|\.{3}\d+")  # by gdcli, pandas and R
_NUMBERED = re.compile(
    r"(?P<stem>.*?)[-\s_.:#(]*(?:(?<![a-z])(?:rep(?:licate)?|run|trial|well|(?<=:)y)[-\s_.#]*)?"
    r"(?P<number>\d{1,2})\)?(?P<unit>\s*[(\[].*)?",
    re.IGNORECASE,
)
_ALIKE, _MOSTLY = 0.4, 0.7  # a replicate is so near, of the spread, in this share of the rows


class Series(NamedTuple):
    """Columns that repeat one measurement."""

    name: str
    columns: list[int]


def stacked(table: Table, value: str, used: Collection[str]) -> Table:
    """With the replicates in one column, `value`. The names in `used` are no replicates."""
    chosen = _named(table) if table.reading.stack else _found(table, value, used)
    headings = [table.names[index] for series in chosen for index in series.columns]
    if len(headings) < 2:
        raise InputError(
            f"--stack finds no replicates among {listing(table.names, 12)}. "
            "Name their columns, as in --stack A,B,C."
        )
    result = Stacked(table, value, chosen)
    table.notes.append(f"Stacked as {value}: {listing(headings, 12)}.")
    if len(chosen) > 1 and not {*map(folded, used)} & {*result.names[-2:]}:
        table.notes.append(
            f"The series {listing(series.name for series in chosen)} are taken as one. "
            f"To fit each, give --by {result.names[-2]}."
        )
    return result


def check_replicates(table: Table, target: str, used: Collection[str]) -> None:
    """Without --stack, only one column is fitted. If it has replicates, that must not go unsaid."""
    for series in _all_series(table, {*used} - {target}):
        others = [table.names[index] for index in series.columns]
        if target not in others or not (others := [name for name in others if name != target]):
            continue
        if any(map(_UNNAMED.fullmatch, others)):
            raise InputError(
                f"{target} seems to have replicates: {listing(others)}. Give --stack to fit them "
                "all, or --columns to name them as something else."
            )
        table.notes.append(_not_fitted(others, target))


def note_lookalikes(table: Table, target: str, used: Collection[str]) -> None:
    """Replicates with names of their own, such as A, B and C, are known by their values."""
    others = [i for i, name in enumerate(table.names) if name not in used and table.has_numbers(i)]
    if not others or any(note.startswith("Not fitted") for note in table.notes):
        return
    with suppress(InputError):
        own, *columns = (c.values for c in table._columns([table.names.index(target), *others]))
        spread = np.nanstd(own)
        alike = [
            table.names[index]
            for index, values in zip(others, columns, strict=True)
            if (abs(values - own) < _ALIKE * spread).sum() > _MOSTLY * len(own)
        ]
        if alike:
            table.notes.append(_not_fitted(alike, target))


def _not_fitted(others: Sequence[str], target: str) -> str:
    return f"Not fitted: {listing(others)}. If they are replicates of {target}, give --stack."


def stacking_hint(table: Table, name: str) -> str:
    """For a column that is not found, where there are name1, name2 and so on."""
    series = (each for each in _all_series(table, ()) if len(each.columns) > 1)
    if table.reading.stack is None and any(folded(each.name) == folded(name) for each in series):
        return " If its replicates stand side by side, give --stack."
    return ""


class Stacked(View):
    """Each row once for every replicate, with its value, series and number as the last columns."""

    def __init__(self, whole: Table, value: str, chosen: Sequence[Series]) -> None:
        self._stacked = [index for series in chosen for index in series.columns]
        self._tags = [(s.name, str(n + 1)) for s in chosen for n in range(len(s.columns))]
        self._kept = [index for index in range(len(whole.names)) if index not in self._stacked]
        names = [whole.names[index] for index in self._kept]
        if value in names:
            raise InputError(f"--stack would make a second column {quoted(value)}. Rename one.")
        names.append(value)
        for tag in ("series", "replicate"):
            names.append(tag + "_" if tag in map(folded, names) else tag)
        super().__init__(whole, names)

    @property
    @override
    def numeric(self) -> list[str]:
        kept = self.names[: len(self._kept)]
        return [*(name for name in kept if name in self._whole.numeric), self.names[len(kept)]]

    @override
    def text_rows(self) -> Iterator[Sequence[str]]:
        for cells in self._whole.text_rows():
            kept = [cells[index] for index in self._kept]
            for index, tags in zip(self._stacked, self._tags, strict=True):
                yield [*kept, cells[index], *tags]

    @override
    def locate(self, row: int) -> str:
        return self._whole.locate(row // len(self._stacked))

    @override
    def _columns(self, indexes: Sequence[int]) -> list[Column]:
        return [self._column(index) for index in indexes]

    def _column(self, index: int) -> Column:
        if index < len(self._kept):
            (column,) = self._whole._columns([self._kept[index]])
            return column._replace(values=column.values.repeat(len(self._stacked)))
        if index > len(self._kept):
            return self._from_text(index)
        parts = self._whole._columns(self._stacked)
        if len(units := {part.unit for part in parts if part.unit}) > 1:
            raise InputError(f"The replicates differ in their units: {listing(sorted(units))}.")
        return parts[0]._replace(values=np.column_stack([part.values for part in parts]).ravel())


def _named(table: Table) -> list[Series]:
    """Those that --stack lists, each with the unnamed columns after it."""
    known = {folded(name) for name in table.names}
    for name in table.reading.stack or ():
        if folded(name) not in known:
            among = listing(table.names, 12)
            raise InputError(f"--stack names {quoted(name)}, which is not among {among}.")
    wanted = {folded(name) for name in table.reading.stack or ()}
    others = [n for n in table.names if folded(n) not in wanted and not _UNNAMED.fullmatch(n)]
    return _all_series(table, others)


def _found(table: Table, value: str, used: Collection[str]) -> list[Series]:
    """The value's own series; or else all with replicates; or else all to the right of the rest."""
    names = [name for name in used if folded(name) != folded(value)]
    loose = {folded(name) for name in names if len(name) > 1}  # beside a well A, a is a parameter
    taken = [i for i, name in enumerate(table.names) if name in names or folded(name) in loose]
    found = _all_series(table, [table.names[index] for index in taken or [0]])
    repeated = [series for series in found if len(series.columns) > 1]
    own = [series for series in repeated if folded(value) in _spellings(table, series)]
    edge = max(taken, default=0)
    return own or repeated or [series for series in found if series.columns[0] > edge]


def _spellings(table: Table, series: Series) -> set[str]:
    return {folded(series.name), *(folded(table.names[index]) for index in series.columns)}


def _all_series(table: Table, others: Collection[str]) -> list[Series]:
    """Every numeric column but the `others`, with those whose names differ only in a number."""
    found: list[Series] = []
    latest: dict[str, Series] = {}
    previous = None
    for index, name in enumerate(table.names):
        caption = table.caption(index)
        if name in others or not table.has_numbers(index):
            previous = previous if _UNNAMED.fullmatch(name) and name not in others else None
        elif _UNNAMED.fullmatch(name):
            if previous:
                previous.columns.append(index)
        else:
            spans = index + 1 < len(table.names) and _UNNAMED.fullmatch(table.names[index + 1])
            stem = name if spans and table.has_numbers(index + 1) else _stem(name)
            if stem not in latest or caption:
                latest[stem] = Series(caption or stem or "1", [])
                found.append(latest[stem])
            previous = latest[stem]
            previous.columns.append(index)
    return [_alone(table, series) for series in found]


def _stem(name: str) -> str:
    numbered = _NUMBERED.fullmatch(name)
    return numbered["stem"] if numbered else name


def _alone(table: Table, series: Series) -> Series:
    """A number belongs to the name where nothing else is numbered, as in `Drug 7`."""
    first, *rest = (table.names[index] for index in series.columns)
    is_own = all(map(_UNNAMED.fullmatch, rest)) and not table.caption(series.columns[0])
    return series._replace(name=first) if is_own else series
