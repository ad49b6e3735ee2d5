"""The priors on the log intensity f, which the bending model averages by their evidence."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from betabern.common.checks import Floats
from betabern.discovery.models.constants import Constants
from betabern.discovery.models.laplace import LEVEL_SD, root_of

STEP = 0.5
"""Between neighbouring rarities of the grid."""
_RAREST = 8.0
_CORRELATION_LENGTH = 4.0  # of the wander and the bend: about the span of rarity that data resolve


@dataclass(frozen=True)
class Shape:
    """A Gaussian prior on the local discount σ(x) = discount − bend · x + cutoff · e⁻ˣ + wander.

    With a bend alone the features' rates are log-normal, and with a cutoff alone they are gamma.
    `weight` is the prior's own, and the cutoff's standard deviation equals its mean.
    """

    weight: float
    discount: float
    discount_sd: float
    bend: float
    bend_sd: float
    wander_sd: float
    cutoff: float = 0.0


def shapes(c: Constants) -> tuple[Shape, ...]:
    """Near a power law, free to bend, and two finite pools. Those are rare in real data."""
    discount, bend = (c.power_law_discount, c.power_law_discount_sd), c.power_law_bend
    return (
        Shape(0.33, *discount, bend, bend, c.wander_sd / 4),
        Shape(0.65, 0.0, 3.0, c.free_bend, c.free_bend, c.wander_sd),
        Shape(0.015, 0.0, 6.0, 2.5, 1.5, 0.05),
        Shape(0.005, -2.0, 3.0, 0.0, 0.02, 0.05, cutoff=2.0),
    )


def grid(commonest: float) -> Floats:
    """The rarities at which f is fitted."""
    return np.arange(commonest, _RAREST + STEP / 2, STEP)


@cache
def prior(shape: Shape, constants: Constants, commonest: float) -> tuple[Floats, Floats]:
    """The mean of f and a root of its covariance: f integrates the discount from x = 0."""
    x = grid(commonest)
    trapezoid = (np.tri(len(x)) - np.eye(len(x)) / 2) * STEP
    integrate = trapezoid - trapezoid[np.argmin(np.abs(x))]
    alike = np.exp(-np.abs(x[:, None] - x) / _CORRELATION_LENGTH)
    bend = integrate @ (shape.bend_sd**2 * alike) @ integrate.T
    size = shape.wander_sd * np.exp(-constants.wander_decay * x.clip(-4, 2))
    cutoff = shape.cutoff * np.exp(-x.clip(-4))
    discount = shape.discount_sd**2 + bend + np.outer(size, size) * alike + np.outer(cutoff, cutoff)
    covariance = integrate @ discount @ integrate.T + LEVEL_SD**2
    return integrate @ (shape.discount - shape.bend * x + cutoff), root_of(covariance)
