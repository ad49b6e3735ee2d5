"""Dates along an axis that counts units."""

from __future__ import annotations

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from betabern.discovery.timeline import Timeline
from betabern.present.plots import canvas


def date_axis(ax: Axes, timeline: Timeline | None, now: float) -> None:
    """Put round dates on a linear x axis, on which the last unit in hand is at `now`."""
    if timeline is None or ax.get_xscale() != "linear":
        return
    low, high = ax.get_xlim()
    more = np.unique(np.linspace(low - now, high - now, 200).round())
    if timeline.date(more[-1]) is None:
        return
    days = dates.date2num(timeline.through(more))
    most = max(int(canvas.width_of(ax) * 1.4), 5)
    locator = dates.AutoDateLocator(minticks=3, maxticks=most)
    ticks = np.array(locator.tick_values(*dates.num2date(days[[0, -1]])))
    ticks = ticks[(days[0] <= ticks) & (ticks <= days[-1])]
    formatter = dates.ConciseDateFormatter(locator)
    ax.set_xticks(now + np.interp(ticks, days, more), formatter.format_ticks(ticks))
    months = dict.fromkeys(f"{day:%B %Y}" for day in dates.num2date(days[[0, -1]]))
    ax.set(xlim=(low, high), xlabel=" to ".join(months))
