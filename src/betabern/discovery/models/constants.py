"""The constants of the default forecast. `benchmarks.constants` checks them on held-out data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """A prior for the local discount σ(x), where x is rarity.

    σ(x) = discount − bend · x, plus a slowly changing bend, plus a rough wander.
    """

    weight: float
    discount: float
    discount_sd: float
    bend: float
    bend_sd: float
    roughness: float


@dataclass(frozen=True)
class Bending:
    """The bending model.

    Attributes:
        shapes: The priors that are averaged by their evidence: close to a power law, free to bend,
            a finite pool, and a pool of nearly equal features.
        reach, bend_reach: Over how much rarity the wander and the bend forget themselves.
        calming: How fast the wander shrinks with rarity.
        slack, common_slack, clump_slack: How loosely a class is fitted: for its count, for its
            share of the units, and for its clumping.
        least_unevenness: What is added to the measured unevenness of the units.
        future_unevenness: The future units' unevenness, as a multiple of that sum.
        luck, windfall: The variance of the log level, and its drop, as multiples of the variance
            of the units' log total effort.
        tilt: The deviation of an error in the discount past the data, which no data reduce.
        tails: How much heavier than normal the luck and the tilt are: sinh(tails · z) / tails.
        guessed_unevenness, guess_sd, guessed_clumping: For data that are only counts: the median
            unevenness over √n, the deviation of its log, and the clumping that goes with it.
    """

    shapes: tuple[Shape, ...] = (
        Shape(weight=0.25, discount=0.8, discount_sd=0.2, bend=0.08, bend_sd=0.07, roughness=0.1),
        Shape(weight=0.75, discount=0.1, discount_sd=3.0, bend=0.16, bend_sd=0.14, roughness=0.5),
        Shape(weight=0.01, discount=0.0, discount_sd=4.0, bend=0.8, bend_sd=0.4, roughness=0.1),
        Shape(weight=0.005, discount=0.0, discount_sd=10.0, bend=6.0, bend_sd=1.5, roughness=0.1),
    )
    reach: float = 3.0
    bend_reach: float = 5.0
    calming: float = 0.65
    slack: float = 0.04
    common_slack: float = 0.7
    clump_slack: float = 0.55
    least_unevenness: float = 0.35
    future_unevenness: float = 1.2
    luck: float = 0.65
    windfall: float = 1.1
    tilt: float = 0.12
    tails: float = 0.65
    guessed_unevenness: float = 0.15
    guess_sd: float = 1.5
    guessed_clumping: float = 0.3


@dataclass(frozen=True)
class Drift:
    """The drift model.

    Attributes:
        size, size_sd: The prior median of the drift's size, and the deviation of its log.
        memory: Over how much of ln(1 + t/n) the drift forgets itself.
        inflow, inflow_sd: The mean and deviation of the inflow exponent under strong drift.
        half_size: The drift's size at which both are half of that.
        steady: The prior chance that the inflow is 1, however small the drift.
        trending, trend: The prior chance that such an inflow also grows or shrinks steadily, and
            the deviation of its log slope in ln(1 + t/n).
        surprise: The deviation, for each unit of ln(1 + t/n), of drift that has not yet begun.
        least_unevenness: What is added to the measured unevenness of neighbouring units.
        noise: The unevenness that is assumed, as a multiple of that sum.
        closing: The prior chance that the pool closed at some time during the record.
        pause: How long a silence, as a share of the record, is as likely a pause as the end.
        empty_silence: What an empty unit counts for in a silence, beside one with known features.
    """

    size: float = 1.1
    size_sd: float = 1.3
    memory: float = 0.35
    inflow: float = 1.05
    inflow_sd: float = 0.4
    half_size: float = 0.35
    steady: float = 0.12
    trending: float = 0.1
    trend: float = 1.5
    surprise: float = 0.3
    least_unevenness: float = 0.04
    noise: float = 1.8
    closing: float = 0.05
    pause: float = 0.05
    empty_silence: float = 0.15
