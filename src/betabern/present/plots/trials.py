"""A backtest: each trial's forecast beside what happened."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from betabern.common.checks import Ints
from betabern.common.text import percent
from betabern.discovery.backtests.groups import GroupBacktests
from betabern.discovery.backtests.single import Backtest, chao_name
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BAND, BLUE, GREY, INK, ORANGE
from betabern.present.plots.lettering import name_axis

_MOST_SIZES = 5


def backtest(result: Backtest | GroupBacktests, *, ax: Axes | None = None) -> Axes:
    """For each trial of a backtest: the forecast and its interval, the truth, and both rivals.

    For groups it draws each trial's forecast against its truth.
    """
    if isinstance(result, GroupBacktests):
        return _against_truth(list(result.backtests.values()), canvas.prepare(ax))
    if not isinstance(result, Backtest):
        raise canvas.wrong_kind("backtest", result, "what backtest() returns")
    ax = canvas.prepare(ax)
    pilot, names = _pilot_sizes(result)
    place = np.argsort(np.argsort(pilot, kind="stable"))
    x = place + pilot * (len(names) < len(pilot))  # a gap between sizes
    (low, high), truth = result.interval, result.truth
    held = (low <= truth) & (truth <= high)
    half = min(0.38, 0.03 * (x.max() + 1))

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
    values = np.concatenate([low, high, truth])
    if not np.isnan(result.chao2).any():
        (entries[chao_name(result.data)],) = ax.plot(x, result.chao2, marker="^", **hollow)
        (entries["Good–Toulmin"],) = ax.plot(x, result.good_toulmin, marker="s", **hollow)
        values = np.concatenate([values, result.chao2, result.good_toulmin]).clip(0)

    if values.max() > 10 * max(np.median(result.median), 3) or np.ptp(np.log1p(truth)) > 2:
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
        ax.set_ylim(0.7 * values.min() - 0.2, 1.4 * values.max())
    else:
        ax.set_ylim(-0.03 * max(values.max(), 1), 1.06 * max(values.max(), 1))
    ax.set_xticks(np.bincount(pilot, x) / np.bincount(pilot), names)
    ax.tick_params(axis="x", length=0)
    ax.set_xlim(-0.8, x.max() + 0.8)
    words = result.data.words
    name_axis(ax.xaxis, f"{words.units} used, + {words.units} forecast")
    name_axis(ax.yaxis, f"new {words.features}")
    canvas.count_ticks(ax.yaxis)
    canvas.key(ax, entries)
    return ax


def _pilot_sizes(result: Backtest) -> tuple[Ints, list[str]]:
    """For each trial the number of its pilot's size, and a label for each size.

    Pilots of individuals are only near 5%, 20% and 50% of the sample, so those share a label.
    """
    sizes, pilot = np.unique(result.n_units, return_inverse=True)
    if len(sizes) > _MOST_SIZES:
        shares = result.n_units / result.data.n_units
        pilot = np.unique(np.digitize(shares, [0.1, 0.33]), return_inverse=True)[1]

    def typical(values: Ints) -> str:
        return f"≈{float(f'{values.mean():.2g}'):,.0f}" if np.ptp(values) else f"{values[0]:,}"

    kinds = (pilot == at for at in range(pilot.max() + 1))
    return pilot, [f"{typical(result.n_units[k])}\n+{typical(result.more[k])}" for k in kinds]


def _against_truth(results: list[Backtest], ax: Axes) -> Axes:
    truth, median, low, high = np.hstack([[r.truth, r.median, *r.interval] for r in results])
    held, top = (low <= truth) & (truth <= high), 1.3 * max(high.max(), truth.max(), 1)
    entries = {
        f"{percent(results[0].level)} interval": ax.vlines(truth, low, high, color=BAND, lw=3),
        "forecast": ax.plot(truth[held], median[held], "o", color=BLUE, markersize=4)[0],
        "exactly right": ax.plot([0, top], [0, top], color=GREY, linewidth=1)[0],
    }
    if not held.all():
        (entries["missed"],) = ax.plot(truth[~held], median[~held], "X", color=ORANGE, ms=7)
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    features = results[0].data.words.features
    for axis, name in ((ax.xaxis, "found"), (ax.yaxis, "forecast")):
        name_axis(axis, f"new {features} {name}")
        canvas.count_ticks(axis)
    canvas.key(ax, entries)
    return ax
