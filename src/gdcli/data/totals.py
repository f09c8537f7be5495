"""Rows that sum up the others, and so must not be fitted."""

import re
from collections.abc import Sequence

import numpy as np

from gdcli.problem.space import Array

# Labels that mark one wherever they stand. Arrow reads this pattern too.
TOTAL = r"^\s*((.* |sub-?)?totals?( ?\(.*)?|sum|summe|gesamt)\s*:?\s*$"
# Labels that might also name a sample or a grade: they count only where nothing else fits.
_SUMMARY = (
    r"all|overall|total .*|mean( value)?|average|avg\.?|median|min|max|count|n"
    r"|s\.?d\.?|sem|std\.? ?(dev|err)?\.?|standard (deviation|error)"
)
REMEDY = "Remove it, or give --keep-totals if it is data."
_ROUNDING = 1e-3  # of a sum, as a spreadsheet shows it
_FEWEST = 4  # rows; fewer add up by chance too often
_IN_PROPORTION = (0.02, 0.002)  # relative and absolute difference between shares

is_total = re.compile(TOTAL, re.IGNORECASE).match
is_summary = re.compile(rf"{TOTAL}|\s*({_SUMMARY})\s*:?\s*$", re.IGNORECASE).match


def row_of_sums(columns: Sequence[Array]) -> int | None:
    """The last or the first row, if it is the sum of the others."""
    if _ends_in_sums(columns):
        return len(columns[0]) - 1
    return 0 if _ends_in_sums([c[::-1] for c in columns]) else None


def _ends_in_sums(columns: Sequence[Array]) -> bool:
    def sums_up(end: int) -> bool:
        return all(abs(c[:end].sum() - c[end]) < _ROUNDING * abs(c[end]) for c in columns)

    if len(columns[0]) < _FEWEST or not sums_up(-1) or sums_up(-2):  # as a doubling series does
        return False
    # Columns in proportion add up together by chance, and then the row does no harm.
    shares = columns[0] / columns[0][-1]
    return not all(np.allclose(c / c[-1], shares, *_IN_PROPORTION) for c in columns)
