"""The constants of the default forecast. `python -m benchmarks.constants` fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """The prior of the bending model, and how far real data stray from it.

    The local discount is σ(x) = discount − bend · x plus a random wander, where x is rarity. One
    prior stays near a power law, and the other is free. An attribute that ends in `_sd` is a
    standard deviation.

    Attributes:
        power_law_discount, power_law_discount_sd: The first prior's discount at x = 0.
        power_law_bend, free_bend: The mean bend under each prior, and also its deviation.
        wander_sd: The size of the free prior's wander at x = 0.
        wander_decay: How fast the wander shrinks as x grows.
        misfit_sd: The relative error of a class of the spectrum, which grows with its count.
        clumping_weight: How much a class's measured clumping adds to its variance.
        least_unevenness: What is added to the measured unevenness of the units.
        level_variance: That of the log level of the unseen features, as a multiple of the variance
            of the log total effort of the units in hand.
        stretch_sd: A relative error in the rarity of the unseen features, which no data reduce.
    """

    power_law_discount: float = 0.58
    power_law_discount_sd: float = 0.25
    power_law_bend: float = 0.12
    free_bend: float = 0.13
    wander_sd: float = 0.6
    wander_decay: float = 0.7
    misfit_sd: float = 0.025
    clumping_weight: float = 0.5
    least_unevenness: float = 0.3
    level_variance: float = 0.83
    stretch_sd: float = 0.13


SHIPPED = Constants()
