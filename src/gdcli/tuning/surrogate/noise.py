"""Whether a program has noise, found out with as few runs as will do.

The test is a twin: a second run, so near to an earlier one that only noise can set them apart.
"""

from heapq import nsmallest

import numpy as np

from gdcli.problem.space import Array
from gdcli.tuning.surrogate.cube import nearest
from gdcli.tuning.surrogate.model import NO_KNEE, Kind, Model
from gdcli.tuning.surrogate.record import HUGE, Record, Rows
from gdcli.tuning.surrogate.trust_region import neighbourhood

_COINCIDENCE = 0.01  # the chance, at most, that all twins agree in spite of noise
_RUNS_PER_TWIN = 6  # at least, even if nearly all outputs tie
_EXPLAINED = 0.02  # of the difference between the best outputs
_DISTINCT = 10  # times the difference between twins


def site_to_test(record: Record) -> Array | None:
    """Where a twin is needed now, if anywhere."""
    if len(record.pending) and any(map(record.site_at, record.pending)):
        return None
    if len(record.working) > 2:
        best, second = nsmallest(2, record.working, key=lambda site: site.value)
        if best.runs == 1 and second.value - best.value > HUGE * record.spread > 0:
            return best.point  # too good to be taken on trust
    if record.is_noisy:
        return None
    if record.cube.is_continuous.any():
        may_be_chance = record.chance_of_tie() ** record.agreements > _COINCIDENCE
        is_due = may_be_chance and _RUNS_PER_TWIN * record.agreements < len(record.order)
    else:  # so a twin is a repeat, and the last resort
        is_due = not record.agreements and not is_smooth(record)
    untested = [site for site in record.working if site.runs == 1] if is_due else []
    # The start is a round number, and may lie just on a step.
    site = min(untested, key=lambda site: (site is record.order[0], site.value), default=None)
    return site.point if site else None


def is_smooth(record: Record) -> bool:
    """Whether each of the runs around the best can be foretold from the others."""
    rows, size = record.by_site(), record.cube.size
    if len(rows.values) < size + 4 or not record.cube.numbers:
        return False
    best = rows.points[np.argmin(rows.values)]
    near = nearest(rows.points, best, neighbourhood(size))
    model = Model(rows.only(near), best, Kind(is_local=True, is_noisy=False, knees=(NO_KNEE,)))
    misses, values = model.misses[: size + 2], model.process.sample.values[: size + 2]
    return bool(np.median(abs(misses)) < _EXPLAINED * np.ptp(values))


def can_rank(record: Record, rows: Rows) -> bool:
    """Whether the best runs differ by so much more than the noise that their order holds."""
    twins = [abs(site.kept[1] - site.kept[0]) for site in record.working if site.kept[1:]]
    lowest = np.sort(rows.values)[: record.cube.size + 2]
    return bool(twins and lowest[-1] - lowest[1] > _DISTINCT * np.median(twins))
