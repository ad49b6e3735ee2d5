"""The planning table: what some natural goals would take."""

import math
from collections.abc import Iterator

import numpy as np

from betabern.common.table import Table
from betabern.common.text import interval_headings
from betabern.discovery.forecasting import Forecast
from betabern.discovery.plans.goal import Plan, plan
from betabern.discovery.timeline import Timeline

_GAINS = (0.02, 0.05, 0.1, 0.25, 0.5, 1)
_COVERAGES = (0.25, 0.5, 0.8, 0.9, 0.95, 0.99, 0.995, 0.999, 0.9995, 0.9999)
_COVERAGE_GOALS = 2


def planning_table(fit: Forecast, level: float, with_coverage: bool) -> Table:
    """Rising totals of features, up to the first that is out of reach, and the next coverages."""
    plans = [*_for_features(fit), *(_for_coverage(fit) if with_coverage else ())]
    low, high = np.array([goal.interval(level) for goal in plans]).T
    timeline = Timeline.of(fit.data)
    dates = {"by": [timeline.iso(goal.median()) for goal in plans]} if timeline else {}
    return Table(
        {
            "goal": [goal.goal for goal in plans],
            "more": [goal.median() for goal in plans],
            **dates,
            "low": low,
            "high": high,
            "never": [goal.chance_never for goal in plans],
        },
        headings={
            "more": f"more {fit.data.words.units}",
            "never": "chance of never",
            **interval_headings(level),
        },
        formats={"never": ".0%"},
        infinity="never",
    )


def _for_features(fit: Forecast) -> Iterator[Plan]:
    seen = fit.data.n_features
    for total in sorted({_rounded_total(seen, gain) for gain in _GAINS}):
        yield (goal := plan(fit, features=total))
        if math.isinf(goal.median()):
            return


def _for_coverage(fit: Forecast) -> list[Plan]:
    now = np.median(fit.coverage())
    ahead = [share for share in _COVERAGES if share > now]
    return [plan(fit, coverage=share) for share in ahead[:_COVERAGE_GOALS]]


def _rounded_total(seen: int, gain: float) -> int:
    """A round number of features, about this share above those seen."""
    extra = max(seen * gain, 1)
    step = 10 ** int(math.log10(extra))
    return max(round((seen + extra) / step) * step, seen + 1)
