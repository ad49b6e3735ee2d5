"""Climbing to a mode of the linear-Gaussian posterior, and comparing modes.

These moves are greedy, so they serve before sampling starts and after it ends, never during it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from betabern.common.checks import Floats
from betabern.latent.compiled import Flags
from betabern.latent.directions import spans_columns
from betabern.latent.linear.state import Regression, State
from betabern.latent.scaling import LEAST_NOISE
from betabern.processes.buffet_prior import BuffetPrior

_FLOOR_SHARE = 0.05
_MOST_REFILLS = 20


@dataclass(frozen=True)
class Mode:
    """A state with the likeliest values of everything else.

    Attributes:
        floor: What is added to every column's noise, lest one that can be fitted exactly take
            over the likelihood.
        merit: The log posterior density, up to a constant.
    """

    state: State
    fit: Regression
    spread: float
    noise: Floats
    floor: float
    merit: float

    @classmethod
    def of(cls, state: State, prior: BuffetPrior, spread: float) -> Mode:
        """The mode for these memberships; `spread` is a first guess at the loadings' variance."""
        n_seen = state.seen.sum(axis=0)
        for _ in range(3):
            noise, _ = _noise(fit := state.regress(spread), n_seen)
            energy = (fit.means[1:] ** 2 / noise).sum() + len(noise) * fit.inverse[1:, 1:].trace()
            spread = float((energy + 2) / (fit.means[1:].size + 2))
        noise, floor = _noise(fit := state.regress(spread), n_seen)
        volume = len(state.counts) * np.log(spread) - np.linalg.slogdet(fit.inverse)[1]
        misfit = n_seen @ np.log(noise) + len(noise) * volume
        return cls(state, fit, spread, noise, floor, -misfit / 2 - prior.cost(state.counts).sum())

    def residual(self) -> Floats:
        """What the features leave of the data."""
        return self.state.values - self.state.members @ self.fit.means


def best_of(*modes: Mode) -> Mode:
    """The first of those with the highest merit."""
    return max(modes, key=lambda mode: mode.merit)


def with_members(mode: Mode, members: Flags, prior: BuffetPrior) -> Mode:
    """The mode for other memberships, the missing values being filled in again to suit them."""
    state = replace(mode.state, members=members)
    # Each step of expectation–maximisation closes the gap by about the share that was seen.
    for _ in range(min(round(4 / state.seen.mean()) - 4, _MOST_REFILLS)):
        fitted = members @ state.regress(mode.spread).means
        state = replace(state, values=np.where(state.seen, state.values, fitted))
    return Mode.of(state, prior, mode.spread)


def climb(mode: Mode, prior: BuffetPrior, rng: np.random.Generator, n_draws: int = 0) -> Mode:
    """A mode nearby: `n_draws` Gibbs sweeps to shake it, then greedy ones, then pruning."""
    for sweep in range(n_draws + 2):
        mode = swept(mode, prior, rng, greedy=sweep >= n_draws)
    return prune(mode, prior, len(mode.state.counts))


def swept(mode: Mode, prior: BuffetPrior, rng: np.random.Generator, greedy: bool) -> Mode:
    """After one sweep in which no feature is born."""
    n_rows, most = prior.n_units, len(mode.state.counts)
    no_births = np.zeros(n_rows, np.int64)
    state = mode.state.swept(mode.noise, mode.spread, float(n_rows), no_births, most, rng, greedy)
    return Mode.of(state, prior, mode.spread)


def prune(mode: Mode, prior: BuffetPrior, most: int) -> Mode:
    """Drop the weakest feature until each that is left raises the merit, and `most` are left."""
    # Twins share their loadings, which halves the spread and so makes each of them look needed.
    if (twins := mode.state.twins()).any():
        mode = Mode.of(
            replace(mode.state, members=mode.state.members[:, ~twins]), prior, mode.spread
        )
    state, n_seen = mode.state, mode.state.seen.sum(axis=0)
    inverse, means, noise = mode.fit.inverse, mode.fit.means, mode.noise
    kept, costs = np.arange(len(inverse)), np.append(0, prior.cost(state.counts))
    while len(kept) > 1:
        variance = inverse.diagonal()[:, None]
        extra = means**2 / variance / prior.n_units
        gains, penalties = n_seen * np.log1p(extra / noise) / 2, np.log(mode.spread / variance) / 2
        worth = (gains - penalties).sum(axis=1) - costs[kept]
        # With a duplicate beside it a feature gains nothing, so redundancy is settled first.
        if worth[1:].min() > 0:
            worth *= spans_columns(gains, penalties)
        weakest = 1 + worth[1:].argmin()
        if worth[weakest] > 0 and len(kept) <= most + 1:
            break
        rest = np.arange(len(kept)) != weakest
        shift = inverse[rest, weakest] / variance[weakest]
        means = means[rest] - np.outer(shift, means[weakest])
        inverse = inverse[rest][:, rest] - np.outer(shift, inverse[weakest, rest])
        noise, kept = noise + extra[weakest], kept[rest]
    if len(kept) == len(costs):
        return mode
    return Mode.of(replace(state, members=state.members[:, kept]), prior, mode.spread)


def orient(mode: Mode, prior: BuffetPrior, origin: Floats) -> Mode:
    """Choose between each feature and its complement, which fit alike beside an offset.

    A feature is the rarer of the two or, if they are about equally common, the one that adds to
    the data. But if some choice puts a row without features near `origin`, that choice wins.
    """
    share = mode.state.counts / prior.n_units
    loadings = mode.fit.means[1:] / np.sqrt(mode.noise)
    offset = (mode.fit.means[0] - origin) / np.sqrt(mode.noise)
    flip = np.where(np.abs(share - 0.5) < 0.05, loadings.sum(axis=1) < 0, share > 0.5)
    to_origin = np.linalg.lstsq(loadings.T, -offset)[0] > 0.5
    if np.linalg.norm(offset + to_origin @ loadings) < np.linalg.norm(offset + flip @ loadings) / 2:
        flip = to_origin
    members = mode.state.members ^ np.append(False, flip & (share < 1))
    return Mode.of(replace(mode.state, members=members), prior, mode.spread)


def _noise(fit: Regression, n_seen: Floats) -> tuple[Floats, float]:
    """The variance of each column's noise, and the floor that is part of it."""
    variance = fit.squares / n_seen
    floor = _FLOOR_SHARE * float(np.median(variance)) + LEAST_NOISE
    return variance + floor, floor
