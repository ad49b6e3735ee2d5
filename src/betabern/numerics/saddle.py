"""Pieces of the saddle-point form of a density, which has no large terms that cancel.

A product of gamma functions is split into what Stirling's formula leaves of each, which is small,
and the deviances of counts from their expected values, which are all positive.
"""

import math

from betabern.numerics.kernels import kernel
from betabern.numerics.rising import SHIFT, STIRLING

_ATANH = tuple(1 / odd for odd in range(33, 1, -2))


@kernel
def log_gamma_rest(z: float) -> float:
    """ln Γ(z) − z ln z + z."""
    shifted = 0.0
    if z < SHIFT:
        # Γ(z + 1) = zΓ(z), since Python's lgamma and the compiler's differ in their last digits.
        steps = math.ceil(SHIFT - z)
        inverse, product = 1 / (z + steps), 1.0
        for step in range(steps):
            product *= (z + step) * inverse
        shifted, z = -z * math.log(z * inverse) - math.log(product) - steps, z + steps
    inverse = 1 / z
    series, power = 0.0, inverse
    for coefficient in STIRLING:
        series += coefficient * power
        power *= inverse * inverse
    return 0.5 * math.log(2 * math.pi * inverse) + series + shifted


@kernel
def log_gamma_step(z: float, step: float) -> float:
    """ln Γ(z + step) − ln Γ(z), with its relative precision kept however small the step."""
    total = 0.0
    while z < SHIFT:
        total -= math.log1p(step / z)
        z += 1
    growth = math.log1p(step / z)
    order = 1.0
    for coefficient in STIRLING:
        total += coefficient * z**-order * math.expm1(-order * growth)
        order += 2
    return total + (z - 0.5) * growth + step * (math.log(z + step) - 1)


@kernel
def deviance(count: float, gap: float, ratio: float) -> float:
    """gap − count·ln(ratio), where the expected value is count + gap, or count × ratio.

    The caller gives both forms: the gap has the digits near the count, and the ratio far from it.
    """
    if not 0.5 < ratio < 2:
        return gap - count * math.log(ratio)
    # ln(ratio) = 2 atanh(v), whose first term cancels against the gap on paper.
    v = gap / (2 * count + gap)
    series = 0.0
    for coefficient in _ATANH:
        series = (series + coefficient) * (v * v)
    return v * (gap - 2 * count * series)


@kernel
def log_complement(log_p: float) -> float:
    """ln(1 − p) from ln p."""
    return math.log(-math.expm1(log_p)) if log_p > -0.7 else math.log1p(-math.exp(log_p))
