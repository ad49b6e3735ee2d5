"""Units that are hours, days, weeks, months or years."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Times: TypeAlias = NDArray[np.datetime64]

_HOURS = {"hour": 1, "day": 24, "week": 168}


def period_of(times: Times) -> str | None:
    """The period, if the times are consecutive ones.

    >>> period_of(np.array(["2024-01-31", "2024-02-29", "2024-03-31"], "datetime64[us]"))
    'month'
    """
    if len(times) < 2:
        return None
    steps = np.diff(times)
    for period, hours in _HOURS.items():
        if (steps == np.timedelta64(hours, "h")).all():
            return period
    months = times.astype("datetime64[M]")
    if np.ptp(times - months) and np.ptp(months + 1 - times):  # from its start, or from its end
        return None
    steps = np.diff(months).astype(int)
    return "month" if (steps == 1).all() else "year" if (steps == 12).all() else None
