"""The traces of a latent model's chains."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from betabern.common.errors import InputError
from betabern.latent.diagnostics import Diagnostics
from betabern.present.plots import canvas
from betabern.present.plots.canvas import COLOURS, DASHES

_MOST_POINTS = 2000


def traces(model: Any, quantity: str | None = None, *, ax: Axes | None = None) -> Axes:
    """One traced quantity along each chain. Chains that agree overlap, and none drifts.

    Args:
        model: A fitted estimator of `betabern.latent`, or its `diagnostics_`.
        quantity: A name in `diagnostics_.draws`. By default the one, of those that vary, on which
            the chains agree least.
        ax: Where to draw.
    """
    diagnostics = getattr(model, "diagnostics_", model)
    if not isinstance(diagnostics, Diagnostics):
        raise canvas.wrong_kind("traces", model, "a latent model that has been fitted")
    r_hat = diagnostics.r_hat
    if quantity is None:
        quantity = max(r_hat, key=lambda name: (np.ptp(diagnostics.draws[name]) > 0, r_hat[name]))
    if quantity not in diagnostics.draws:
        raise InputError(f"quantity is {quantity!r}, but it must be one of {', '.join(r_hat)}.")
    chains = diagnostics.draws[quantity]
    kept = np.arange(0, chains.shape[1], -(-chains.shape[1] // _MOST_POINTS))

    ax = canvas.prepare(ax)
    entries = {}
    for at, (chain, colour, dashes) in enumerate(zip(chains, cycle(COLOURS), cycle(DASHES))):
        (entries[f"chain {at + 1}"],) = ax.plot(
            kept + 1, chain[kept], color=colour, linestyle=dashes, linewidth=1.2
        )
    ax.set(xlabel="draw", ylabel=quantity.replace("_", " "), xlim=(1, chains.shape[1]))
    ax.ticklabel_format(axis="y", useOffset=False)
    canvas.count_ticks(ax.xaxis)
    if not (chains % 1).any():
        ax.set_ylim(chains.min() - 1, chains.max() + 1)
        canvas.count_ticks(ax.yaxis)
    ess = diagnostics.ess[quantity]
    canvas.remark(ax, f"R-hat {r_hat[quantity]:.2f}, effective sample size {ess:,.0f}")
    if 1 < len(entries) <= len(DASHES):
        canvas.key(ax, entries, handlelength=3.2)
    return ax
