"""The pan and core curves of a pangenome."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from betabern.common.text import number, percent
from betabern.discovery.descriptions import pangenome as genes
from betabern.discovery.forecasting import Forecast
from betabern.incidence.data import Incidence
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BLUE, GREY, ORANGE
from betabern.present.plots.lettering import name_axis

_FORECAST = (0, (4, 2))


def pangenome(result: genes.Pangenome | Forecast | Incidence, *, ax: Axes | None = None) -> Axes:
    """The genes in any genome and in all of them: means over all orders, then the forecasts.

    Args:
        result: What `pangenome` returns, or what it takes.
        ax: Where to draw.
    """
    found = result if isinstance(result, genes.Pangenome) else genes.pangenome(result)
    n, words = found.fit.data.n_units, found.fit.data.words
    spreads = np.geomspace(1, n, 30), np.linspace(1, n, 30), np.linspace(n, n + max(found.more), 9)
    sizes = np.unique(np.concatenate(spreads).round())
    curves, past, ahead = found.curves(sizes), sizes <= n, sizes >= n

    ax = canvas.prepare(ax)
    entries: dict[str, Any] = {}
    for name, colour, marker in (("pan", BLUE, "o"), ("core", ORANGE, "s")):
        values = curves[name]
        low, high = (np.where(past, values, curves[f"{name}_{end}"]) for end in ("low", "high"))
        ax.fill_between(sizes[ahead], low[ahead], high[ahead], color=colour, alpha=0.18, lw=0)
        ax.plot(sizes[ahead], values[ahead], color=colour, linestyle=_FORECAST)
        (entries[name],) = ax.plot(
            sizes[past], values[past], color=colour, linewidth=2, marker=marker, markevery=[-1]
        )
        for at, anchor in ((past.sum() - 1, "center"), (-1, "right")):
            place: dict[str, Any] = {"textcoords": "offset points", "ha": anchor, "color": colour}
            ax.annotate(number(round(values[at])), (sizes[at], values[at]), (0, 7), **place)
    entries["forecast"] = Line2D([], [], color=GREY, linestyle=_FORECAST)
    entries[f"{percent(found.level)} interval"] = Patch(color=GREY, alpha=0.25, lw=0)
    canvas.key(ax, entries)
    canvas.remark(ax, f"Heaps' exponent {found.heaps_exponent:.3f}")
    ax.set(xlim=(0, 1.02 * sizes[-1]), ylim=(0, 1.05 * ax.get_ylim()[1]))
    name_axis(ax.xaxis, words.units)
    name_axis(ax.yaxis, words.features)
    canvas.count_ticks(ax.xaxis)
    canvas.count_ticks(ax.yaxis)
    return ax
