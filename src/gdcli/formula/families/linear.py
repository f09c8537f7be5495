"""Linear forms that were written out one by one, as one family, which needs no code of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdcli.formula.calculus import linear_form
from gdcli.formula.families.terms import Members, Terms, Totals, on_each
from gdcli.formula.families.variables import Variables


class Form(NamedTuple):
    slots: list[int]
    factors: list[float]
    constant: float


class Forms:
    """Reads the parts of one term."""

    def __init__(self, terms: Terms, variables: Variables) -> None:
        self._graph, self._free = terms.body.graph, len(variables.names)
        self._slot_of = {
            name: int(variables.slots[origin][chosen[0]])
            for name, (origin, chosen) in terms.inputs.items()
            if isinstance(origin, Members) and terms.size == 1
        }
        self._is_flat = len(self._slot_of) == len(terms.inputs) > 0 and not terms.data

    def of(self, node: int) -> Form | None:
        """None unless it is a plain sum of multiples, of at least one variable."""
        if not (self._is_flat and (form := linear_form(self._graph, node))):
            return None
        slots = [self._slot_of[name] for name in form[0]]
        varies = any(slot < self._free for slot in slots)
        return Form(slots, list(form[0].values()), form[1]) if varies else None


def family_of(forms: Sequence[Form], variables: Variables) -> Terms:
    """It adds its members to the slots of `variables`."""
    slots = np.array([slot for form in forms for slot in form.slots], np.intp)
    members = Members("", [], len(slots), None)
    variables.slots[members] = slots
    factors = np.array([factor for form in forms for factor in form.factors])
    lengths = np.array([len(form.slots) for form in forms])
    sums = Totals("sum", on_each("a * b", a=members, b=factors), lengths)
    return on_each("a + b", a=sums, b=np.array([form.constant for form in forms]))
