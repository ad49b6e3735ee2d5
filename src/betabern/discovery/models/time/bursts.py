"""A single burst, such as a campaign, that has passed its peak and says little of the future."""

import numpy as np

from betabern.common.checks import Floats

_HEIGHT = 4  # a burst's peak is this many times any unit outside it
_LEAST_PEAK = 20
_FEWEST_UNITS = 14  # in fewer days, a weekly peak would stand alone


def without_burst(counts: Floats, exposure: Floats) -> Floats:
    """The exposures, raised within any burst so that its counts are at the level around it."""
    if (n := len(counts)) < _FEWEST_UNITS:
        return exposure
    rates = counts / (exposure + 0.1 * exposure.mean())
    peak, reach = int(rates.argmax()), max(n // 4, 7)
    near = slice(max(peak - reach, 0), peak + reach + 1)
    level = np.median((counts[near] + 0.5) / exposure[near])
    calm = np.flatnonzero(counts <= 1.5 * level * exposure)
    burst = slice(calm[calm <= peak].max(initial=-1) + 1, calm[calm >= peak].min(initial=n))
    stands_alone = rates[peak] > _HEIGHT * np.delete(rates, burst).max(initial=0)
    if not (stands_alone and counts[peak] >= _LEAST_PEAK and rates[-1] < rates[peak] / 2):
        return exposure
    raised = exposure.copy()
    raised[burst] = counts[burst] / level
    return raised
