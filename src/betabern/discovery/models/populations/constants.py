"""The constants of the joint model. `benchmarks.constants_populations` fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GroupConstants:
    """How much groups are expected to differ, before their data say so.

    Attributes:
        level_spread: The prior median of the deviation, between groups, of the log rate of
            discovery. The data in hand then update it.
        borrowed_error: The prior median of the deviation of a group's true log forecast from the
            one that it borrows from the pooled fit.
        study_error: The deviation of an error in the log of a group's rate of features new to the
            study, which no data reduce.
        elsewhere_error: The same for its rate of features that were seen only in other groups.
        shared_error: The same for the features, unseen so far, that several groups will all show.
        discount: The power of the units with which the hazard of such a feature grows, far out.
        score_weights: The prior mean of the weight of each score by which units are classified.
    """

    level_spread: float = 0.36
    borrowed_error: float = 0.28
    study_error: float = 0.11
    elsewhere_error: float = 0.53
    shared_error: float = 0.94
    discount: float = 0.29
    score_weights: tuple[float, ...] = (0.91, 0.84, 0.09, 0.0, 0.86, 0.36, 0.24, 0.98)


SHIPPED = GroupConstants()
