"""How far the arms' effects differ among segments, and logits shrunk accordingly.

The logit of arm j's rate in segment s is αₛ + βⱼ + εₛⱼ. The segments' levels α and the arms'
effects β have wide normal priors. The ε are normal with standard deviation τ, which says how far an
arm's effect differs among segments, and is summed over a grid. The binomial likelihood is replaced
by the normal one that matches it at the estimate, until the estimate settles.
"""

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.rates.pooling.hyperprior import TAU_SCALE, TAU_SHAPE
from betabern.rates.pooling.likelihood import chances

_LEVEL_VARIANCE, _EFFECT_VARIANCE = 2.5**2, 5.0**2
_NODES = 48
_MOST_ROUNDS = 60


def shrunk_logits(k: Ints, n: Ints) -> tuple[Floats, Floats]:
    """The posterior mean of the logits, segments × arms, and each segment's covariance."""
    overall = np.log((k.sum() + 0.5) / ((n - k).sum() + 0.5))
    logits = np.full(k.shape, overall)
    for _ in range(_MOST_ROUNDS):
        mean, rest = chances(logits)
        information = n * mean * rest
        observed = logits - overall + (k - n * mean) / np.where(n, information, 1)
        centres, covariances = _normal_posterior(observed, information)
        step = overall + centres - logits
        logits += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-5:
            break
    return logits, covariances


def _normal_posterior(observed: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The same, where each logit is observed with this normal precision."""
    identity, known = np.eye(observed.shape[1]), information[information > 0]
    typical = np.exp(np.log(known).mean()) if len(known) else 1.0
    logs, means, squares = [], [], []
    for tau in np.geomspace(0.01 / np.sqrt(information.max() + 1), 4 * TAU_SCALE, _NODES):
        own = information / (1 + tau**2 * information)
        level = 1 / _LEVEL_VARIANCE + own.sum(axis=1)
        shares = own / level[:, None]
        precision = own[:, :, None] * (identity - shares[:, None, :])  # of what is observed
        effect_covariance = np.linalg.inv(precision.sum(axis=0) + identity / _EFFECT_VARIANCE)
        effects = effect_covariance @ np.einsum("sij,sj->i", precision, observed)
        residuals = observed - effects
        misfit = np.einsum("si,sij,sj->", residuals, precision, residuals)
        misfit += effects @ effects / _EFFECT_VARIANCE - np.linalg.slogdet(effect_covariance)[1]
        misfit += np.log1p(tau**2 * information).sum() + np.log(level).sum()
        # τ has the prior that it has among the rows of `fit_prior`.
        misfit += (tau / TAU_SCALE) ** 2 + np.log1p(typical * tau**2)
        logs.append(TAU_SHAPE * np.log(tau) - misfit / 2)

        kept = 1 / (1 + tau**2 * information)  # the part of αₛ + βⱼ in a logit's estimate
        pull = kept[:, :, None] * (identity - shares[:, None, :])
        means.append(observed - np.einsum("sij,sj->si", pull, residuals))
        square = (tau**2 * kept)[:, :, None] * identity + pull @ effect_covariance @ pull.swapaxes(
            1, 2
        )
        squares.append(square + kept[:, :, None] * kept[:, None, :] / level[:, None, None])
    weights = np.exp(np.array(logs) - max(logs))
    weights /= weights.sum()
    centres = np.tensordot(weights, means, 1)
    offsets = np.array(means) - centres
    between = np.einsum("t,tsi,tsj->sij", weights, offsets, offsets)
    return centres, np.tensordot(weights, squares, 1) + between
