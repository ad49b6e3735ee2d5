"""The default prior of a comparison, which favours neither a small arm nor a large one.

The uniform prior adds a success and a failure to each arm. That pulls a small arm further toward ½
than a large one, which at rare events is enough to decide a comparison. So only the arm with the
most trials keeps it. An arm with a share r of that arm's trials gets r of the uniform prior, and
1 − r of a single trial that is split between success and failure. The split is that which puts
the arm's median nearest to the rate of all arms together.
"""

import numpy as np
import scipy

from betabern.common.checks import Ints
from betabern.rates.distributions.beta import Beta

_SPLITS = (np.arange(32) + 0.5) / 32


def default_prior(successes: Ints, trials: Ints) -> Beta:
    """A Beta for each arm, along the last axis; or, if all have equal trials, the uniform one."""
    if not trials.ndim or (trials == trials[..., :1]).all():
        return Beta(1, 1)
    hits, size = (each.sum(axis=-1, keepdims=True, dtype=float) for each in (successes, trials))
    shapes = successes[..., None] + _SPLITS, (trials - successes)[..., None] + (1 - _SPLITS)
    below = scipy.special.betainc(*shapes, ((hits + 1) / (size + 2))[..., None])
    # That chance falls from split to split. This is how much of each gap passes before it is ½.
    drops = np.maximum(below[..., :-1] - below[..., 1:], 1e-300)
    passed = np.clip((below[..., :-1] - 0.5) / drops, 0, 1)
    part = _SPLITS[0] + passed.sum(axis=-1) / len(_SPLITS)
    share = trials / np.maximum(trials.max(axis=-1, keepdims=True), 1)
    return Beta(share + (1 - share) * part, share + (1 - share) * (1 - part))
