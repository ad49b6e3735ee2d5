"""Do features come and go?

Let a share π of the features each show in one short spell, and the others at any time. Only the
others can show in both halves of the record, so the overlap of the halves is 1 − π times that of
shuffled units. New features then come at the rate

    (1 − π) · e(t) + π · K/n,

where e(t) is the falling rate of shuffled units, and K/n the mean rate so far: a steady inflow. A
negative π stands for features that return more regularly than by chance, so that fewer are left.
"""

from __future__ import annotations

import numpy as np

from betabern.common.checks import Floats
from betabern.discovery.models.draws import N_DRAWS, resample, uniform
from betabern.discovery.models.time.constants import TimeConstants
from betabern.discovery.models.time.record import Overlap

_SHARES = np.geomspace(1e-5, 1, 1000)


def draw_turnover(overlap: Overlap | None, constants: TimeConstants) -> Floats:
    """Draws of π. Data that show only first sightings are all inflow."""
    if overlap is None:
        return np.ones(N_DRAWS)
    spread = _SHARES / (_SHARES + constants.turnover_scale) ** 2
    spread *= constants.turnover_odds / spread.sum()
    shares = np.concatenate([-_SHARES / 2, [0], _SHARES])
    priors = np.hstack([spread, 1, spread])
    variance = overlap.variance + overlap.expected * np.abs(shares) * (1 - shares) + 1
    misfit = (overlap.seen - (1 - shares) * overlap.expected) ** 2 / variance + np.log(variance)
    return shares[resample(np.log(priors) - misfit / 2)][np.argsort(uniform("turnover"))]


def with_turnover(pool: Floats, inflow: Floats, share: Floats | float) -> Floats:
    """The mean of new features, from that of a fixed pool and that of a pure inflow."""
    coming, regular = np.maximum(share, 0), np.maximum(-share, 0)
    # For π < 0 this has the same slope at 0 as the straight line, and stays positive.
    left = pool**2 / (pool + regular * np.maximum(inflow - pool, 0) + 1e-300)
    return (1 - coming) * left + coming * inflow
