"""Units × features, as the buffet is usually drawn."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from betabern.common.checks import Floats, Ints
from betabern.incidence.data import Incidence
from betabern.present.plots import canvas
from betabern.present.plots.lettering import name_ticks
from betabern.processes.left_order import left_ordered

_MOST_CELLS = (300, 500)
_MOST_NAMED = (24, 40)
_SHADES = LinearSegmentedColormap.from_list("presences", ["white", "#0b4a75"])


def buffet(data: Any, *, ax: Axes | None = None) -> Axes:
    """Which units showed which features, with the features in their order of discovery.

    A small matrix is in left-ordered form, with its labels. In one past 300 × 500, each cell is
    a block, shaded by its share of presences.

    Args:
        data: An `Incidence`, or a matrix that `Incidence.from_matrix` takes.
        ax: Where to draw.
    """
    data = data if isinstance(data, Incidence) else Incidence.from_matrix(data)
    if 0 < data.n_features <= _MOST_CELLS[1]:
        data = left_ordered(data)
    shares = _blocks(data)
    n_units, n_features = max(data.n_units, 1), max(data.n_features, 1)

    ax = canvas.prepare(ax, grid=None)
    named = n_units <= _MOST_NAMED[0], data.n_features <= _MOST_NAMED[1]
    top, left = (-0.5 if is_named else 0.5 for is_named in named)  # numbers count from 1
    ax.imshow(
        shares,
        cmap=_SHADES,
        norm=PowerNorm(0.4, 0, shares.max() or 1),  # rare features would else be too faint
        aspect="auto",
        interpolation="none",
        extent=(left, left + n_features, top + n_units, top),
    )
    if named[0]:
        name_ticks(ax.yaxis, data.units, fontsize="small")
        ax.hlines(np.arange(1, n_units) + top, *ax.get_xlim(), color="white", linewidth=1)
    else:
        canvas.count_ticks(ax.yaxis)
    if named[1]:
        name_ticks(ax.xaxis, map(_brief, data.features), fontsize="small", rotation=90)
        ax.vlines(np.arange(1, n_features) + left, *ax.get_ylim(), color="white", linewidth=1)
    else:
        canvas.count_ticks(ax.xaxis)
    if shares.shape != (n_units, n_features):
        canvas.remark(ax, "darker blocks hold more presences")
    ax.set(xlabel="features, in order of discovery", ylabel="units")
    return ax


def _brief(label: object) -> object:
    """A process labels its features by their locations, which have many digits."""
    return f"{label:.4g}" if isinstance(label, float) else label


def _blocks(data: Incidence) -> Floats:
    """The share of presences in each block of units and features."""
    matrix, (n_units, n_features) = data.matrix, (data.n_units, data.n_features)
    if not n_features:
        return np.zeros((max(min(n_units, _MOST_CELLS[0]), 1), 1))
    units = np.arange(n_units).repeat(np.diff(matrix.indptr))
    first = np.full(n_features, n_units)
    np.minimum.at(first, matrix.indices, units)
    rows, columns = _cut(n_units, _MOST_CELLS[0]), np.empty(n_features, np.int64)
    columns[np.argsort(first, kind="stable")] = _cut(n_features, _MOST_CELLS[1])
    cells = np.outer(np.bincount(rows), np.bincount(columns))
    block = rows[units] * cells.shape[1] + columns[matrix.indices]
    return np.bincount(block, minlength=cells.size).reshape(cells.shape) / cells


def _cut(length: int, most: int) -> Ints:
    """The block of each position, in at most `most` blocks of nearly equal size."""
    return np.arange(length) * min(length, most) // length
