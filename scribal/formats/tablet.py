"""What raw tablet data leaves to be worked out: the clock's unit, where the pen touched, and where it was lifted."""

import numpy as np

# Ticks a second, by the least tick that points to them. No tablet takes half a second between points, few take over
# 50 ms, and none is faster than 2,000 points a second. Ten million is Windows' clock.
_CLOCK_RATES = ((5e5, 1e9), (5e4, 1e7), (500, 1e6), (0.5, 1e3))
_SLOWEST_TICK, _FASTEST_RATE = 0.05, 2000
_LIFT = 6  # times the usual step: with nothing else to go by, a longer pause or jump is a lift of the pen
# With this, 5 to 10% of IAM-OnDB's and CASIA's lifts are missed and 5% invented; `_LIFT` alone misses over 25%.
_JOLT = 1.5
_LIGHT_TOUCH = 0.05  # of a firm touch
_FAR = 20  # times the usual step


def seconds_from(clock: np.ndarray) -> np.ndarray:
    """Clock readings in seconds, for formats that do not name their unit."""
    tick = _usual(np.diff(clock))
    for least_tick, rate in _CLOCK_RATES:
        if tick > least_tick:
            return clock / rate
    return clock


def is_rounded(seconds: np.ndarray) -> bool:
    """Whether a clock is too coarse to time the pen: whole seconds, or what a spreadsheet leaves of 1.71456E+12."""
    ticks = np.diff(seconds)
    moving = int(np.count_nonzero(ticks))
    if 5 * moving >= len(ticks):
        return False
    tick = _usual(ticks)
    return tick > _SLOWEST_TICK or len(ticks) >= _FASTEST_RATE * tick * moving


def touching(pressure: np.ndarray) -> np.ndarray:
    """Where the pen is on the surface, by its pressure in any unit. NaN, for unknown, counts as touching."""
    known = pressure[~np.isnan(pressure)]
    if not known.any():  # a device that senses no pressure writes zeros throughout
        return np.ones(len(pressure), bool)
    light = _LIGHT_TOUCH * np.quantile(known, 0.9)
    lightest = np.count_nonzero((known > 0) & (known <= light))
    next_lightest = np.count_nonzero((known > light) & (known <= 2 * light))
    # A worn nib gives a little pressure in the air: many readings near zero. Touching down passes evenly through both.
    hovers = 20 * lightest >= len(known) and lightest > 3 * next_lightest
    return ~(pressure <= (light if hovers else 0))


def long_steps(steps: np.ndarray) -> np.ndarray:
    """Which pauses or jumps between points are lifts of the pen."""
    return steps > _LIFT * _usual(steps)


def step_lengths(xy: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(xy, axis=0).T)


def jolts(xy: np.ndarray) -> np.ndarray:
    """Which steps no hand could have drawn: longer than those on either side, and sharply unlike both in velocity."""
    moving = np.flatnonzero(step_lengths(xy))
    moves = np.pad(np.diff(xy, axis=0)[moving], ((1, 1), (0, 0)))
    lengths, changes = np.hypot(*moves.T), step_lengths(moves)
    longer = lengths[1:-1] > _JOLT * np.maximum(lengths[:-2], lengths[2:])
    unlike = np.minimum(changes[:-1], changes[1:]) > _JOLT * _usual(lengths)
    found = np.zeros(len(xy) - 1, bool)
    found[moving] = longer & unlike
    return found


def phantoms(xy: np.ndarray) -> np.ndarray:
    """Points at 0, 0 far from those before and after them, which drivers report when they lose the pen."""
    at_origin = ~xy.any(axis=1)
    real = np.flatnonzero(~at_origin)
    if not at_origin.any() or len(real) < 2:
        return np.zeros(len(xy), bool)
    following = np.searchsorted(real, np.arange(len(xy)))
    distances = np.hypot(*xy[real].T)
    nearest = np.minimum(distances[(following - 1).clip(0)], distances[following.clip(max=len(real) - 1)])
    usual = _usual(step_lengths(xy[real]))
    return at_origin & (nearest > _FAR * usual) & (usual > 0)


def bridged(xy: np.ndarray, lost: np.ndarray, starts_stroke: np.ndarray) -> np.ndarray:
    """With each lost point put between its stroke's neighbouring points. NaN in a stroke that has no others."""
    xy, stroke = xy.copy(), np.cumsum(starts_stroke)
    for number in np.unique(stroke[lost]):
        points = np.arange(*np.searchsorted(stroke, [number, number + 1]))
        gaps, real = points[lost[points]], points[~lost[points]]
        for axis in (0, 1):
            xy[gaps, axis] = np.interp(gaps, real, xy[real, axis]) if len(real) else np.nan
    return xy


def _usual(steps: np.ndarray) -> float:
    forward = steps[steps > 0]
    return float(np.median(forward)) if len(forward) else 0.0
