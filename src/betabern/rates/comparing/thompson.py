"""Thompson sampling."""

import math

import numpy as np

from betabern.common.checks import Floats, Seed
from betabern.rates.comparing.arms import Arms, as_arms
from betabern.rates.distributions.beta_mixture import BetaMixture
from betabern.rates.distributions.distribution import Size, Values, draws_shape

_BATCH = 2**18
"""Draws held in memory at once."""


def thompson_sample(arms: Arms, size: Size = None, rng: Seed = None) -> Values:
    """The index of an arm, picked with its probability of being the best.

    Args:
        arms: A Beta with the arms along its last axis, or a list or dictionary of single Betas.
            Any earlier axes are separate bandits.
        size: How many independent picks to make for each bandit. By default one, as a scalar.
        rng: A seed or a generator.

    >>> from betabern import Beta
    >>> print(thompson_sample(Beta([2, 90, 5], [98, 10, 95]), 5, rng=0))
    [1 1 1 1 1]
    """
    arms, rng = as_arms(arms), np.random.default_rng(rng)
    bandits = arms.shape[:-1]
    rounds = draws_shape(size, ())
    picks = np.empty((math.prod(rounds), *bandits), dtype=np.int64)
    batch = max(_BATCH // max(arms.a.size, 1), 1)
    for start in range(0, len(picks), batch):
        part = picks[start : start + batch]
        shape = (len(part), *arms.shape)
        betas = arms._drawn(len(part), rng) if isinstance(arms, BetaMixture) else arms
        # Draws with tiny shapes round to 0 or 1 and tie, but their logits do not.
        logits = _log_gamma(betas.a, shape, rng) - _log_gamma(betas.b, shape, rng)
        part[:] = logits.argmax(axis=-1)
    return picks.reshape(rounds + bandits)[()]


def _log_gamma(shapes: Floats, size: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Logs of gamma draws. Gamma(a) is Gamma(a + 1) times U^(1/a), whose log cannot underflow."""
    if shapes.min(initial=1) >= 1:
        return np.log(rng.standard_gamma(shapes, size))
    return np.log(rng.standard_gamma(shapes + 1, size)) - rng.standard_exponential(size) / shapes
