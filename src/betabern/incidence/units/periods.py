"""Units that are hours, days, weeks, months or years."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Times: TypeAlias = NDArray[np.datetime64]

_CODES = {"hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}
_THURSDAY = 3
"""The weekday of 1 January 1970, counting from Monday."""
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


def skips_days(times: Times | None, period: str | None) -> bool:
    """Whether these are days of which some are missing, as a count by date omits its zeros."""
    if period or times is None or len(times) < 2:
        return False
    days, rest = np.divmod(np.diff(times), np.timedelta64(1, "D"))
    return bool(not rest.any() and np.gcd.reduce(days) == 1 and 0 < days.min() < 28)


def numbers_of(times: Any, period: str) -> Any:
    """The number of the period that each time falls in. Weeks begin on Monday."""
    numbers = times.astype(f"datetime64[{_CODES[period]}]").astype(np.int64)
    return (numbers + _THURSDAY) // 7 if period == "week" else numbers


def starts_of(numbers: Any, period: str) -> Times:
    """When the periods with these numbers begin."""
    counts = 7 * numbers - _THURSDAY if period == "week" else numbers
    return counts.astype(f"datetime64[{_CODES[period]}]").astype("datetime64[us]")


def partial_ends(
    times: Times, period: str, since: np.datetime64 | None, end: np.datetime64 | None
) -> dict[str, str]:
    """A sentence each for a "first" or "last" period that is only partly covered.

    Where the record's start or end is not given, that is a period whose dates cover clearly less
    of it than they do of nine in ten other periods.
    """
    grain = {"hour": "m", "day": "h"}.get(period, "D")
    moments = np.unique(times.astype(f"datetime64[{grain}]"))
    numbers, firsts = np.unique(numbers_of(moments, period), return_index=True)
    first, last = moments[firsts], moments[np.append(firsts[1:], len(moments)) - 1]
    heads = (starts_of(numbers + 1, period) - first).astype(np.int64)
    tails = (last + 1 - starts_of(numbers, period)).astype(np.int64)
    facts = {}
    for which, bound, covered, at, verb in (
        ("first", since, heads, 0, "begin"),
        ("last", end, tails, -1, "end"),
    ):
        if bound is not None:
            is_partial = starts_of(numbers_of(bound, period), period) != bound
            moment = (bound + at).astype(moments.dtype)
        else:
            usual = np.quantile(covered[1:-1], 0.1, method="lower") if len(covered) > 2 else 0
            is_partial, moment = covered[at] < 0.9 * usual, moments[at]
        if is_partial:
            shown = str(moment).replace("T", " at about ") + ":00" * (grain == "h")
            facts[which] = (
                f"The {which} {period} is only partly covered: the dates {verb} on {shown}."
            )
    return facts
