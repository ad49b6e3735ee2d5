"""The constants of the default forecast. `python -m benchmarks.constants` fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """The prior of the bending model, and how far real data stray from it.

    The local discount is σ(x) = discount − bend · x plus a random wander, where x is rarity. One
    prior stays near a power law, and the other is free. An attribute that ends in `_sd` is a
    standard deviation.

    Attributes:
        power_law_odds: The prior odds of the first against the second.
        power_law_discount, power_law_discount_sd: Its discount at x = 0.
        power_law_bend, power_law_bend_sd, free_bend, free_bend_sd: The bend under each.
        power_law_wander_sd, free_wander_sd: The size of the wander at x = 0.
        wander_decay: How fast the wander shrinks as x grows.
        correlation_length: Over how much rarity the wander and the bend stay alike.
        misfit_sd: The relative error of a class of the spectrum, which grows with its count.
        common_misfit_sd: The same for a class whose features are in nearly every unit.
        clumping_weight: How much a class's measured clumping adds to its variance.
        least_unevenness: What is added to the measured unevenness of the units.
        future_unevenness: The further units' unevenness, as a multiple of that sum.
        level_variance, level_drop: The variance of the log level of the unseen features, and its
            fall, as multiples of the variance of the log total effort of the units in hand.
        tilt_sd: An error in the discount past the data, which no data reduce.
    """

    power_law_odds: float = 0.33
    power_law_discount: float = 0.8
    power_law_discount_sd: float = 0.2
    power_law_bend: float = 0.08
    power_law_bend_sd: float = 0.07
    power_law_wander_sd: float = 0.1
    free_bend: float = 0.16
    free_bend_sd: float = 0.14
    free_wander_sd: float = 0.5
    wander_decay: float = 0.65
    correlation_length: float = 4.0
    misfit_sd: float = 0.02
    common_misfit_sd: float = 0.7
    clumping_weight: float = 0.55
    least_unevenness: float = 0.35
    future_unevenness: float = 1.2
    level_variance: float = 0.65
    level_drop: float = 1.1
    tilt_sd: float = 0.1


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
