"""The frequency spectrum, against what a fit expects of it."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from betabern.common.checks import Floats, Ints
from betabern.common.text import percent
from betabern.discovery.forecasting import Forecast
from betabern.discovery.models.draws import count_quantile, normal
from betabern.discovery.models.prediction import interval_of, quantile_of
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import count_classes
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BAND, BLUE, INK
from betabern.present.plots.lettering import name_axis

_RARE_END = 8  # times the least count; commoner features hardly move the bending model
_COUNTS_A_CLASS = 8


def spectrum(
    fit: Forecast | Incidence | Abundance, *, level: float = 0.9, ax: Axes | None = None
) -> Axes:
    """How many features were seen in r units, and, given a forecast, how many it expects.

    Past 12, neighbouring counts are averaged. The bending model is fitted to the rarest features,
    so it is drawn only up to 8 times `min_count`.

    Args:
        fit: A forecast, or data alone.
        level: The level of the band, which is for as many fresh units.
        ax: Where to draw.
    """
    data = fit.data if isinstance(fit, Forecast) else fit
    if not isinstance(data, Incidence | Abundance):
        raise canvas.wrong_kind("spectrum", fit, "a Forecast, an Incidence or an Abundance")
    edges = np.append(count_classes(data.n_units), max(data.n_units, 1) + 1)
    widths, middles = np.diff(edges), np.sqrt(edges[:-1] * (edges[1:] - 1.0))
    classes = np.searchsorted(edges, data.spectrum.times, side="right") - 1
    seen = np.bincount(classes, data.spectrum.features, len(widths)) / widths
    shown = seen > 0

    ax = canvas.prepare(ax)
    bottom, top = seen[shown].min(initial=1) / 2, seen.max(initial=2) * 2
    ax.set(
        xscale="log",
        yscale="log",
        xlim=(0.85, 1.15 * middles[shown].max(initial=min(edges[-1], 9))),
    )
    entries: dict[str, Any] = {
        "seen": ax.plot(middles[shown], seen[shown], "o", color=INK, markersize=4.5, zorder=3)[0]
    }
    if isinstance(fit, Forecast):
        drawn = edges[1:] > fit.min_count
        if fit.model == "bending":
            drawn &= edges[:-1] <= _RARE_END * fit.min_count
        means = _expected(fit, edges[:-1][drawn], edges[1:][drawn])
        counts = [count_quantile(column, normal("count")) for column in (means * widths[drawn]).T]
        low, high = interval_of(np.column_stack(counts) / widths[drawn], level)
        median = quantile_of(means, 0.5)
        top = max(top, 1.3 * high[0])
        name = "fit to the rare end" if fit.model == "bending" else "fit"
        entries[name] = ax.plot(middles[drawn], median, color=BLUE, linewidth=2)[0]
        entries[f"{percent(level)} interval"] = ax.fill_between(
            middles[drawn], np.maximum(low, bottom), high.clip(bottom), color=BAND, linewidth=0
        )
        canvas.key(ax, entries)
    if (widths[shown] > 1).any():
        canvas.remark(ax, "past 12, neighbouring counts are averaged")
    seen_in = "with" if isinstance(data, Abundance) else "seen in"
    name_axis(ax.xaxis, f"{seen_in} this many {data.words.units}")
    name_axis(ax.yaxis, data.words.features)
    ax.set_ylim(bottom, top)
    canvas.count_ticks(ax.xaxis)
    canvas.count_ticks(ax.yaxis)
    return ax


def _expected(fit: Forecast, starts: Ints, ends: Ints) -> Floats:
    """Draws × classes: the mean number of features a count, from a few counts in each class."""
    shares = (np.arange(_COUNTS_A_CLASS) + 0.5) / _COUNTS_A_CLASS
    columns = []
    for start, end in zip(starts, ends, strict=True):
        times = np.unique(start + (shares * (end - start)).astype(np.int64))
        columns.append(fit.posterior.expected_spectrum(times).mean(axis=1))
    return np.column_stack(columns)
