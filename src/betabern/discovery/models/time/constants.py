"""The constants of forecasts in time order. `benchmarks.constants_time` fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TimeConstants:
    """The priors of the time model. Times are in lengths of the record.

    Attributes:
        drift_size: The deviation of a log level above which drift needs ever more evidence.
        trend_odds: The odds that a level follows a trend, against that it wanders and returns.
        unforeseen_drift: The deviation, for each unit of ln(1 + time ahead), of changes that the
            record cannot show.
        least_unevenness: What is added to the measured unevenness of neighbouring units.
        turnover_odds: The odds that features come and go, against a fixed pool. The odds that
            they return more regularly than by chance are the same.
        turnover_scale: The usual share of the features that do either.
        hidden_inflow: The mean and deviation of the log of the inflow far ahead, over the measured
            one, which misses features that stay long.
        steady_odds: The odds that newcomers arrive at a level of their own, if half come and go.
        stop_odds: The odds that new features stopped abruptly at some time during the record.
        long_pause: The length of silence from which the end is more likely than a pause.
        empty_silence: What an empty unit counts for in a silence, beside one with known features.
    """

    drift_size: float = 0.6
    trend_odds: float = 0.25
    unforeseen_drift: float = 0.13
    least_unevenness: float = 0.012
    turnover_odds: float = 0.5
    turnover_scale: float = 0.2
    hidden_inflow: float = 0.5
    steady_odds: float = 3.0
    stop_odds: float = 0.05
    long_pause: float = 0.15
    empty_silence: float = 0.089


@dataclass(frozen=True)
class ReturnConstants:
    """The prior for who comes back.

    Attributes:
        weights: The mean of the regression's four weights, where all features come and go.
        weight_sd: The deviation of each.
        level_sd: The deviation of an error that all features' log odds share, given turnover.
    """

    weights: tuple[float, ...] = (-2.3, -0.9, 0.8, -2.3)
    weight_sd: float = 0.6
    level_sd: float = 0.7


SHIPPED, SHIPPED_RETURNS = TimeConstants(), ReturnConstants()
