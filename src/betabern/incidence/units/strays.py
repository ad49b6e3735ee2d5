"""Dates that lie far from all others, as a mistyped year or a placeholder does."""

from __future__ import annotations

import numpy as np

from betabern.common.checks import Ints
from betabern.incidence.units.periods import Times

_PLACEHOLDERS = np.array(
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01",
     "1969-12-31", "1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"],
    "datetime64[D]",
).astype(np.int64)  # fmt: skip
_TIMES_THE_USUAL_GAP = 10
_FEWEST_DAYS = 5
_MONTH, _HALF_YEAR, _FIVE_YEARS, _CENTURY = 30, 180, 1826, 36_525


def find_stray(times: Times, sizes: Ints, late: bool, fills_gaps: bool) -> tuple[int, int] | None:
    """The position of a stray time at one end of a record, and its distance in days.

    A stray lies among the outer twentieth of the days, beyond a gap ten times as long as any
    between the other days. So a season that ends every year is no stray, and nor is a run of days
    with a usual number of rows.

    Args:
        times: The distinct times.
        sizes: The number of rows at each.
        late: Whether to look at the end, not at the start.
        fills_gaps: Whether a gap would become empty units, so that a shorter one does harm.
    """
    sign = 1 if late else -1
    numbers = sign * times.astype("datetime64[D]").astype(np.int64)
    days = np.unique(numbers)
    gaps, outer = np.diff(days), max(len(days) // 20, 1)
    usual = gaps[outer:-outer].max(initial=1)
    for at in range(max(len(gaps) - outer, 0), len(gaps)):
        gap, beyond = int(gaps[at]), days[at + 1 :]
        if gap <= _TIMES_THE_USUAL_GAP * usual or gap < _MONTH:
            continue
        if np.isin(sign * days[: at + 1], _PLACEHOLDERS).all():  # the stray is at the other end
            continue
        span = days[at] - days[min(outer, at)]
        is_far = gap >= _HALF_YEAR and gap > span
        if fills_gaps:
            is_far = gap >= _HALF_YEAR or 2 * gap > span
        rows = sizes[numbers > days[at]].sum()
        is_run = len(beyond) > 1 and 4 * rows * (at + 1) > (sizes.sum() - rows) * len(beyond)
        is_typo = at + 1 >= _FEWEST_DAYS and is_far and (gap > _FIVE_YEARS or not is_run)
        is_placeholder = gap > _FIVE_YEARS and np.isin(sign * beyond, _PLACEHOLDERS).any()
        if is_typo or is_placeholder or gap > _CENTURY * (1 if at else 10):
            return int(np.argmax(numbers == beyond[0])), gap
    return None
