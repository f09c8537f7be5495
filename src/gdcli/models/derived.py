"""The values of --derived: formulas in a fit's parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdcli.formula.compiled import Formula
from gdcli.formula.graph import Graph
from gdcli.formula.operations import RESERVED
from gdcli.formula.tokens import tokenize
from gdcli.models.loading import Case
from gdcli.models.members import Spelling, for_each_level
from gdcli.models.text import read_side
from gdcli.problem.errors import InputError, listing, nearest, quoted
from gdcli.problem.space import Array

_HEAD = re.compile(r"\s*(?:\{(?P<braced>[^}]+)\}|(?P<name>[^=<>!\[(]+)(?:\[[^\]]*\])?)\s*=(?!=)")


@dataclass(frozen=True, eq=False)
class Derived:
    name: str
    formula: Formula  # in just the parameters that it uses
    places: list[int]  # of those, among all

    def __call__(self, x: Array) -> Array:
        """The value and then its slopes, at points that are the columns of `x`."""
        outputs = self.formula.gradient.on_arrays(*x[self.places])
        table = np.zeros((1 + len(x), *x.shape[1:]))
        for place, line in zip([-1, *self.places], outputs, strict=True):
            table[1 + place] = line
        return table


class UnknownName(InputError):
    """It may be known to another model, or in another group."""


def read_derived(texts: Sequence[str], case: Case, spelling: Spelling) -> Derivation:
    derivation = Derivation(case)
    for text in texts:
        name, body = _parts(text)
        try:
            for suffix, each in for_each_level(body, case, spelling):
                derivation.add(name + suffix, each)
        except UnknownName as error:
            derivation.skipped[text] = error
    return derivation


class Derivation:
    """Each value may use the ones before it, and any column that is the same in every row."""

    def __init__(self, case: Case) -> None:
        self.values: list[Derived] = []
        self.skipped: dict[str, InputError] = {}
        self._case, self._graph = case, Graph()
        self._places = {name: place for place, name in enumerate(case.model.names)}
        self._nodes = {name: self._graph.number(value) for name, value in case.fixed.items()}
        self._known = {*self._places, *case.fixed, *case.data.constants}

    def add(self, name: str, body: str) -> None:
        if name in self._places or name in self._nodes:
            raise InputError(f"--derived defines {name}, which has a meaning already.")
        text = self._case.text
        (graph, root), _ = read_side(body, tokenize(body), text.let, self._known, text.fixed)
        used = {n: self._node(n) for n in graph.names(root) if n not in self._places}
        self._nodes[name] = root = self._graph.insert_copy(graph, root, used)
        self._known.add(name)
        names = self._graph.names(root)
        places = [self._places[each] for each in names]
        self.values.append(Derived(name, Formula(self._graph, root, names), places))

    def _node(self, name: str) -> int:
        if name in self._nodes:
            return self._nodes[name]
        if (values := self._case.data.constants.get(name)) is None:
            guess = nearest(name, [*self._places, *self._nodes])
            hint = f" Do you mean {guess}?" if guess else ""
            among = listing([*self._places, *self._nodes])
            raise UnknownName(f"--derived uses {quoted(name)}, which is not among {among}.{hint}")
        if len(np.unique(values)) != 1:
            raise UnknownName(f"--derived uses the column {name}, which differs between the rows.")
        return self._graph.number(float(values[0]))


def names_used(texts: Sequence[str]) -> set[str]:
    """Loosely: those that might be columns."""
    bodies = (re.sub(r"\[[^\]]*\]", "", _parts(text)[1]) for text in texts)
    tokens = (token for body in bodies for token in tokenize(body))
    defined = {_parts(text)[0] for text in texts}
    return {token.text for token in tokens if token.kind in ("name", "braced")} - defined


def _parts(text: str) -> tuple[str, str]:
    """A value with no name is known by its formula."""
    if not (head := _HEAD.match(text)):
        return text.strip(), text
    name = (head["braced"] or head["name"]).strip()
    if name in (*RESERVED, "pi") and not head["braced"]:
        raise InputError(f"--derived defines {name}, which has a meaning already.")
    return name, text[head.end() :]
