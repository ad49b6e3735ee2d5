"""The compiled sums of the beta-binomial likelihood, in the notation of `likelihood`."""

import math

from betabern.common.checks import Floats, Ints
from betabern.numerics.kernels import entry, kernel
from betabern.numerics.saddle import log_gamma_rest

LARGEST_LOGIT = 150.0

_ASYMPTOTIC = 12.0
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730)


@kernel
def chances_at(design: Floats, row: int, point: Floats) -> tuple[float, float]:
    """μ and 1 − μ for one row of the design. Neither is ever 0."""
    logit = 0.0
    for j in range(design.shape[1]):
        logit += design[row, j] * point[j]
    odds = math.exp(min(max(logit, -LARGEST_LOGIT), LARGEST_LOGIT))
    rest = 1 / (1 + odds)
    return odds * rest, rest


@entry
def constant_parts(terms: Floats, edges: Ints, totals: Floats) -> None:
    """For each run of terms, the sum of the parts of F(z, v) that have no z."""
    for run in range(len(totals)):
        total = 0.0
        for i in range(edges[run], edges[run + 1]):
            if terms[i, 0] > 0:
                total -= terms[i, 1] * (log_gamma_rest(terms[i, 0]) + math.log(terms[i, 0]))
        totals[run] = total


@entry
def add_derivatives(
    tables: Ints,
    points: Floats,
    design: Floats,
    cells: Ints,
    outcomes: Floats,
    edges: Ints,
    sizes: Floats,
    size_edges: Ints,
    sums: Floats,
) -> None:
    """Add up what an `Expansion` needs, for each of `tables` at its point (β, λ).

    Table t has the rows `cells[t]` to `cells[t + 1]` of the design. Row c has two runs of
    `outcomes`, its k from `edges[2c]` and its n − k from `edges[2c + 1]`. With q parameters, the
    rows of a table's `sums` are: q of the information and q of its repair, both lower triangles;
    the gradient; Σ μ(1−μ) after its derivatives by β; and the value with its term in s.
    """
    last = design.shape[1]
    q = last + 1
    for job in range(len(tables)):
        table, point, out = tables[job], points[job], sums[job]
        strength = math.exp(min(max(point[last], -LARGEST_LOGIT), LARGEST_LOGIT))
        first, end = size_edges[table], size_edges[table + 1]
        # Near s = ∞ each derivative is about ±v. Those parts cancel among k, n − k and n, and
        # their rounding would swamp the slope, so they are left out of the sums.
        share = 1.0 if strength > sizes[end - 1, 0] else 0.0
        s0, s1, s2, _ = _sums(strength, sizes, first, end, share)
        value, slope, bend = -s0, -s1, -s2
        for cell in range(cells[table], cells[table + 1]):
            mean, rest = chances_at(design, cell, point)
            first, middle, end = edges[2 * cell], edges[2 * cell + 1], edges[2 * cell + 2]
            a0, a1, a2, a_out = _sums(strength * mean, outcomes, first, middle, share)
            b0, b1, b2, b_out = _sums(strength * rest, outcomes, middle, end, share)
            value, slope, bend = value + (a0 + b0), slope + (a1 + b1), bend + (a2 + b2)
            by_logit = (a1 + a_out) * rest - (b1 + b_out) * mean
            a2, b2 = (a2 - a_out) * rest, (b2 - b_out) * mean
            skew = (rest - mean) * by_logit
            out[2 * q + 1, last] += mean * rest
            for i in range(last):
                x = design[cell, i]
                if x == 0:  # as for all but one level of a category
                    continue
                out[2 * q, i] += x * by_logit
                out[2 * q + 1, i] += x * mean * rest * (rest - mean)
                out[last, i] -= x * (by_logit + a2 - b2)
                weight, repair = -x * (a2 * rest + b2 * mean + skew), x * (abs(skew) + skew)
                for j in range(i + 1):
                    out[i, j] += weight * design[cell, j]
                    out[q + i, j] += repair * design[cell, j]
        out[last, last], out[2 * q, last] = -(slope + bend), slope
        out[2 * q + 2, 0], out[2 * q + 2, 1] = value, s0


@kernel
def _sums(
    z: float, terms: Floats, first: int, end: int, share: float
) -> tuple[float, float, float, float]:
    """Over a run of terms: the rest of F(z, v), z ∂F/∂z − u, z² ∂²F/∂z² + u, and u = share × v."""
    value = slope = bend = left_out = 0.0
    if terms[end - 1, 0] == 0:  # the counts rise, so all are 0
        return value, slope, bend, left_out
    at_shape = log_gamma_rest(z)
    for i in range(first, end):
        v, weight = terms[i, 0], terms[i, 1]
        if v == 0:
            continue
        # Stirling's large terms are combined algebraically, so they do not cancel here.
        growth = math.log1p(v / z)
        value += weight * (log_gamma_rest(z + v) - at_shape + z * growth + v * math.log1p(z / v))
        step, second_step = _digamma_steps(z, v, growth)
        slope += weight * (z * step - share * v)
        bend += weight * (z * z * second_step + share * v)
        left_out += weight * share * v
    return value, slope, bend, left_out


@kernel
def _digamma_steps(z: float, v: float, growth: float) -> tuple[float, float]:
    """ψ(z+v) − ψ(z) and ψ′(z+v) − ψ′(z) for v whole or above 12, given ln(1 + v/z)."""
    first = second = 0.0
    if z < _ASYMPTOTIC:
        while z < _ASYMPTOTIC and v > 0:
            inverse = 1 / z
            first, second, z, v = first + inverse, second - inverse * inverse, z + 1, v - 1
        if v == 0:
            return first, second
        growth = math.log1p(v / z)
    near, far = 1 / z, 1 / (z + v)
    gap = v * near * far
    first, second = first + growth + gap / 2, second - gap * (1 + (near + far) / 2)
    near_power, far_power, order = near * near, far * far, 2.0
    for bernoulli in _BERNOULLI:
        first += bernoulli / order * (near_power - far_power)
        second -= bernoulli * (near_power * near - far_power * far)
        near_power, far_power, order = near_power * near * near, far_power * far * far, order + 2
    return first, second
