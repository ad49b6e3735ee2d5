"""Raw rates, and where pooling moves them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from betabern.common.checks import Floats, Ints
from betabern.common.errors import InputError
from betabern.common.text import percent
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BAND, BLUE, GREY, INK
from betabern.present.plots.lettering import name_ticks
from betabern.rates.distributions.beta import Beta
from betabern.rates.pooling.ranking import ShrunkRates

_MOST_NAMED = 24
_MOST_POINTS = 2000
_MOST_JOINED = 200
_RAW: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 0.8}


def shrinkage(
    pooling: ShrunkRates,
    labels: Sequence[object] | None = None,
    *,
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Each row's raw rate, hollow, and its shrunk rate, filled.

    Up to 24 rows are listed by name, with intervals. More are plotted against their trials, or
    their rank if the trials hardly differ; of very many, 2,000 spread evenly along that axis.

    Args:
        pooling: What `fit_prior` returns.
        labels: A name for each row.
        level: The level of the intervals.
        ax: Where to draw.
    """
    check_rows("shrinkage", pooling, labels)
    trials = pooling.trials
    raw = pooling.successes / np.where(trials, trials, np.nan)
    if len(trials) <= _MOST_NAMED:
        ax = canvas.prepare(ax, grid="x", size=(canvas.SIZE[0], 1.6 + 0.2 * len(trials)))
        names = [f"row {at + 1}" for at in range(len(trials))] if labels is None else list(labels)
        _draw_list(ax, raw, pooling.posterior, names, level)
    else:
        ax = canvas.prepare(ax)
        _draw_cloud(ax, raw, pooling.posterior.mean(), trials)
    return ax


def check_rows(plot: str, pooling: ShrunkRates, labels: Sequence[object] | None) -> None:
    """A plot of rates needs a fit, and a label for each of its rows or none."""
    if not isinstance(pooling, ShrunkRates):
        raise canvas.wrong_kind(plot, pooling, "what fit_prior() returns")
    if labels is not None and len(labels) != len(pooling.trials):
        raise InputError(
            f"There are {len(pooling.trials):,} rows but {len(labels):,} labels. Give one each."
        )


def _draw_list(ax: Axes, raw: Floats, posterior: Beta, names: list[Any], level: float) -> None:
    order = np.argsort(-posterior.mean(), kind="stable")
    y, raw, shrunk = np.arange(len(order)), raw[order], posterior.mean()[order]
    interval = ax.hlines(y, *posterior[order].interval(level), color=BAND, linewidth=6)
    ax.hlines(y, raw, shrunk, color=GREY, linewidth=0.8)
    entries = {
        "raw": ax.plot(raw, y, "o", markersize=6.5, color=INK, **_RAW)[0],
        "shrunk": ax.plot(shrunk, y, "o", color=BLUE, markersize=5)[0],
        f"{percent(level)} interval": interval,
    }
    name_ticks(ax.yaxis, [names[at] for at in order], fontsize="small")
    ax.set(xlabel="rate", ylim=(len(y) - 0.3, -0.7))
    canvas.rate_ticks(ax.xaxis)
    canvas.key(ax, entries)


def _draw_cloud(ax: Axes, raw: Floats, shrunk: Floats, trials: Ints) -> None:
    tried = np.flatnonzero(trials)
    by_trials = trials.max() >= 3 * trials[tried].min()
    order = tried[np.argsort((trials if by_trials else -shrunk)[tried], kind="stable")]
    ranks = np.linspace(0, len(order) - 1, min(len(order), _MOST_POINTS)).round().astype(int)
    rows = order[ranks]
    x, few = trials[rows] if by_trials else ranks + 1, len(rows) <= _MOST_JOINED
    if few:
        ax.vlines(x, raw[rows], shrunk[rows], color=GREY, linewidth=0.6)
    entries = {
        "raw": ax.plot(
            x, raw[rows], "o", ms=5.5 if few else 4, alpha=1 if few else 0.5, color=GREY, **_RAW
        )[0],
        "shrunk": ax.plot(x, shrunk[rows], "o", color=BLUE, ms=4.5 if few else 2.4, mew=0)[0],
    }
    ax.set(xlabel="trials" if by_trials else "rank", ylabel="rate")
    ax.set_xscale("log" if by_trials else "linear")
    if len(rows) < len(trials):
        canvas.remark(ax, f"{len(rows):,} of {len(trials):,} rows")
    canvas.count_ticks(ax.xaxis)
    canvas.rate_ticks(ax.yaxis)
    canvas.key(ax, entries, markerscale=1 if few else 1.7)
