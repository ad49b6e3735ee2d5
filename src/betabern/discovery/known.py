"""What a fit says of the features already seen: which show again, and how many will be active."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betabern.common.checks import Floats, Ints
from betabern.common.table import Result, Table
from betabern.common.words import Words
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.draws import N_DRAWS, normal
from betabern.discovery.models.exchangeable import Model
from betabern.discovery.models.posterior import Curves, Posterior
from betabern.discovery.models.prediction import Prediction
from betabern.discovery.models.time.returns import Returns
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence


@dataclass(frozen=True, repr=False, eq=False)
class KnownFeatures(Result):
    """For each feature seen so far, the chance that at least one of `more` units shows it.

    Attributes:
        features: The labels, as in the data.
        counts: In how many units each was seen.
        chance: Its chance of showing again.
        draws: Draws × classes of features: that chance under each draw. The classes are the
            distinct counts in rising order or, in time order, the distinct chances.
        classes: Each feature's column of `draws`.
    """

    more: int
    features: list[Hashable]
    counts: Ints
    chance: Floats
    draws: Floats
    classes: Ints
    words: Words

    def table(self) -> Table:
        words = self.words
        lead = (
            f"The chance that each {words.feature} shows again in {words.count_units(self.more)}, "
            f"likeliest first. About {self.chance.sum():,.0f} of the {len(self.chance):,} should."
        )
        return Table(
            {"feature": self.features, "count": self.counts, "chance": self.chance},
            lead=(lead,),
            headings={"feature": words.feature},
            formats={"chance": ".1%"},
            max_rows=20,
            largest_first="chance",
        )


@dataclass(frozen=True, eq=False)
class Known:
    """A fit's answers on known features. Only in time order does more than their count matter."""

    data: Incidence | Abundance
    model: Model
    posterior: Posterior
    arrivals: Arrivals

    def features(self, more: int) -> KnownFeatures:
        """Each one's chance of showing in `more` further units."""
        data, (draws, classes) = self.data, self._chances(more)
        if classes is None:
            classes = np.searchsorted(data.spectrum.times, data.counts)
        chance = draws.mean(axis=0)[classes]
        return KnownFeatures(more, data.features, data.counts, chance, draws, classes, data.words)

    def active(self, more: Ints) -> Prediction:
        """How many distinct features, known or new, the further units show."""
        horizons, order = np.unique(more.ravel(), return_inverse=True)
        again = np.reshape([self._again(int(units)) for units in horizons], (-1, N_DRAWS))
        totals = np.maximum.accumulate(again)[order].T.reshape(N_DRAWS, *more.shape)
        totals += self.arrivals.predict(more).draws
        if self.arrivals.one_each:
            totals = np.minimum(totals, more)
        paths = totals.reshape(N_DRAWS, -1)
        return Prediction(more, totals, totals, lambda size, rng: rng.choice(paths, size))

    def _again(self, more: int) -> Floats:
        """Draws of how many known features show again."""
        chance, classes = self._chances(more)
        sizes = self.data.spectrum.features if classes is None else np.bincount(classes)
        if more:  # the further units may be richer or poorer than most
            effort = self.arrivals.effort(float(more))[:, None]
            raised = chance * effort / effort.mean()
            chance = raised / (raised + 1 - chance)
        spread = np.sqrt((chance * (1 - chance)).clip(0) @ sizes)
        return np.round(chance @ sizes + spread * normal("again")).clip(0, self.data.n_features)

    def _chances(self, more: int) -> tuple[Floats, Ints | None]:
        """Draws × classes, and each feature's class unless that is its count."""
        curves = self.arrivals.curves
        if self._returns:
            return self._returns.chances(more, curves)
        times = self.data.spectrum.times
        return self.posterior.chance_again(times, average_units(curves, more)), None

    @cached_property
    def _returns(self) -> Returns | None:
        turnover = self.arrivals.curves.turnover
        if turnover is None or isinstance(self.data, Abundance):
            return None
        return Returns.fit(self.data, self.model, self.posterior, turnover)


def average_units(curves: Curves, more: int) -> int:
    """How many average units in hand `more` further ones are worth."""
    return max(round(more * curves.typical_worth), min(more, 1))
