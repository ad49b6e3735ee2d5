"""The features that a latent model found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from betabern.common.checks import Floats, Ints
from betabern.common.errors import InputError
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BLUE, GREY, ORANGE
from betabern.present.plots.lettering import name_ticks

_MOST_FEATURES, _MOST_COLUMNS, _MOST_IMAGES = 16, 40, 64


def components(
    model: Any,
    columns: Sequence[object] | None = None,
    *,
    shape: tuple[int, int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each latent feature's loading on each column, as a bar up or down from the feature's line.

    A bar's height is the loading over the column's noise. It draws the 16 commonest features, and
    the 40 columns that they move most.

    Args:
        model: A fitted estimator of `betabern.latent`.
        columns: The names of the data's columns. By default those of the frame that was fitted.
        shape: The height and width of a row of data, if it is an image. The 64 commonest features
            are then drawn as images.
        ax: Where to draw.
    """
    if not hasattr(model, "prevalence_"):
        raise canvas.wrong_kind("components", model, "a latent model that has been fitted")
    n_features, n_columns = model.components_.shape
    names = getattr(model, "feature_names_in_", None) if columns is None else list(columns)
    if names is not None and len(names) != n_columns:
        raise InputError(
            f"There are {n_columns:,} columns but {len(names):,} names. Give one each."
        )
    if shape is not None and (len(shape) != 2 or min(shape) < 1 or np.prod(shape) != n_columns):
        raise InputError(f"shape is {shape}, but height × width must be {n_columns:,} columns.")

    ax = canvas.prepare(ax, grid=None)
    if not n_features:
        ax.text(0.5, 0.5, "No feature was found.", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    most = _MOST_IMAGES if shape else _MOST_FEATURES
    features = np.sort(np.argsort(-model.prevalence_, kind="stable")[:most])
    titles = [f"{at + 1} ({model.prevalence_[at]:.0%})" for at in features]
    parts = [f"the {most} commonest of {n_features:,} features"] if most < n_features else []
    if shape:
        _draw_images(ax, model.components_[features].reshape(-1, *shape), titles)
    else:
        noise = getattr(model, "noise_std_", 1.0)
        sizes = model.components_[features] / np.where(noise, noise, np.inf)
        shown = _leading(np.abs(sizes))
        _draw_bars(ax, sizes[:, shown])
        name_ticks(ax.yaxis, titles, fontsize="small")
        flat = names is None and len(shown) <= 20
        labels = shown + 1 if names is None else [names[at] for at in shown]
        name_ticks(ax.xaxis, labels, fontsize="small", rotation=0 if flat else 90)
        ax.set(xlabel="column" if names is None else "", ylabel="feature (share of rows)")
        if len(shown) < n_columns:
            parts.append(f"the leading {len(shown)} of {n_columns:,} columns")
    canvas.remark(ax, "; ".join(parts))
    return ax


def _leading(sizes: Floats) -> Ints:
    """All columns if they fit. Else each feature's largest in turn, grouped by feature."""
    if sizes.shape[1] <= _MOST_COLUMNS:
        return np.arange(sizes.shape[1])
    ranked = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST_COLUMNS].T.ravel()
    moved = ranked[sizes[np.arange(len(ranked)) % len(sizes), ranked] > 0]
    shown = np.array(list(dict.fromkeys(moved))[:_MOST_COLUMNS], dtype=np.int64)
    return shown[np.argsort(sizes[:, shown].argmax(axis=0), kind="stable")]


def _draw_bars(ax: Axes, sizes: Floats) -> None:
    """A row of bars a feature, all on one scale. The y axis points down."""
    n_features, n_columns = sizes.shape
    reach, floor = (0.46, 0.0) if (sizes < 0).any() else (0.8, 0.4)
    heights = reach * sizes / (np.abs(sizes).max(initial=0) or 1)
    for colour, cells in ((BLUE, sizes > 0), (ORANGE, sizes < 0)):
        rows, columns = np.nonzero(cells)
        ax.bar(columns, -heights[cells], 0.75, rows + floor, color=colour)
    ax.set(xlim=(-0.6, max(n_columns, 1) - 0.4), ylim=(n_features - 0.5, -0.5))
    ax.hlines(np.arange(n_features) + floor, *ax.get_xlim(), color=GREY, linewidth=0.6)
    ax.grid(axis="x", color=canvas.PALE, linewidth=0.5)


def _draw_images(ax: Axes, images: Floats, titles: Sequence[str]) -> None:
    """Tiles on one scale, from white for the lowest loading to black for the highest."""
    _, height, width = images.shape
    across = int(np.ceil(np.sqrt(2 * len(images) * height / width)))
    across = min(across if len(images) > 5 else 5, len(images))
    scale = {"cmap": "gray_r", "vmin": images.min(), "vmax": images.max(), "interpolation": "none"}
    for at, (image, title) in enumerate(zip(images, titles, strict=True)):
        left, top = at % across * 1.15 * width, at // across * (height + 0.35 * width)
        ax.imshow(image, extent=(left, left + width, top + height, top), **scale)
        ax.add_patch(Rectangle((left, top), width, height, fill=False, color=GREY, clip_on=False))
        ax.text(left, top - 0.04 * width, title, va="bottom", fontsize="small")
    ax.set(xlim=(0, (1.15 * across - 0.15) * width), ylim=(top + height, -0.3 * width))
    ax.set_axis_off()
