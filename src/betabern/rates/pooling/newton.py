"""Newton's method in (β, λ), for many starting points at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.rates.pooling.likelihood import Expansion

Objective = Callable[[Ints, Floats], Expansion]

_MOST_STEPS = 200
_LONGEST_STEP = 4.0
_LONGEST_STRENGTH_STEP = 2.0


class Summits(NamedTuple):
    """Where each search ended. The first axis is that of the searches.

    Attributes:
        point: β and then λ.
        value: The objective there.
        covariance: The inverse of the information on β, at fixed λ. A coefficient that was held
            has the row and the column of the identity.
        drift: How the best β moves with λ.
        slope: The derivative by λ of the objective at its best β.
        precision: Minus the second such derivative.
        rounding: A bound on the rounding error of `value`.
        log_prior: The part of `value` that is no likelihood.
    """

    point: Floats
    value: Floats
    covariance: Floats
    drift: Floats
    slope: Floats
    precision: Floats
    rounding: Floats
    log_prior: Floats

    def take(self, index: Any) -> Summits:
        """Some of the searches."""
        return Summits(*(each[index] for each in self))

    def put(self, index: Any, others: Summits) -> None:
        """Replace some of the searches."""
        for own, other in zip(self, others, strict=True):
            own[index] = other


def ascend(
    objective: Objective,
    tables: Ints,
    starts: Floats,
    tolerance: Floats | float,
    held: Ints | int | None = None,
    ceiling: Floats | float = np.inf,
) -> Summits:
    """Climb from each of `starts`, until a step would gain less than `tolerance`.

    That last step is applied without evaluating the objective again.

    Args:
        objective: Evaluates tables at points.
        tables: The table of each search.
        starts: Its first point.
        tolerance: The gain that is too small to check.
        held: The position in the point of a parameter that stays as it starts.
        ceiling: λ is not raised beyond this.
    """
    count = len(tables)
    points, moves, is_free = starts.copy(), np.zeros(starts.shape), np.ones(starts.shape, bool)
    if held is not None:
        is_free[np.arange(count), held] = False
    tolerance, ceiling = np.broadcast_to(tolerance, count), np.broadcast_to(ceiling, count)
    floors, reaches = np.full(count, -np.inf), np.full(count, _LONGEST_STRENGTH_STEP)
    going, found = np.arange(count), None
    for _ in range(_MOST_STEPS):
        at = points[going] + moves[going]
        here = objective(tables[going], at)
        reach = reaches[going]
        summits, step, gain = _newton(here, at, is_free[going], reach, ceiling[going])
        is_better = here.value >= floors[going]
        moves[going[~is_better]] /= 2
        better, step = going[is_better], step[is_better]
        if found is None:
            found = summits
        else:
            found.put(better, summits.take(is_better))
        # Where the objective is too flat for a fall to show, this ends any swinging to and fro.
        reaches[better[step[:, -1] * moves[better, -1] < 0]] /= 2
        points[better], moves[better] = at[is_better], step
        floors[better] = (here.value - 30 * here.rounding - 1e-6)[is_better]
        going = going[~is_better | (gain >= tolerance[going])]
        if not len(going):
            break
    assert found is not None
    return found


def _newton(
    here: Expansion, at: Floats, is_free: Any, reach: Floats, ceiling: Floats
) -> tuple[Summits, Floats, Floats]:
    """The summits that the quadratic at `at` predicts, the step to take, and what it would gain."""
    free, identity = is_free[:, :-1], np.eye(at.shape[1] - 1)
    pairs = free[:, :, None] & free[:, None, :]
    information, repair = np.where(pairs, here.information[:, :-1, :-1], identity), here.repair
    repair = repair * pairs
    is_weak = np.linalg.eigvalsh(information - repair / 4)[:, 0] <= 0
    information += repair * is_weak[:, None, None]
    # The ridge keeps the inverse finite where a covariate parts successes from failures.
    ridge = 1e-14 * information.trace(axis1=1, axis2=2) + 1e-100
    information += ridge[:, None, None] * identity * pairs
    covariance = np.linalg.inv(information) if len(identity) > 1 else 1 / information
    gradient, cross = here.gradient[:, :-1] * free, here.information[:, -1, :-1] * free
    step = np.einsum("mij,mj->mi", covariance, gradient)
    drift = -np.einsum("mij,mj->mi", covariance, cross)
    slope = here.gradient[:, -1] + (drift * gradient).sum(axis=1)
    precision = here.information[:, -1, -1] + (drift * cross).sum(axis=1)

    # Where the profile in λ is not concave, the step is as long as it may be.
    rise = slope / np.maximum(np.maximum(precision, np.abs(slope) / reach), 1e-300)
    rise *= is_free[:, -1] & ((at[:, -1] < ceiling) | (rise < 0))
    gain = (step * gradient).sum(axis=1) / 2 + rise * (slope - rise * precision / 2)
    step = np.column_stack([step + drift * rise[:, None], rise])
    length = np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
    summits = Summits(
        at + step / length, here.value + gain, covariance, drift, slope, precision,
        here.rounding.copy(), here.log_prior,
    )  # fmt: skip
    return summits, step / np.maximum(length / _LONGEST_STEP, 1), gain
