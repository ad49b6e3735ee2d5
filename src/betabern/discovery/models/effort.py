"""How a unit's yield of new features grows with its effort: its area, hours or depth.

A feature of rate λ shows in a unit of effort e with probability 1 − exp(−λ eᵝ). A unit's rarest
features are then in proportion to eᵝ, and that is how β is learned. Beyond the efforts in hand the
exponent is unknown: it is taken to move back toward 1, with noise. The noise leans toward more
finds, since a unit of unusual size may be of another kind, with features of its own.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, Ints, as_floats, require
from betabern.common.errors import InputError
from betabern.common.text import number
from betabern.discovery.models.draws import normal, uniform
from betabern.discovery.models.posterior import Curves, FutureEffort
from betabern.discovery.models.prediction import interval_of
from betabern.discovery.models.rescaled import Rescaled
from betabern.incidence.data import Incidence
from betabern.incidence.spectrum import count_classes

_EXPONENTS = np.linspace(-0.5, 2, 251)
_PRIOR_MEAN, _PRIOR_SD = 1.0, 0.4  # yield in proportion to effort, unless the units show otherwise
BEYOND = 0.25, 0.1, 1.0
"""Beyond the efforts in hand: the share of β − 1 that lasts, and the size and the skew of the
exponent's noise. `python -m benchmarks.constants` fits them."""


@dataclass(frozen=True)
class Effort:
    """The efforts of the units in hand, and what they show.

    Attributes:
        name: What the effort is called.
        values: Each unit's effort.
        exponent: Draws of β.
        below, above: Draws of the exponent for efforts smaller and larger than those in hand.
    """

    name: str
    values: Floats
    exponent: Floats
    below: Floats
    above: Floats

    @property
    def yields(self) -> Floats:
        """What each unit's effort is worth, where the average unit is worth 1."""
        powers = np.where(
            self.values > 0, self._relative(self.values) ** np.median(self.exponent), 0
        )
        return powers / powers.mean()

    def like_those_in_hand(self, curves: Curves) -> Rescaled:
        """`curves`, for further units with the same mix of efforts."""
        reason = (
            f"{self._finding()} The forecast is for the same mix of {self.name} as so far "
            f"({number(self.values.mean())} on average). For another, give --future-effort."
        )
        unevenness, each = curves.unevenness + self.yields.var(), float(self.values.mean())
        return Rescaled(
            curves, 1.0, unevenness, reason=reason, future_effort=FutureEffort(self.name, each)
        )

    def of_further_units(self, curves: Curves, efforts: ArrayLike) -> Rescaled:
        """`curves`, for further units of one effort, or for just these units."""
        efforts = as_floats(efforts, "The effort of further units")
        usable = np.isfinite(efforts) & (efforts >= 0) & efforts.any()
        require(usable, efforts, "The effort of further units", "a positive number")
        if not (efforts := efforts.ravel()).size:
            raise InputError("No effort was given. Give one for all further units, or one each.")
        worth, square = self._moments(efforts)
        # A few large units among small ones average out no better than the large ones alone.
        unevenness = curves.unevenness * square / worth**2
        each, spread = float(efforts.mean()), "on average" if np.ptp(efforts) else "each"
        reason = f"{self._finding()} The forecast is for {self.name} {number(each)} {spread}."
        worth /= self._moments(self.values)[0]
        return Rescaled(
            curves, worth, unevenness, reason=reason, future_effort=FutureEffort(self.name, each)
        )

    def _moments(self, efforts: Floats) -> tuple[Floats, Floats]:
        """For each draw, the mean yield of these efforts, and its mean square."""
        logs, sizes = _binned(np.log(self._relative(efforts[efforts > 0])))
        known = np.log(self._relative(np.quantile(self.values[self.values > 0], [0.05, 0.95])))
        within = logs.clip(*known)
        beyond = np.where(logs < within, self.below[:, None], self.above[:, None]) * (logs - within)
        yields = np.exp(np.outer(self.exponent, within) + beyond)
        return yields @ sizes / len(efforts), yields**2 @ sizes / len(efforts)

    def _relative(self, efforts: Floats) -> Floats:
        return (efforts / self.values.mean()).clip(1e-30, 1e30)

    def _finding(self) -> str:
        low, high = (2**end for end in interval_of(self.exponent, 0.9))
        return (
            f"Twice the {self.name} brings {2 ** np.median(self.exponent):.1f} times as many rare "
            f"finds (90% interval: {low:.1f} to {high:.1f})."
        )


