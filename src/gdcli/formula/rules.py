"""What SymPy makes of each operation. It is kept on disk, so that a repeat needs no SymPy."""

from functools import cache
from typing import NamedTuple

from gdcli.formula.cache import cached
lazy from gdcli.formula.symbolic import code_and_slopes


class Rule(NamedTuple):
    """Expressions in a, b and c, which are valid both as Python and as formulas."""

    code: str
    slopes: list[str]  # by each argument


@cache
def rule(operation: str) -> Rule:
    return Rule(*cached(f"rule {operation}", lambda: code_and_slopes(operation)))
