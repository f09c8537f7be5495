"""The members of families such as Vm[state]: which of them a fit has, and how they are spelled."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdcli.data.cells.levels import Levels, joined
from gdcli.formula.tokens import braced
from gdcli.models.levels import Cells, LevelModel
from gdcli.models.loading import Case, Loaded
from gdcli.models.reference import reference_levels
from gdcli.models.text import Families, ModelText
from gdcli.problem.errors import InputError
from gdcli.problem.parameters import family_of

MAX_MEMBERS = 3_000  # parameters in all, whose covariance grows as the square

_MEMBER = re.compile(r"(?P<stem>[^\W\d]\w*) *\[(?P<labels>[^\]]+)\]")
_MENTION = re.compile(r"\{[^}]*\}|(?P<stem>[^\W\d]\w*)(?: *\[[^\]]+\])?")
_LABEL = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))\s*(?:,|$)""")


def with_members(case: Case) -> Case:
    """With a parameter for each level that its rows have, in place of each family."""
    text, data = case.text, case.data
    cells = Cells(text.families, data.factors)
    members = {member for name in text.typed.names for member in cells.members(name)}
    if len(members) > MAX_MEMBERS:
        raise InputError(
            f"The levels make {len(members):,} parameters, past the limit of {MAX_MEMBERS:,}. "
            "If none is shared, use --by."
        )
    given = {name: value for name, value in text.fixed_levels.items() if name in members}
    references = reference_levels(text.typed, cells, given)
    model = LevelModel.of(text.typed, cells, given | references)
    if not model.names:
        raise InputError("The model has no parameter left to fit.")
    rows = replace(data.rows, inputs=(*data.rows.inputs, cells.of_rows.astype(np.float64)))
    return Case(text, data, model, rows, text.fixed | given | references, list(references))


class Spelling(NamedTuple):
    """Members of families, from how users type them to how results spell them."""

    families: Families
    factors: Mapping[str, Levels]

    @classmethod
    def of(cls, cases: Iterable[tuple[ModelText, Loaded]]) -> Spelling:
        pairs = list(cases)
        families = {name: by for text, _ in pairs for name, by in text.families.items()}
        return cls(families, {c: f for _, data in pairs for c, f in data.factors.items()})

    def name(self, typed: str) -> str:
        """Vm["Treated"] as Vm[treated], and Vm[state] as Vm. Any other name stays."""
        match = _MEMBER.fullmatch(typed.strip())
        if not match or not (choices := self._columns(match["stem"])):
            return typed
        labels = ["".join(groups).strip() for groups in _LABEL.findall(match["labels"])]
        if any([*map(str.casefold, by)] == [*map(str.casefold, labels)] for by in choices):
            return match["stem"]
        readings = [
            (by, [match["labels"].strip("\"' ")] if len(by) == 1 else labels) for by in choices
        ]
        for by, parts in readings:
            if len(by) == len(parts) and None not in map(self._find, by, parts, strict=True):
                break
        if len(by) != len(parts):
            raise InputError(f"{typed} needs a level of each of {', '.join(by)}.")
        return f"{match['stem']}[{joined([*map(self._level, by, parts, strict=True)])}]"

    def in_text(self, text: str) -> Iterable[re.Match[str]]:
        """Where a formula names a member, or a whole family."""
        return (match for match in _MENTION.finditer(text) if self._columns(match["stem"]))

    def _columns(self, stem: str) -> list[tuple[str, ...]]:
        return [by for name, by in self.families.items() if family_of(name) == stem]

    def _find(self, column: str, label: str) -> int | None:
        return self.factors[column].find(label)

    def _level(self, column: str, label: str) -> str:
        levels = self.factors[column]
        return levels.names[levels.require(label, column)]


def for_each_level(text: str, case: Case, spelling: Spelling) -> Iterator[tuple[str, str]]:
    """A formula with its members in braces. If it names a whole family, as in k[state], once for
    each level, with that level as a suffix such as [treated]."""
    names = {match[0]: spelling.name(match[0]) for match in spelling.in_text(text)}
    if not names:
        yield "", text
        return
    stems = {family_of(name): name for name in (*case.model.names, *case.fixed)}
    stems |= {family_of(name): name for name in case.text.families}
    whole = {typed: stems.get(name, name) for typed, name in names.items() if "[" not in name}
    families = {n: case.text.families[n] for n in whole.values() if n in case.text.families}
    if not families:
        yield "", _replaced(text, names | whole, spelling)
        return
    columns = tuple(dict.fromkeys(column for by in families.values() for column in by))
    cells = Cells(families | {"[]": columns}, {c: case.data.factors[c] for c in columns})
    members = {typed: cells.members(n) for typed, n in whole.items() if n not in case.fixed}
    for cell, suffix in enumerate(cells.members("[]")):
        chosen = {typed: each[cell] for typed, each in members.items()}
        yield suffix, _replaced(text, names | whole | chosen, spelling)


def _replaced(text: str, names: Mapping[str, str], spelling: Spelling) -> str:
    for match in reversed(list(spelling.in_text(text))):
        text = text[: match.start()] + braced(names[match[0]]) + text[match.end() :]
    return text
