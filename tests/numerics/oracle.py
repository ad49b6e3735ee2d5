"""Slow, high-precision values from mpmath, by other methods than the kernels use."""

import mpmath as mp
import numpy as np

DIGITS = 30


def order(a, b, c, d):
    """P(X < Y) and P(X > Y), each to `DIGITS` digits, for X ~ Beta(a, b) and Y ~ Beta(c, d)."""
    digits = DIGITS + 15
    while True:
        with mp.workdps(digits + max(0, int(mp.log10(max(a, b, c, d))))):
            p, q, r, s = map(mp.mpf, (a, b, c, d))
            total = p + q + r + s
            expected = [row * column / total for row in (p + q, r + s) for column in (p + r, q + s)]
            if min(expected) > 300:
                flipped, method = p * s < q * r, _by_inversion
            else:
                flipped, method = min(expected[1:3]) < min(expected[::3]), _by_series
            near = method(*((q, p, s, r) if flipped else (p, q, r, s)), digits)
            far = 1 - near
        if far > mp.mpf(10) ** (DIGITS + 5 - digits):
            return (far, near) if flipped else (near, far)
        digits *= 2


def _by_series(a, b, c, d, digits):
    """Adding 1 to a, or to d, takes a term in closed form from P(X < Y), until none is left."""
    overlap = mp.exp(log_beta(a + c, b + d) - log_beta(a, b) - log_beta(c, d))
    total, term, small = 0, 1, mp.mpf(10) ** -digits
    while term > total * small or a * d < b * c or min(a, d) < 1:
        term = 0
        for _ in "ad":
            term += overlap / a
            overlap *= (a + b) * (a + c) / (a * (a + b + c + d))
            a, d = d, a + 1
        total += term
    return total


def _by_inversion(a, b, c, d, _digits):
    """Invert the moment-generating function of logit Y − logit X, through its saddle point."""

    def log_gammas(s):
        return sum(map(mp.loggamma, (a - s, d - s, b + s, c + s)))

    saddle = (a * d - b * c) / (a + b + c + d)
    width = 1 / mp.sqrt(1 / (a - saddle) + 1 / (d - saddle) + 1 / (b + saddle) + 1 / (c + saddle))
    line, step, constant = max(saddle, 4 * width), width / 3, log_gammas(0)
    points = [mp.mpc(line, step * j) for j in range(45)]
    terms = [(mp.exp(log_gammas(s) - constant) / s).real for s in points]
    return (sum(terms) - terms[0] / 2) * step / mp.pi


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def beta_tails(a, b, x):
    """P(X < x) and P(X > x), with x as a Beta too narrow to tell from a point."""
    with mp.workdps(450):
        x = mp.mpf(x)
        strength = 10**40 * max(1, mp.mpf(a) + b) ** 2 / min(x, 1 - x)
        shapes = strength * x, strength * (1 - x)
    return order(a, b, *shapes)


@mp.workdps(350)
def beta_logpdf(a, b, x):
    a, b, x = map(mp.mpf, (a, b, x))
    return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b)


@mp.workdps(350)
def logpmf(k, n, a, b):
    k, n, a, b = map(mp.mpf, (k, n, a, b))
    return log_beta(a + k, b + (n - k)) - log_beta(a, b) - log_beta(k + 1, n - k + 1) - mp.log1p(n)


@mp.workdps(350)
def loss(a, b, c, d):
    """E[max(Y − X, 0)] = E[Y; Y > X] − E[X; Y > X], and each tilts one Beta."""
    a, b, c, d = map(mp.mpf, (a, b, c, d))
    return c / (c + d) * order(a, b, c + 1, d)[0] - a / (a + b) * order(a + 1, b, c, d)[0]


@mp.workdps(50)
def logs(tails):
    """The logs of two probabilities that add to 1."""
    return [mp.log(p) if p < 0.5 else mp.log1p(-q) for p, q in (tails, tails[::-1])]


def error(value, truth):
    """The relative error, which counts as none where the truth is too small for a double."""
    return float(abs(mp.mpf(float(value)) - truth) / max(abs(truth), mp.mpf("1e-300")))


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))
