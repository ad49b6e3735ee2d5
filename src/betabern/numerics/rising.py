"""Ratios of rising factorials in NumPy, without the cancellation of log-gamma differences."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SHIFT = 12
# B₂ⱼ / (2j (2j − 1)), the coefficients of Stirling's series.
STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360)


def log_rising(x: ArrayLike, h: ArrayLike) -> NDArray[np.float64]:
    """ln (x)ₕ = ln Γ(x + h) − ln Γ(x), for x > 0 and x + h > 0.

    It keeps its digits where h is tiny beside x.

    >>> float(np.exp(log_rising(3, 2)).round(9))
    12.0
    """
    x, h = np.asarray(x, dtype=float), np.asarray(h, dtype=float)
    shifted: ArrayLike = 0.0
    if np.any(np.minimum(x, x + h) < SHIFT):
        # Γ(x + 1) = x Γ(x) moves both arguments to where the series converges fast.
        shifted = sum(np.log1p(h / (x + step)) for step in range(SHIFT))
        x = x + SHIFT
    growth = np.log1p(h / x)
    total = (x - 0.5) * growth + h * (np.log(x + h) - 1)
    power = 1 / x
    for order, coefficient in enumerate(STIRLING):
        total = total + coefficient * power * np.expm1(-(2 * order + 1) * growth)
        power = power / x / x
    return total - shifted
