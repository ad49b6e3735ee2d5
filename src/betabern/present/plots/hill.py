"""Rarefaction and extrapolation of Hill numbers, for one assemblage or several."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from betabern.common.checks import Floats
from betabern.common.errors import InputError
from betabern.common.text import percent
from betabern.discovery.classical.diversity import ORDER_NAMES, Rarefaction, rarefy
from betabern.discovery.classical.spectra import Sample, spectrum_of
from betabern.present.plots import canvas
from betabern.present.plots.canvas import COLOURS, GREY, MARKERS
from betabern.present.plots.lettering import name_axis, named_key

_EXTRAPOLATED = (0, (4, 2))
_HEADROOM = 1.5  # how far above the highest curve a band may raise the axis
_POINTS = 24


def diversity(
    data: Sample | Mapping[Any, Sample],
    against: Literal["size", "coverage"] = "size",
    *,
    orders: ArrayLike = (0, 1, 2),
    level: float = 0.95,
    ax: Axes | None = None,
) -> list[Axes]:
    """A panel for each Hill number, and one of coverage against size, to twice the sample's size.

    Args:
        data: Units or individuals, or a mapping of them by name; the eight largest are drawn.
        against: Whether the Hill numbers are drawn against "size" or "coverage".
        orders: Which of 0 (richness), 1 (Shannon) and 2 (Simpson) to draw.
        level: The level of the bootstrap bands.
        ax: The place that the panels share out.
    """
    if against not in ("size", "coverage"):
        raise InputError(f"--against is {against!r}, but it must be size or coverage.")
    groups = data if isinstance(data, Mapping) else {"": data}
    if not groups:
        raise canvas.wrong_kind("diversity", groups, "at least one group")
    drawn = canvas.largest({name: spectrum_of(group).n_units for name, group in groups.items()})
    by_size = [
        rarefy(groups[name], _sizes(groups[name]), orders=orders, level=level) for name in drawn
    ]
    curves = by_size
    if against == "coverage":
        curves = [
            rarefy(groups[name], coverage=curve.coverage, orders=orders, level=level)
            for name, curve in zip(drawn, by_size, strict=True)
        ]

    panels, legend = canvas.panels(ax, len(by_size[0].orders) + 1)
    words = by_size[0].words
    for row, (panel, order) in enumerate(zip(panels, by_size[0].orders, strict=False)):
        x = [curve.coverage if against == "coverage" else curve.sizes for curve in by_size]
        _draw(panel, by_size, x, [_band(curve, row) for curve in curves])
        panel.set_title(f"Order {order}: {ORDER_NAMES[order]}", loc="left", fontsize="medium")
        name_axis(panel.yaxis, f"effective {words.features}" if order else words.features)
        canvas.count_ticks(panel.yaxis)
        _name_x(panel, None if against == "coverage" else words.units)
    shares = [(curve.coverage, curve.coverage_low, curve.coverage_high) for curve in by_size]
    lines = _draw(panels[-1], by_size, [curve.sizes for curve in by_size], shares)
    panels[-1].set_title("Completeness", loc="left", fontsize="medium")
    least = min(np.interp(curve.n_units / 20, curve.sizes, curve.coverage) for curve in by_size)
    bottom = np.floor(10 * min(least, 0.9)) / 10  # the steep start would flatten all the rest
    panels[-1].set(ylabel="sample coverage", ylim=(bottom, 1 + 0.04 * (1 - bottom)))
    canvas.rate_ticks(panels[-1].yaxis)
    _name_x(panels[-1], words.units)

    entries: list[tuple[Any, Any]] = []
    if isinstance(data, Mapping):
        entries += zip(drawn, lines, strict=True)
    entries += [
        ("rarefied", Line2D([], [], color=GREY)),
        ("extrapolated", Line2D([], [], color=GREY, linestyle=_EXTRAPOLATED)),
        (f"{percent(level)} interval", Patch(color=GREY, alpha=0.25, lw=0)),
    ]
    named_key(legend, *zip(*entries, strict=True))
    if len(drawn) < len(groups):
        canvas.remark(panels[-1], f"{len(drawn)} largest of {len(groups):,}")
    return panels


def _sizes(data: Sample) -> Floats:
    """Sizes up to twice the sample's, closer together where the curves bend most."""
    n = max(spectrum_of(data).n_units, 1)
    spreads = np.geomspace(1, n, _POINTS), np.linspace(1, n, _POINTS), np.linspace(n, 2 * n, 12)
    return np.unique(np.concatenate(spreads).round())


def _band(curve: Rarefaction, row: int) -> tuple[Floats, Floats, Floats]:
    """A curve and its ends. Holding the lower end at the count seen would notch the band."""
    values, high = curve.diversity[row], curve.high[row]
    return values, np.maximum(2 * values - high, curve.low[row].clip(max=1)), high


def _draw(
    ax: Axes, curves: list[Rarefaction], x: list[Floats], y: list[tuple[Floats, Floats, Floats]]
) -> list[Line2D]:
    """Each group's curve and band, with a mark at the sample in hand."""
    highest = max(values[np.isfinite(values)].max(initial=1e-9) for values, _, _ in y)
    top = min(
        max(high[np.isfinite(high)].max(initial=highest) for *_, high in y), _HEADROOM * highest
    )
    lines = []
    styles = zip(COLOURS, MARKERS, strict=True)
    for curve, at, (values, low, high), (colour, marker) in zip(curves, x, y, styles, strict=False):
        past, ahead = curve.sizes <= max(curve.n_units, 1), curve.sizes >= curve.n_units
        ax.fill_between(at, low, high, color=colour, alpha=0.18, linewidth=0)
        ax.plot(at[ahead], values[ahead], color=colour, linestyle=_EXTRAPOLATED)
        lines += ax.plot(at[past], values[past], color=colour, marker=marker, markevery=[-1])
    ax.set_ylim(0, max(1.05 * top, 1))
    return lines


def _name_x(ax: Axes, units: str | None) -> None:
    """Label an axis of sizes in these units, or else one of coverage."""
    name_axis(ax.xaxis, units or "sample coverage")
    ax.set_xlim(left=0)
    if units:
        canvas.count_ticks(ax.xaxis)
        ax.locator_params("x", nbins=5)  # long numbers would touch in a narrow panel
    else:
        ax.set_xlim(right=min(ax.get_xlim()[1], 1.03))
        canvas.rate_ticks(ax.xaxis)