def fit_effort(data: Incidence, effort: str | ArrayLike, min_count: int = 1) -> Effort:
    """Draws of β from a quasi-Poisson regression of each unit's rarest features on its effort."""
    name, values = efforts_of(data, effort)
    column = np.searchsorted(count_classes(data.n_units), min_count, side="right") - 1
    rare = data.by_count[:, [column]].toarray().ravel()[values > 0].astype(float)
    logs = np.log(values[values > 0] / values.mean()).clip(-70, 70)
    binned, sizes = _binned(logs)
    totals = np.log(np.exp(np.outer(_EXPONENTS, binned)) @ sizes)
    log_likelihood = _EXPONENTS * (rare @ logs) - rare.sum() * totals
    log_prior = -(((_EXPONENTS - _PRIOR_MEAN) / _PRIOR_SD) ** 2) / 2

    # Units vary more than Poisson counts. The sandwich estimate says by how much, where it matters.
    shares = np.exp(_EXPONENTS[np.argmax(log_likelihood + log_prior)] * logs)
    shares /= shares.sum()
    means, leverage = shares * rare.sum(), (logs - shares @ logs) ** 2
    dispersion = max((rare - means) ** 2 @ leverage / (means @ leverage + 1e-12), 1)
    dispersion *= (len(logs) + 1) / max(len(logs) - 2, 0.1)  # the fit itself shrank the residuals
    heights = log_likelihood / dispersion + log_prior
    chances = np.cumsum(np.exp(heights - heights.max()))
    drawn = np.interp(uniform("exponent") * chances[-1], chances, _EXPONENTS)
    lasting, size, skew = BEYOND
    beyond, noise = 1 + lasting * (drawn - 1), size * np.expm1(skew * normal("beyond")) / skew
    below, above = np.clip([beyond - noise, beyond + noise], 0, 2)
    return Effort(name, values, drawn.clip(0), below, above)


def efforts_of(data: Incidence, effort: str | ArrayLike) -> tuple[str, Floats]:
    """The effort's name and each unit's value, from a column of the metadata or from numbers."""
    name = "effort"
    if isinstance(effort, str):
        from betabern.incidence.units.metadata import find_column  # it loads Polars

        if (column := find_column(data.metadata, effort)) is None:
            others = data.metadata.columns[1:]
            raise InputError(
                f"--effort is {effort!r}, but no column of that name has one value for each "
                f"{data.words.unit}. "
                + (f"Name one of {', '.join(map(repr, others))}, or add" if others else "Add")
                + " such a column to the file or to --metadata."
            )
        name, effort = column, data.metadata[column].cast(float, strict=False).to_numpy()
    values = as_floats(effort, name)
    if values.shape != (data.n_units,):
        raise InputError(
            f"The effort has the shape {values.shape}, but it must be the name of a column or one "
            f"number for each of the {data.words.count_units(data.n_units)}."
        )
    empty = data.by_count.sum(axis=1) == 0
    if not (usable := np.isfinite(values) & ((values > 0) | (empty & (values == 0)))).all():
        at = int(np.argmin(usable))
        found = "missing or no number" if np.isnan(values[at]) else f"{values[at]:g}"
        raise InputError(
            f"The {name} of {data.words.unit} {data.units[at]!r} is {found}, but an effort must be "
            "a positive number. Correct it, or leave that one out."
        )
    return name, values


def _binned(logs: Floats) -> tuple[Floats, Ints]:
    """The mean and the number of the values in each narrow bin, so that the cost is bounded."""
    _, bins, sizes = np.unique(np.round(20 * logs), return_inverse=True, return_counts=True)
    return np.bincount(bins, logs) / sizes, sizes
