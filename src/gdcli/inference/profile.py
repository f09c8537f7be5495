"""Profile-likelihood intervals: how far a quantity can go while the rest make up for it.

Each side of each interval is a lane. It strides outwards, by Newton's method on the root of twice
the height. That root counts standard errors, so where the fit is nearly linear one stride is all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdcli.inference.tether import (
    ByLane,
    Lanes,
    Limits,
    Local,
    Quantity,
    Spring,
    Station,
    Surface,
    Tether,
)
from gdcli.problem.space import TINY, Array, Flags, Indexes

_STRIDES = 80
_CELLS = 2_000_000  # lanes times the size of a Hessian, in one go
_GIVE = 0.2  # of a stride, for each standard error of the reach
_SETTLED = 5e-4  # of the reach squared, which moves an end by as much of its distance at worst
_NEAR = 0.02  # of the reach: from here, Newton's last step is right to about its square
_LONGEST, _SHORTEST, _RETREAT = 3, 0.1, 0.3  # of the stride before
_BLOCKED = 0.05  # of a stride: if no more of it is gained, something is in the way
_RESOLUTION = 1e-4  # of the distance gone
# In the quantity's size: a side is open if it is level this far out, or if it gets that far.
_FAR, _ENDLESS = 50, 1e8
_LEVEL = 0.1  # of the rise that is still needed, in as far again
_UNEXPECTED = 0.1  # of the whole rise
_BETTER = 1e-2  # a drop in height that is no rounding


class Profile(NamedTuple):
    ends: Array  # by fit, quantity and side: infinite where open, NaN where unknown
    better: Array  # for each fit, a lower point that was seen, or NaN


def profile(
    surface: Surface,
    centres: Array,
    variances: Array,
    reach: Array,
    limits: Limits,
    derived: Sequence[Quantity] = (),
    wanted: Flags | None = None,
) -> Profile:
    """For fits whose best points are the rows of `centres`. An end is where the loss has risen by
    variance·reach²/2. `wanted` chooses among the fits' quantities."""
    count, size = centres.shape
    wanted = np.full((count, size + len(derived)), True) if wanted is None else wanted
    ends, better = np.full((*wanted.shape, 2), np.nan), np.full(centres.shape, np.nan)
    with np.errstate(all="ignore"):
        floors, _, hessians = surface(centres, np.arange(count))
        errors = np.sqrt(variances[:, None] / hessians.diagonal(0, 1, 2))
        errors = np.where(np.isfinite(errors), errors, 1 + abs(centres))
        fit, quantity, side = np.nonzero(np.stack([wanted, wanted], axis=2))
        lanes = Lanes(fit, quantity, 2.0 * side - 1, floors[fit], variances[fit], errors[fit])
        tether, lowest = Tether(surface, limits, derived), np.full(count, -_BETTER)
        for part in np.array_split(np.arange(len(fit)), 1 + len(fit) * size**2 // _CELLS):
            if len(part):
                walk = _walk(tether, lanes[part], centres[fit[part]], reach[fit[part]])
                ends[fit[part], quantity[part], side[part]] = lanes.side[part] * walk.end + 0.0
                for lane in np.flatnonzero(walk.lowest < -_BETTER):
                    if walk.lowest[lane] < lowest[index := fit[part[lane]]]:
                        lowest[index], better[index] = walk.lowest[lane], walk.lowest_at[lane]
    return Profile(ends, better)


@dataclass(eq=False, repr=False)
class _Walk(ByLane):
    origin: Array
    error: Array  # the quantity's standard error
    reach: Array
    stride: Array
    end: Array
    lowest: Array
    lowest_at: Array


def _walk(tether: Tether, lanes: Lanes, centres: Array, reach: Array) -> _Walk:
    """`inside` is the farthest station of each lane that is known to be within its interval."""
    start = tether.local(lanes, centres)
    towards = tether.tangent(lanes, start)
    error, level = np.sqrt(np.vecdot(towards, start.normal)), np.zeros(len(reach))
    tangent = towards / error[:, None] ** 2
    inside = Station(centres, start.place.copy(), level, level.copy(), tangent, level == 0)
    end = np.where(error == 0, start.place, np.nan)
    walk = _Walk(start.place, error, reach, reach * error, end, level.copy(), centres.copy())
    active: Indexes = np.flatnonzero(np.isfinite(start.height) & (error > 0))
    for _ in range(_STRIDES):
        if not len(active):
            break
        before, part = inside[active], walk[active]
        found = _stride(tether, lanes[active], before, part)
        is_lower = found.height < part.lowest
        part.lowest[is_lower], part.lowest_at[is_lower] = found.height[is_lower], found.x[is_lower]
        found.height[_has_leapt(part, before, found)] = np.inf
        part.end = _end(part, before, found)
        part.stride = _next_stride(part, before, found)
        advances = (_depth(found) < part.reach) & (found.place > before.place)
        walk[active], inside[active[advances]] = part, found[advances]
        active = active[np.isnan(part.end)]
    return walk


def _stride(tether: Tether, lanes: Lanes, inside: Station, walk: _Walk) -> Station:
    # The aim is a little farther than the stride, by as much as the spring will stretch.
    spring = Spring(inside.place + walk.stride * (1 + _GIVE**2), _GIVE * walk.stride / walk.reach)
    start = _predicted(tether, lanes, inside, walk)
    return tether.settle(lanes, spring, start, _SETTLED * walk.reach**2)


def _predicted(tether: Tether, lanes: Lanes, inside: Station, walk: _Walk) -> Local:
    """Along the tangent, or else as a power law, which valleys such as a·k = constant follow."""
    best = tether.local(lanes, inside.x + inside.tangent * walk.stride[:, None])
    if (poor := np.flatnonzero(best.height > walk.reach**2)).size:
        growth = walk.stride[poor] / inside.place[poor]
        run = np.where(growth > -1, inside.place[poor] * np.log1p(growth), walk.stride[poor])
        x, move = inside.x[poor], inside.tangent[poor] * np.nan_to_num(run)[:, None]
        other = tether.local(lanes[poor], np.where(x == 0, move, x * np.exp(move / x)))
        is_lower = other.height < best.height[poor]
        best[poor[is_lower]] = other[is_lower]
    if (undefined := np.isinf(best.height)).any():
        best[undefined] = tether.local(lanes[undefined], inside.x[undefined])
    return best


def _has_leapt(walk: _Walk, before: Station, found: Station) -> Flags:
    """Over a ridge, as at the pole of x/(k+x): a sign has changed, and the slopes at the two
    stations do not account for the rise between them."""
    expected = (before.pull + found.pull) / 2 * (found.place - before.place)
    is_odd = abs(found.height - before.height - expected) > _UNEXPECTED * walk.reach**2 / 2
    return is_odd & (before.x * found.x < 0).any(axis=1) & (_depth(found) < walk.reach)


def _depth(station: Station) -> Array:
    """In standard errors, if the fit were linear."""
    return np.sqrt(2 * np.maximum(station.height, 0))


def _newton_step(walk: _Walk, station: Station) -> Array:
    """From the station to the end. Infinite if the profile does not rise there."""
    depth = np.maximum(_depth(station), _NEAR * walk.reach)
    return (walk.reach - depth) * depth / np.maximum(station.pull, TINY)


def _end(walk: _Walk, before: Station, found: Station) -> Array:
    """Of the interval, or NaN where it is not known yet."""
    step, distance = _newton_step(walk, found), found.place - walk.origin
    is_inside, size = _depth(found) < walk.reach, np.maximum(abs(walk.origin), walk.error)
    is_near = (abs(_depth(found) / walk.reach - 1) < _NEAR) & (abs(step) < _NEAR * distance)
    is_level = (distance > _FAR * size) & (_LEVEL * step > distance)
    is_open = is_inside & (is_level | (distance > _ENDLESS * size))
    is_blocked = found.is_settled & (found.place - before.place < _BLOCKED * walk.stride)
    gone = before.place - walk.origin
    resolution = _RESOLUTION * np.maximum(gone, np.minimum(walk.error, size))
    is_stuck = (is_inside & is_blocked) | (walk.stride < resolution)
    # What stops a lane is a limit, or the edge of the model's domain, which is mostly at 0.
    wall = np.where(is_inside & is_blocked, found.place, before.place)
    wall = np.where(abs(wall) < resolution / _SHORTEST, 0, wall)
    end = np.select([is_near, is_open, is_stuck], [found.place + step, np.inf, wall], np.nan)
    # A station that has not settled may lie above the profile, so far out it closes nothing.
    is_lost = np.isfinite(end) & ~found.is_settled & ~before.is_settled & (gone > _FAR * size)
    return np.where(is_lost, np.inf, end)


def _next_stride(walk: _Walk, before: Station, found: Station) -> Array:
    step, gained = _newton_step(walk, found), found.place - before.place
    onward = step.clip(_SHORTEST * walk.stride, _LONGEST * walk.stride)
    # From outside, the next stride sets out from the same station as this one did.
    back = gained + step
    is_sound = found.is_settled & (back > _SHORTEST * walk.stride) & (back < walk.stride)
    is_sound &= _depth(found) < _LONGEST * walk.reach
    shorter = np.where(is_sound, back, _RETREAT * walk.stride)
    return np.where(_depth(found) < walk.reach, onward, shorter)
