"""The constraints of --subject-to, for each model and group that has their parameters."""

from collections.abc import Iterator, Sequence

from gdcli.formula.program import read_constraints
from gdcli.models.loading import Case
from gdcli.models.members import Spelling, for_each_level
from gdcli.models.text import mentioned
from gdcli.problem.constraints import Constraints
from gdcli.problem.errors import InputError, quoted


class Relations:
    """One that names a whole family, as in k[state] <= 2, holds at each level."""

    def __init__(self, texts: Sequence[str], cases: Sequence[Case], spelling: Spelling) -> None:
        self._texts, self._spelling = texts, spelling
        self._known = {name for case in cases for name in (*case.model.names, *case.fixed)}
        self._read: dict[int, Constraints | None] = {}  # by model, which groups may share
        for text in texts:
            if not any(any(self._applying(text, case)) for case in cases):
                raise InputError(f"No one fit has all the parameters of {quoted(text)}.")

    def on(self, case: Case) -> Constraints | None:
        if id(case.model) not in self._read:
            texts = [each for text in self._texts for each in self._applying(text, case)]
            self._read[id(case.model)] = (
                read_constraints(texts, case.model.names, case.text.let, case.fixed)
                if texts
                else None
            )
        return self._read[id(case.model)]

    def _applying(self, text: str, case: Case) -> Iterator[str]:
        foreign = self._known - {*case.model.names, *case.fixed}
        for _, each in for_each_level(text, case, self._spelling):
            if foreign.isdisjoint(mentioned(each)):
                yield each
