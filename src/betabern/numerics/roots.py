"""Searches along rising functions, for many at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from betabern.numerics.elementwise import Floats, Ints

_TOLERANCE = 1e-12
_MOST_STEPS = 100


def first_true(holds: Callable[[Ints], Any], low: Any, high: Any) -> Any:
    """By bisection, the least whole number from `low` at which `holds`. It must at `high`."""
    low, high = np.broadcast_arrays(low, high)
    while np.any(low < high):
        middle = low + (high - low) // 2
        found = holds(middle)
        low, high = (
            np.where(found, low, np.minimum(middle + 1, high)),
            np.where(found, middle, high),
        )
    return high


def secant_roots(
    residual: Callable[[Floats, Ints], Floats], x: Floats, run: Floats, low: Floats, high: Floats
) -> Floats:
    """The zeros of rising functions by secant steps, which start with the slope 1/`run`."""
    roots, rows, resolution = np.empty(len(x)), np.arange(len(x)), _TOLERANCE * (high - low)
    x, last = np.clip(x, low, high), np.full(len(x), np.inf)
    here = residual(x, rows)
    for _ in range(_MOST_STEPS):
        low, high = np.where(here < 0, x, low), np.where(here < 0, high, x)
        secant = x - here * run
        is_sound = (low <= secant) & (secant <= high) & (np.abs(here) < np.abs(last) / 2)
        is_exact = np.abs(here) < _TOLERANCE
        roots[rows] = ahead = np.where(is_exact, x, np.where(is_sound, secant, (low + high) / 2))
        # The error after a secant step is about the product of the last two.
        is_close = is_sound & (np.abs(here * last) < 10 * _TOLERANCE)
        going = ~(is_exact | is_close | (high - low <= resolution[rows]))
        if not going.any():
            break
        rows, low, high, last, step = (each[going] for each in (rows, low, high, here, ahead - x))
        x = ahead[going]
        here = residual(x, rows)
        run = step / (here - last)
    return roots
