"""A backtest: each trial's forecast beside what happened."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from betabern.common.text import percent
from betabern.discovery.backtesting import Backtest
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BAND, BLUE, GREY, INK, ORANGE


def backtest(result: Backtest, *, ax: Axes | None = None) -> Axes:
    """For each trial of a backtest: the forecast and its interval, the truth, and both rivals."""
    if not isinstance(result, Backtest):
        raise canvas.wrong_kind("backtest", result, "what backtest() returns")
    ax = canvas.prepare(ax)
    sizes, first, pilot = np.unique(result.n_units, return_index=True, return_inverse=True)
    x = np.arange(len(pilot)) + pilot * (len(sizes) < len(pilot))  # a gap between sizes
    (low, high), truth = result.interval, result.truth
    held = (low <= truth) & (truth <= high)
    half = min(0.38, 0.03 * (x[-1] + 1))

    ax.bar(x, high - low, 2 * half, low, color=BAND)
    hollow: dict[str, Any] = {
        "linestyle": "",
        "markerfacecolor": "none",
        "color": GREY,
        "markersize": 5,
    }
    entries = {
        "forecast": ax.hlines(result.median, x - half, x + half, color=BLUE, linewidth=2.2),
        f"{percent(result.level)} interval": Patch(color=BAND),
        "truth": ax.plot(x[held], truth[held], "o", color=INK, markersize=5.5, zorder=4)[0],
    }
    if not held.all():
        (entries["truth, missed"],) = ax.plot(x[~held], truth[~held], "X", color=ORANGE, ms=8)
    (entries["Chao2"],) = ax.plot(x, result.chao2, marker="^", **hollow)
    (entries["Good–Toulmin"],) = ax.plot(x, result.good_toulmin, marker="s", **hollow)

    values = np.concatenate([low, high, truth, result.chao2, result.good_toulmin]).clip(0)
    if values.max() > 10 * max(np.median(result.median), 3) or np.ptp(np.log1p(truth)) > 2:
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.set_ylim(0.7 * values.min() - 0.2, 1.4 * values.max())
    else:
        ax.set_ylim(-0.03 * max(values.max(), 1), 1.06 * max(values.max(), 1))
    names = [f"{n:,}\n+{more:,}" for n, more in zip(sizes, result.more[first], strict=True)]
    ax.set_xticks(np.bincount(pilot, x) / np.bincount(pilot), names)
    ax.tick_params(axis="x", length=0)
    ax.set(xlabel="units used, + units forecast", ylabel="new features", xlim=(-0.8, x[-1] + 0.8))
    canvas.count_ticks(ax.yaxis)
    canvas.key(ax, entries)
    return ax
