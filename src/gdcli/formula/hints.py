"""Names that were probably not meant as variables."""

from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import islice

from gdcli.formula.operations import FUNCTIONS
from gdcli.problem.finding import Finding, finding

_MOST = 2
_LONGEST_PREFIX = 12  # more than any function's name, and it keeps a huge name cheap


class Suspicion(Enum):
    EULER = auto()
    CALL = auto()
    PRODUCT = auto()


def suspect_names(variables: Sequence[str], named: Collection[str]) -> tuple[Finding, ...]:
    """A name that an option mentions was surely meant, and so was a member of a family."""
    plain = [name for name in variables if not name.endswith("]")]
    known = {*plain, "pi"}
    found = (one for name in plain if name not in named for one in _suspicions(name, known))
    return tuple(islice(found, _MOST))


def _suspicions(name: str, known: Collection[str]) -> Iterator[Finding]:
    if name == "e":
        yield finding(Suspicion.EULER)
    for cut in range(1, min(len(name), _LONGEST_PREFIX)):
        left, right = name[:cut], name[cut:]
        if right in known and left in (*FUNCTIONS, "ln"):
            yield finding(Suspicion.CALL, left=left, right=right)
        elif right in known and left in known:
            yield finding(Suspicion.PRODUCT, left=left, right=right)
