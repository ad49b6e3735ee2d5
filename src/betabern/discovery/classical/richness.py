"""Classical estimates of how many features there are in all."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, xlog1py

from betabern.common.checks import as_one_level
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import counted, interval_headings
from betabern.discovery.classical.rarefaction import coverage
from betabern.discovery.classical.spectra import Spectra
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import Spectrum


@dataclass(frozen=True, repr=False)
class Richness(Result):
    """Estimates of the number of features, seen or not. None lies below the number seen.

    Attributes:
        n_units: n.
        observed: K, the features seen.
        chao2: K + (n−1)/n · Q₁²/(2Q₂), or K + (n−1)/n · Q₁(Q₁−1)/2 where Q₂ = 0.
        chao2_se: Its standard error.
        chao2_interval: Its confidence interval, log-normal in the number of unseen features.
        jackknife1: K + Q₁(n−1)/n.
        jackknife2: K + Q₁(2n−3)/n − Q₂(n−2)²/(n(n−1)).
        bootstrap: K + Σₖ (1 − yₖ/n)ⁿ.
        coverage: The share of one more unit's presences that belong to features already seen.
        level: The level of the interval.
    """

    n_units: int
    observed: int
    chao2: float
    chao2_se: float
    chao2_interval: tuple[float, float]
    jackknife1: float
    jackknife2: float
    bootstrap: float
    coverage: float
    level: float

    def sentence(self) -> str:
        """What the estimates say, in plain words."""
        if not self.observed:
            return "No feature was seen, so these data do not say how many there are."
        if self.n_units < 2:
            return "One unit does not say how many features were missed: that takes two or more."
        seen = f"the {counted(self.observed, 'feature')} seen"
        if round(self.chao2) == self.observed:
            return f"These data show no sign of features beyond {seen}, but rare ones may remain."
        more, new = round(self.chao2) - self.observed, 100 * (1 - self.coverage)
        share = np.format_float_positional(new, precision=2, fractional=False, trim="-")
        return (
            f"Beyond {seen}, Chao2 suggests about {more:,} more, and it tends to be low. About "
            f"{share}% of what the next unit shows will be new."
        )

    def table(self) -> Table:
        low, high = self.chao2_interval
        estimates = {
            "observed": float(self.observed),
            "Chao2": self.chao2,
            "jackknife 1": self.jackknife1,
            "jackknife 2": self.jackknife2,
            "bootstrap": self.bootstrap,
        }
        return Table(
            {
                "estimator": list(estimates),
                "features": list(estimates.values()),
                "low": [low if name == "Chao2" else None for name in estimates],
                "high": [high if name == "Chao2" else None for name in estimates],
            },
            notes=(self.sentence(),),
            headings=interval_headings(self.level),
            formats=dict.fromkeys(["features", "low", "high"], ",.1f"),
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def richness(data: Incidence | Spectrum, level: float = 0.95) -> Richness:
    """Chao2 with its interval, both jackknives, the bootstrap estimate and the sample coverage.

    They are best read as lower bounds: no sample can rule out many very rare features.

    >>> found = richness(Incidence.from_counts([4, 2, 1, 1, 1], n_units=4))
    >>> found.observed, found.chao2, found.jackknife1
    (5, 8.375, 7.25)
    """
    spectrum, level = spectrum_of(data), as_one_level(level)
    n, seen, q1, q2 = spectrum.n_units, spectrum.n_features, spectrum.seen(1), spectrum.seen(2)
    if n < 2 or not seen:
        total = float(seen)
        return Richness(
            n, seen, total, math.inf, (total, math.inf), total, total, total, 0.0, level
        )
    unseen, z = Spectra.of(spectrum).unseen.item(), normal_quantile(level)
    error, interval = (
        _chao2_spread(spectrum, unseen, z) if unseen else _observed_spread(spectrum, z)
    )
    return Richness(
        n_units=n,
        observed=seen,
        chao2=seen + unseen,
        chao2_se=error,
        chao2_interval=interval,
        jackknife1=seen + q1 * (n - 1) / n,
        jackknife2=seen + max(q1 * (2 * n - 3) / n - q2 * (n - 2) ** 2 / (n * (n - 1)), 0.0),
        bootstrap=seen + float(spectrum.features @ np.exp(xlog1py(n, -spectrum.times / n))),
        coverage=float(coverage(spectrum, n)),
        level=level,
    )


def spectrum_of(data: Incidence | Spectrum) -> Spectrum:
    """The spectrum of the data."""
    if not isinstance(data, Incidence | Spectrum):
        raise InputError(
            f"Got a {type(data).__name__}, but data must be an Incidence. Build one with "
            "read_incidence, or with Incidence.from_matrix, from_pairs or from_counts."
        )
    return data.spectrum if isinstance(data, Incidence) else data


def normal_quantile(level: float) -> float:
    """How many standard errors an interval of this level reaches to each side."""
    return -float(ndtri((1 - level) / 2))


def _chao2_spread(spectrum: Spectrum, unseen: float, z: float) -> tuple[float, tuple[float, float]]:
    """The standard error of Chao2 by the delta method, and its interval."""
    seen, q1, q2 = spectrum.n_features, spectrum.seen(1), spectrum.seen(2)
    shrink = 1 - 1 / spectrum.n_units
    if q2:
        variance = unseen + unseen**2 * (4 / q1 + 1 / q2)
    else:
        variance = unseen + shrink**2 * (q1 * (2 * q1 - 1) ** 2 - q1**4 / (seen + unseen)) / 4
    factor = math.exp(z * math.sqrt(math.log1p(variance / unseen**2)))
    return math.sqrt(variance), (seen + unseen / factor, seen + unseen * factor)


def _observed_spread(spectrum: Spectrum, z: float) -> tuple[float, tuple[float, float]]:
    """The same where Chao2 adds nothing: a feature seen r times had the chance e⁻ʳ to be missed."""
    seen, missed = spectrum.n_features, np.exp(-spectrum.times.astype(float))
    tied = (spectrum.features @ (spectrum.times * missed)) ** 2 / spectrum.n_units
    error = math.sqrt(max(spectrum.features @ (missed * (1 - missed)) - tied, 0))
    found = 1 - float(spectrum.features @ missed) / seen
    return error, (float(seen), (seen + z * error) / found)
