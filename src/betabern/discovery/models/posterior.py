"""What a forecast asks of a fitted model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from betabern.common.checks import Floats, Ints


class FutureEffort(NamedTuple):
    """What the effort is called, and the mean effort of each further unit."""

    name: str
    each: float


@dataclass(frozen=True)
class Silence:
    """The last units brought no new feature, and neither chance nor drift explains that.

    Attributes:
        length: How many units.
        stopped: For each draw, whether new features stopped abruptly.
        ended: For each draw, whether they did so for good.
    """

    length: int
    stopped: NDArray[np.bool_]
    ended: NDArray[np.bool_]

    @property
    def chance_ended(self) -> float:
        """The chance that no new feature will ever come."""
        return float(self.ended.mean())


class Curves(ABC):
    """Draws of the curve of discovery. Arguments named `more` hold a number of units a draw.

    Attributes:
        unevenness: For each draw, the squared coefficient of variation of a future unit's effort.
        batch: How many further units are rich or poor together, such as a plot's individuals.
        future_effort: The effort of the further units, if efforts were given.
        turnover: In time order, each draw's share of the features that come and go.
        silence: In time order, any abrupt stop at the end of the record.
    """

    unevenness: Floats
    batch: float = 1.0
    future_effort: FutureEffort | None = None
    turnover: Floats | None = None
    silence: Silence | None = None

    @property
    def typical_worth(self) -> float:
        """How many average units in hand one further unit is worth."""
        return 1.0

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the forecast should know of this model."""
        return ()

    @abstractmethod
    def mean_new(self, more: Floats) -> Floats:
        """The mean number of new features in this many more average units."""

    @abstractmethod
    def rate(self, more: Floats) -> Floats:
        """The mean number of new features in the one unit that follows those."""

    def activity(self, more: Floats) -> Floats:
        """How many average units' presences this many more units will bring."""
        return more * self.typical_worth

    def effort(self, more: Floats | float, scores: Floats) -> Floats:
        """How many average units this many real ones are worth, at these normal scores.

        It is log-normal with the mean and variance of a sum over units, and it rises with `more`
        at any score up to 4.
        """
        variance = np.log1p(self.unevenness / np.maximum(more / self.batch, 1))
        return more * np.exp(np.sqrt(variance) * np.minimum(scores, 4) - variance / 2)


class Posterior(Curves):
    """Draws of the whole intensity of features' probabilities, for exchangeable units."""

    @abstractmethod
    def mean_new_at_depth(self, more: Floats, depth: float) -> Floats:
        """`mean_new`, if each further unit is `depth` times as likely to detect a feature."""

    @abstractmethod
    def share_seen(self, more: int, times: int) -> Floats:
        """For each draw, the share of the new features that are seen exactly this many times."""

    @abstractmethod
    def expected_spectrum(self, times: Ints) -> Floats:
        """Draws × times: the mean number of features that exactly so many of n fresh units show."""

    @abstractmethod
    def chance_again(self, counts: Ints, more: int) -> Floats:
        """Draws × counts: the chance that a feature with each count shows in `more` units."""


@dataclass(frozen=True)
class ModelAverage(Posterior):
    """Two models of the same data. The draws where `chosen` is true come from the second."""

    first: Posterior
    second: Posterior
    chosen: NDArray[np.bool_]
    unevenness: Floats

    def _ask(self, question: str, *arguments: Any) -> Floats:
        one, other = (getattr(model, question)(*arguments) for model in (self.first, self.second))
        return np.where(self.chosen, other.T, one.T).T

    def mean_new(self, more: Floats) -> Floats:
        return self._ask("mean_new", more)

    def mean_new_at_depth(self, more: Floats, depth: float) -> Floats:
        return self._ask("mean_new_at_depth", more, depth)

    def rate(self, more: Floats) -> Floats:
        return self._ask("rate", more)

    def share_seen(self, more: int, times: int) -> Floats:
        return self._ask("share_seen", more, times)

    def expected_spectrum(self, times: Ints) -> Floats:
        return self._ask("expected_spectrum", times)

    def chance_again(self, counts: Ints, more: int) -> Floats:
        return self._ask("chance_again", counts, more)
