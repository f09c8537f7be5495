"""The variables that some terms mention: their names, and their slots in one array."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gdcli.formula.families.grid import distinct
from gdcli.formula.families.indices import member, natural_order
from gdcli.formula.families.terms import Members, Terms, origins
from gdcli.problem.errors import InputError, listing
from gdcli.problem.space import Indexes

MAX_MEMBERS = 1_000_000


class Variables(NamedTuple):
    """The slots of the fixed ones come after those of the free ones."""

    names: list[str]
    fixed: dict[str, float]
    slots: dict[Members, Indexes]


def find_variables(
    tops: Sequence[Terms], fixed: Mapping[str, float], names: Sequence[str] | None = None
) -> Variables:
    """`fixed` may name members or whole families. `names`, if given, are all there may be."""
    families: dict[str, list[Members]] = defaultdict(list)
    for origin in origins(tops):
        if isinstance(origin, Members):
            families[origin.family].append(origin)
    found = {family: _members(families[family]) for family in sorted(families, key=natural_order)}
    held = {
        name: fixed[name] if name in fixed else fixed[family]
        for family, (members, _) in found.items()
        for name in members
        if name in fixed or family in fixed
    }
    if names is None:
        names = [name for members, _ in found.values() for name in members if name not in held]
    if len(names) > MAX_MEMBERS:
        raise _too_many()
    positions = {name: slot for slot, name in enumerate([*names, *held])}
    slots: dict[Members, Indexes] = {}
    for family, (members, ranks) in found.items():
        if unknown := next((name for name in members if name not in positions), None):
            place, message = families[family][0].place, f"{unknown} is not among {listing(names)}."
            raise place.refusal(message) if place else InputError(message)
        own = np.array([positions[name] for name in members], np.intp)
        slots |= {use: own[rank] for use, rank in zip(families[family], ranks, strict=True)}
    return Variables(list(names), held, slots)


def _members(uses: list[Members]) -> tuple[list[str], list[Indexes]]:
    """A family's names in order, and which of them each use means."""
    family = uses[0].family
    if not uses[0].indices:
        names = [family] if any(use.count for use in uses) else []
        return names, [np.zeros(use.count, np.intp) for use in uses]
    columns = [np.concatenate(parts) for parts in zip(*(use.indices for use in uses), strict=True)]
    firsts, ranks = distinct(columns, len(columns[0]))
    if len(firsts) > MAX_MEMBERS:
        raise _too_many()
    rows = zip(*(column[firsts].tolist() for column in columns), strict=True)
    ends = np.cumsum([use.count for use in uses])
    return [member(family, row) for row in rows], np.split(ranks, ends[:-1])


def _too_many() -> InputError:
    return InputError(f"There are more than the limit of {MAX_MEMBERS:,} indexed variables.")
