"""A plan: the chance of reaching a goal, or what a budget buys."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from betabern.common.text import percent
from betabern.discovery.models.prediction import interval_of, quantile_of
from betabern.discovery.plans.budget import Budget
from betabern.discovery.plans.goal import Plan
from betabern.discovery.timeline import Timeline
from betabern.present.plots import canvas
from betabern.present.plots.canvas import BAND, BLUE, GREY, INK
from betabern.present.plots.lettering import name_axis, name_point
from betabern.present.plots.timeline import date_axis


def plan(result: Plan | Budget, *, ax: Axes | None = None) -> Axes:
    """The chance of a goal against further units, or the new features for each use of a budget."""
    if not isinstance(result, Plan | Budget):
        raise canvas.wrong_kind("plan", result, "what plan() or plan_budget() returns")
    ax = canvas.prepare(ax)
    if isinstance(result, Plan):
        _draw_goal(ax, result)
    else:
        _draw_budget(ax, result)
    return ax


def _draw_goal(ax: Axes, goal: Plan) -> None:
    data, timeline = goal.fit.data, Timeline.of(goal.fit.data)
    reached = np.sort(goal.draws[np.isfinite(goal.draws)])
    if reached.any():
        start, middle, end = np.quantile(reached, [0.005, 0.5, 0.97]).clip(1)
    else:
        start, middle, end = 1, data.spectrum.n_units, data.spectrum.n_units
    if end > 8 * middle:
        ax.set(xscale="log", xlim=(0.7 * start, end))
    else:
        ax.set_xlim(0, 1.25 * end + 1)
    units = np.unique([0, *reached, 2 * end + 1])
    chances = np.searchsorted(reached, units, side="right") / len(goal.draws)
    ax.step(units, chances, where="post", color=BLUE, linewidth=2)
    for chance in (0.5, 0.9):
        if 0 < (needed := goal.ppf(chance)) <= end:
            point = needed, chance
            ax.plot(*point, "o", color=INK)
            ax.vlines(needed, 0, chance, color=GREY, linestyle=":", linewidth=1)
            by = timeline and timeline.phrase("by", needed)
            by = by or f"by {data.words.count_units(needed)}"
            name_point(ax, [f"{chance:.0%} {by}"], point, (7, -4), va="top")
    if goal.chance_never >= 0.01:
        canvas.remark(ax, f"chance that it is never reached: {goal.chance_never:.0%}")
    ax.set_ylim(-0.01, 1.03)
    name_axis(ax.xaxis, f"more {data.words.units}")
    name_axis(ax.yaxis, f"chance of {goal.goal}")
    canvas.count_ticks(ax.xaxis)
    canvas.rate_ticks(ax.yaxis)
    date_axis(ax, timeline, now=0)


def _draw_budget(ax: Axes, budget: Budget) -> None:
    order = np.argsort(budget.detection)
    x, draws = np.arange(len(order)), budget.draws[:, order]
    (low, high), median = interval_of(draws, budget.level), quantile_of(draws, 0.5)
    half = min(0.35, 0.05 * len(x))
    best = np.argmax(order == budget.best)
    entries = {
        "forecast": ax.hlines(median, x - half, x + half, color=BLUE, linewidth=2.2),
        f"{percent(budget.level)} interval": ax.bar(x, high - low, 2 * half, low, color=BAND),
        "most on average": ax.plot(best, median[best], "*", color=INK, markersize=12)[0],
    }
    ax.set_xticks(x, [f"{budget.detection[at]:g}\n{budget.more[at]:,}" for at in order])
    words = budget.fit.data.words
    name_axis(ax.xaxis, f"detection rate, and {words.units} bought")
    name_axis(ax.yaxis, f"new {words.features}")
    ax.set(xlim=(-0.6, len(x) - 0.4), ylim=(0, 1.06 * max(high.max(), 1)))
    canvas.count_ticks(ax.yaxis)
    canvas.key(ax, entries)
