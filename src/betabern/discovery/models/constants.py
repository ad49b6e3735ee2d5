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
