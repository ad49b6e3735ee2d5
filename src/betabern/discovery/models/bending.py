"""The default model: a beta process whose discount may bend with rarity.

A feature with rate λ shows in a unit with probability p = 1 − exp(−λ), and its rarity is
x = −ln(nλ). The features form a Poisson process with intensity exp f(x). The slope f′ is the local
discount: constant, at the rare end, for a beta process, and a Gaussian process here.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import betainc, softmax

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.constants import Bending, Shape
from betabern.discovery.models.draws import N_DRAWS, normal, resample
from betabern.discovery.models.laplace import Counts, Mode, mix, root_of
from betabern.discovery.models.plain import PlainPosterior, fit_plain
from betabern.discovery.models.posterior import Posterior
from betabern.discovery.models.rare_end import RareEnd
from betabern.incidence.spectrum import Spectrum
from betabern.processes.formulas import log_choose

_STEP = 0.5
_RESOLVED = 12  # the largest count whose law is wider than a step
_RAREST_FITTED = 8.0
_DUST = 6.0  # past this rarity the data show only the features' summed rate
_BEYOND = np.arange(1.0, 30.0)  # steps past the fitted grid, to the longest horizon


@dataclass(frozen=True)
class BendingPosterior(Posterior):
    """Draws of the features not yet seen, on a grid of rates.

    Attributes:
        spectrum: What was fitted.
        rarity: The grid on which f was fitted.
        log_intensity: Draws × rarity.
        rates: The grid of the unseen features, which runs on to far lower rates.
        unseen: Draws × rates: the mean number of features at each rate that no unit has shown.
    """

    spectrum: Spectrum
    rarity: Floats
    log_intensity: Floats
    rates: Floats
    unseen: Floats
    unevenness: Floats

    @property
    def n_units(self) -> int:
        """The units fitted."""
        return self.spectrum.n_units

    def mean_new(self, more: Floats) -> Floats:
        return self._found(more, self.rates)

    def mean_new_at_depth(self, more: Floats, depth: float) -> Floats:
        return self._found(more, -np.log1p(np.maximum(depth * np.expm1(-self.rates), 1e-12 - 1)))

    def _found(self, more: Floats, rates: Floats) -> Floats:
        missed = np.multiply.outer(more, -rates)
        return -np.einsum("dj,dj->d", np.expm1(missed, out=missed), self.unseen)

    def rate(self, more: Floats) -> Floats:
        missed = np.exp(np.multiply.outer(more, -self.rates))
        return np.einsum("dj,dj,j->d", missed, self.unseen, -np.expm1(-self.rates))

    def share_seen(self, more: int, times: int) -> Floats:
        rates, unseen = self.rates, np.log(self.unseen)
        if times > 2:
            # The binomial law is then too narrow a peak in ln λ for the grid, so f is interpolated.
            centre = -np.log1p(-times / (self.n_units + more + 1))
            steps = np.arange(-12, 6, 0.25) / np.sqrt(times)
            x, rates = -np.log(self.rates), centre * np.exp(steps)
            between = np.array([np.interp(-np.log(rates), x, row) for row in np.eye(len(x))])
            f = (unseen + self.n_units * self.rates - np.log(np.gradient(x))) @ between
            unseen = f - self.n_units * rates + np.log(steps[1] - steps[0])
        seen = np.exp(unseen + log_choose(more, times) + _log_pattern(times, more, rates))
        return np.minimum(seen.sum(axis=1) / self.mean_new(np.full(len(seen), float(more))), 1)

    def expected_spectrum(self, times: Ints) -> Floats:
        """It holds for sums over the classes that were fitted, and not beyond them."""
        n, times = self.n_units, times[:, None]
        patterns = log_choose(n, times) + _log_pattern(times, n, np.exp(-self.rarity) / n)
        return _STEP * np.exp(self.log_intensity) @ np.exp(patterns).T

    def chance_again(self, counts: Ints, more: int) -> Floats:
        """The grid resolves only the rare end, so the plain model answers for the other counts."""
        rare = counts <= min(_RESOLVED, self.n_units / 2)
        chances = np.empty((N_DRAWS, len(counts)))
        chances[:, rare] = self._rare_chance_again(counts[rare], more)
        if not rare.all():
            chances[:, ~rare] = self._plain.chance_again(counts[~rare], more)
        return chances

    @cached_property
    def _plain(self) -> PlainPosterior:
        return fit_plain(self.spectrum)

    def _rare_chance_again(self, counts: Ints, more: int) -> Floats:
        rates = np.exp(-self.rarity) / self.n_units
        patterns = softmax(_log_pattern(counts[:, None], self.n_units, rates), axis=1).T
        intensity = softmax(self.log_intensity, axis=1) + 1e-300
        return (intensity * -np.expm1(-more * rates)) @ patterns / (intensity @ patterns)


def fit_bending(rare: RareEnd, constants: Bending) -> BendingPosterior:
    """Draws from the posterior, given the rare end of the spectrum."""
    n, least = rare.n_units, int(rare.edges[0])
    commonest = -_STEP * np.ceil((np.log(max(rare.edges[-1], 88)) + 0.5) / _STEP)
    rarity = _grid(commonest)
    unevenness, slack = _noise(rare, constants)
    counts = Counts(rare.features, _kernel(rare.edges, n, rarity), slack)

    modes = []
    for shape in constants.shapes:
        mean, root = _prior(shape, constants, commonest)
        level = np.log((rare.features[:3].sum() + 0.5) / counts.means(mean)[:3].sum())
        modes.append(Mode(counts, mean + level, root))
    f = mix(modes, np.log([shape.weight for shape in constants.shapes]), "bending", curved=True)

    # However much data there is, the curve beyond it may lean: tilt it, keeping the rarest class.
    rarest = counts.means(f)[:, 0]
    f += constants.tilt * np.outer(_heavy("tilt", constants.tails), rarity.clip(0, 4))
    # Q₁/n is the rate of discovery under any model, so no misfit elsewhere may move it far.
    seen, fitted = rare.features[0], np.median(rarest)
    rarest *= np.clip(fitted, seen - 3 * np.sqrt(seen), seen + 3 * np.sqrt(seen + 1)) / fitted
    f += np.log(rarest / counts.means(f)[:, 0])[:, None]
    if least > 1:
        # Nothing was fitted below min_count. Allow there no more than a discount of 0.95 gives.
        singletons = np.exp(f) @ _kernel(np.array([1, 2]), n, rarity)[0]
        excess = np.log(singletons / (20 * least * (least - 1) * (seen + 1)) + 1e-300)
        f = f[resample(-10 * np.maximum(excess, 0))]

    # The units in hand may have been richer or poorer than average. A few very rich ones are
    # more often luck than the rule, so they also lower the level.
    floored = unevenness + constants.least_unevenness
    luck = np.sqrt(constants.luck * np.log1p(floored / n)) * _heavy("luck", constants.tails)
    f += (luck - constants.windfall * np.log1p(unevenness / n))[:, None]
    rates, unseen = _unseen(rarity, f, n)
    return BendingPosterior(
        rare.spectrum, rarity, f, rates, unseen, constants.future_unevenness * floored
    )


def _grid(commonest: float) -> Floats:
    """The rarities at which f is fitted."""
    return np.arange(commonest, _RAREST_FITTED + _STEP / 2, _STEP)


def _kernel(edges: Ints, n: int, rarity: Floats) -> Floats:
    """Classes × rarity: the chance that a feature's count falls in the class, times the step."""
    least, chance = edges[:, None], -np.expm1(-np.exp(-rarity) / n)
    at_least = np.where(least <= n, betainc(least, np.maximum(n - least + 1, 1), chance), 0)
    return np.maximum(-np.diff(at_least, axis=0), 0) * _STEP


