"""Names that were probably not meant as variables."""

from collections.abc import Collection, Iterator, Sequence

from gdcli.formula.operations import FUNCTIONS

_LONGEST_PREFIX = 12  # more than any function's name, and it keeps a huge name cheap


def suspect_names(variables: Sequence[str], named: Collection[str]) -> Iterator[str]:
    """A sentence for each. A name that an option mentions was surely meant."""
    known = {*variables, "pi"}
    for name in variables:
        if name in named:
            continue
        if name == "e":
            yield "e is a variable here; Euler's number is exp(1)."
        for left, right in (
            (name[:cut], name[cut:]) for cut in range(1, min(len(name), _LONGEST_PREFIX))
        ):
            if right in known and left in (*FUNCTIONS, "ln"):
                yield f"{name} is one variable here, not {left}({right})."
            elif right in known and left in known:
                yield f"{name} is one variable here, not {left}*{right}."
