"""The densities of Beta distributions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from betabern.common.checks import Floats, as_one_level
from betabern.common.errors import InputError
from betabern.common.text import percent
from betabern.present.plots import canvas
from betabern.present.plots.canvas import COLOURS, DASHES
from betabern.present.plots.lettering import named_key
from betabern.rates.comparing.arms import Rates, as_arms
from betabern.rates.comparing.comparison import Comparison
from betabern.rates.distributions.beta import Beta

_TAIL = 5e-4  # of each distribution, left off the axis


def densities(
    betas: Rates | Mapping[Any, Rates] | Comparison,
    names: Sequence[object] | None = None,
    *,
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Beta densities, each with its equal-tailed interval shaded.

    Of more than six, it draws six that span the means, or a comparison's six likeliest winners.

    Args:
        betas: One Beta, an array of them, a mapping of them by name, or what `compare` returns.
            A `BetaMixture` will do for a Beta.
        names: A name for each. By default its own, or its shapes.
        level: The probability that is shaded.
        ax: Where to draw.
    """
    level = as_one_level(level)
    every, own_names = _flat(betas)
    names = own_names if names is None else list(names)
    if names is not None and len(names) != len(every):
        raise InputError(f"There are {len(every):,} Betas but {len(names):,} names. Give one each.")
    most = min(len(DASHES), len(every))
    if isinstance(betas, Comparison):
        chosen, which = np.argsort(-betas.prob_best, kind="stable")[:most], "likeliest to be best"
    else:
        ranks = np.linspace(0, len(every) - 1, most).round().astype(int)
        chosen, which = np.argsort(every.mean())[ranks], "from the lowest mean to the highest"
    chosen.sort()
    shown = every[chosen]

    ax = canvas.prepare(ax, grid=None)
    low, high = shown.ppf(_TAIL).min(), shown.isf(_TAIL).max()
    margin = max(0.04 * (high - low), 1e-12 * high, 1e-200)
    span = np.linspace(max(low - margin, 0), min(high + margin, 1), 300)
    lines, peaks = [], []
    for at, colour, dashes in zip(chosen, COLOURS, DASHES, strict=False):
        beta = every[at]
        ends = beta.interval(level)
        x = np.union1d(np.append(span, ends), np.linspace(*beta.interval(1 - 2 * _TAIL), 200))
        y = np.ma.masked_invalid(beta.pdf(x))
        lines += ax.plot(x, y, color=colour, linestyle=dashes, linewidth=1.8)
        ax.fill_between(x, y, where=(ends[0] <= x) & (x <= ends[1]), color=colour, alpha=0.14, lw=0)
        peaks.append(_height(beta, span))
    ax.set(xlabel="rate", ylabel="density", xlim=span[[0, -1]], ylim=(0, 1.08 * max(peaks)))
    canvas.rate_ticks(ax.xaxis)
    labels = [_called(every[at]) if names is None else names[at] for at in chosen]
    named_key(ax, labels, lines, handlelength=3.2)
    left_out = f"{most} of {len(every):,}, {which}; " if most < len(every) else ""
    canvas.remark(ax, f"{left_out}shaded: {percent(level)} interval")
    return ax


def _flat(betas: Any) -> tuple[Rates, Sequence[object] | None]:
    """The distributions along one axis, and their names if they have any."""
    if isinstance(betas, Comparison):
        return betas.arms, betas.names
    parts = list(betas.values()) if isinstance(betas, Mapping) else [betas]
    if not parts or not all(isinstance(part, Rates) and np.size(part.a) for part in parts):
        raise canvas.wrong_kind("densities", betas, "Betas, a mapping of them or a comparison")
    names = list(betas) if isinstance(betas, Mapping) else None
    if not all(isinstance(part, Beta) for part in parts):
        return as_arms([part[at] for part in parts for at in np.ndindex(part.shape)]), names
    return Beta(*np.hstack([np.reshape([part.a, part.b], (2, -1)) for part in parts])), names


def _called(rate: Rates) -> str:
    if isinstance(rate, Beta):
        return f"Beta({rate.a:.4g}, {rate.b:.4g})"
    return f"mixture with mean {rate.mean():.4g}"


def _height(rate: Rates, span: Floats) -> float:
    """How much of a density to show. One with a pole is cut off a little way from it."""
    shapes = np.array([rate.a, rate.b])
    if shapes.min() >= 1:
        return float(rate.pdf(rate.mode())) if shapes.max() > 1 else 1.25
    return max(float(np.max(rate.pdf(span[3:-3]))), 1 / np.ptp(span))
