"""Rows that sum up the others, and so must not be fitted."""

import re
from collections.abc import Sequence

import numpy as np

# Labels that mark one wherever they stand. Arrow reads this pattern too.
TOTAL = r"^\s*((grand |sub-?)?totals?( ?\(.*)?|sum|summe|gesamt|mean|average)\s*:?\s*$"
# Labels that might also name a sample, such as a state: they count only where nothing else fits.
_SUMMARY = r"all|overall|avg\.?|median|s\.?d\.?|sem|std?\.? ?(dev|err)?\.?|min|max|count|n|total .*"

is_total = re.compile(TOTAL, re.IGNORECASE).match
is_summary = re.compile(rf"{TOTAL}|\s*({_SUMMARY})\s*:?\s*$", re.IGNORECASE).match


def ends_in_sums(columns: Sequence[np.ndarray]) -> bool:
    """Whether the last row is the sum of those above, as far as a spreadsheet rounds it."""

    def sums_up(end: int) -> bool:
        return all(abs(c[:end].sum() - c[end]) < 1e-3 * abs(c[end]) for c in columns)

    if len(columns[0]) < 4 or not sums_up(-1) or sums_up(-2):  # as a doubling series does
        return False
    # Columns in proportion add up together by chance, and then the row does no harm.
    return not all(np.allclose(c / c[-1], columns[0] / columns[0][-1], 0.02, 0) for c in columns)