def _noise(rare: RareEnd, constants: Bending) -> tuple[Floats, Floats]:
    """The units' unevenness in each draw, and how loosely each class is fitted."""
    n, further = rare.n_units, rare.times / rare.edges[0]
    if rare.unevenness is None or rare.clumping is None:
        guess = constants.guessed_unevenness * np.sqrt(n)
        unevenness = guess * np.exp(constants.guess_sd * normal("unevenness"))
        clumping = constants.guessed_clumping * guess * rare.features * rare.times / n
    else:
        unevenness, clumping = np.full(N_DRAWS, rare.unevenness), rare.clumping
    slack = (
        (constants.slack * (further - 1) ** 1.5) ** 2
        + (constants.common_slack * (rare.times / n) ** 2) ** 2
        + constants.clump_slack * clumping * further**2 / (rare.features + 1)
    )
    return unevenness, slack + 1e-7


def _heavy(purpose: str, tails: float) -> Floats:
    """A score for each draw, with tails heavier than the normal's."""
    return np.sinh(tails * normal(purpose)) / tails


@cache
def _prior(shape: Shape, constants: Bending, commonest: float) -> tuple[Floats, Floats]:
    """The mean of f and a root of its covariance: f integrates the discount from x = 0."""
    x = _grid(commonest)
    trapezoid = (np.tri(len(x)) - np.eye(len(x)) / 2) * _STEP
    integrate = trapezoid - trapezoid[np.argmin(np.abs(x))]
    apart = np.abs(x[:, None] - x)
    bend = integrate @ (shape.bend_sd**2 * np.exp(-apart / constants.bend_reach)) @ integrate.T
    size = shape.roughness * np.exp(-constants.calming * x.clip(-4, 2))
    wander = np.outer(size, size) * np.exp(-apart / constants.reach)
    covariance = integrate @ (shape.discount_sd**2 + bend + wander) @ integrate.T + 10.0**2
    return integrate @ (shape.discount - shape.bend * x), root_of(covariance)


def _unseen(rarity: Floats, f: Floats, n: int) -> tuple[Floats, Floats]:
    """The grid of rates, and the unseen features on it. Each draw runs on at its last discount."""
    discount = np.minimum((f[:, -1:] - f[:, -3:-2]) / (2 * _STEP), 1)
    kept = rarity > -4  # commoner features have all been seen
    x = np.append(rarity[kept], rarity[-1] + _BEYOND)
    features = np.exp(np.hstack([f[:, kept], f[:, -1:] + discount * _BEYOND])) * np.gradient(x)
    rates, dust, fitted = np.exp(-x) / n, x >= _DUST, x <= rarity[-1]
    # The longer grid shares out the summed rate of the very rare features, and adds nothing to it.
    summed = _STEP * np.exp(f[:, rarity >= _DUST]) @ rates[dust & fitted]
    features[:, dust] *= (summed / (features[:, dust] @ rates[dust] + 1e-300))[:, None]
    return rates, features * np.exp(-n * rates) + 1e-250


def _log_pattern(y: Ints | int, n: int, rates: Floats) -> Floats:
    """ln pʸ(1−p)ⁿ⁻ʸ."""
    return y * np.log(-np.expm1(-rates)) - (n - y) * rates
