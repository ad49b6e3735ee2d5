"""`forecast`: what will the next units bring?"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from betabern.common.checks import Floats, as_count, as_counts, require
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.common.text import counted
from betabern.discovery.cautions import cut_caution, order_p_value
from betabern.discovery.known import KnownFeatures, known_features, log_probabilities
from betabern.discovery.levelling import Levelling, levelling_off
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.bending import fit_bending
from betabern.discovery.models.constants import Drift
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.drift import fit_drift
from betabern.discovery.models.plain import fit_plain
from betabern.discovery.models.posterior import Posterior
from betabern.discovery.models.prediction import Prediction
from betabern.discovery.models.rare_end import RareEnd
from betabern.discovery.outlook import Outlook
from betabern.discovery.settings import Model, Settings
from betabern.incidence.data import Incidence

_MOST_HORIZONS = 10_000
_LARGEST_MIN_COUNT = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """A fitted model of discovery. `forecast` makes one.

    Attributes:
        data: What was fitted.
        settings: The options of the fit. Each is also an attribute of its own: `model`, `ordered`,
            `min_count` and `pool_size`.
        posterior: Draws of the model for exchangeable units. Under "plain" it has the arrays
            `mass`, `concentration` and `discount`.
        arrivals: Draws of the curve of discovery, with drift and ceiling.
    """

    data: Incidence
    settings: Settings
    posterior: Posterior
    arrivals: Arrivals

    model = property(attrgetter("settings.model"))
    ordered = property(attrgetter("settings.ordered"))
    min_count = property(attrgetter("settings.min_count"))
    pool_size = property(attrgetter("settings.pool_size"))

    def new_features(self, more: ArrayLike, times: int | None = None) -> Prediction:
        """The number of features that `more` further units show for the first time.

        With `times`, only those that exactly this many of the further units show.
        """
        horizons = as_counts(more, "the number of further units")
        if horizons.size > _MOST_HORIZONS:
            raise InputError(
                f"There are {horizons.size:,} horizons, but the limit is {_MOST_HORIZONS:,}. "
                "Ask for fewer: the curve is smooth between them."
            )
        if times is None:
            return self.arrivals.predict(horizons)
        times = as_count(times, "times", least=1)
        shares = np.zeros((N_DRAWS, horizons.size))
        for at in np.flatnonzero(horizons >= times):
            shares[:, at] = self.posterior.share_seen(int(horizons.flat[at]), times)
        return self.arrivals.predict_share(horizons, shares)

    def known_features(self, more: int = 1) -> KnownFeatures:
        """For each feature seen so far, the chance that `more` further units show it again."""
        more = as_count(more, "the number of further units")
        return known_features(self.data, self.posterior, more)

    def log_probability(self, units: Incidence | Iterable[Hashable]) -> Any:
        """The predictive log-probability of a next unit: the lower, the more unusual.

        Give one unit as the labels of its features, or an `Incidence` to score each of its units.
        """
        scores = log_probabilities(self.data, self.posterior, self.arrivals.mean(1.0), units)
        return scores if isinstance(units, Incidence) else float(scores[0])

    def coverage(self, more: int = 0) -> Floats:
        """Draws of the share of a unit's presences that are not new, after `more` further units."""
        more = as_count(more, "the number of further units")
        return self.coverage_by_draw(np.full(N_DRAWS, float(more)))

    def coverage_by_draw(self, more: Floats) -> Floats:
        """`coverage`, with each draw's own number of further units."""
        size = self.data.n_presences / self.data.n_units
        return np.maximum(1 - self.arrivals.rate(more) / size, 0)

    def levelling_off(self, level: float = 0.9) -> Levelling:
        """Whether discovery is levelling off, with the total where the data bound it."""
        return levelling_off(self.arrivals, self.data.spectrum, level, cut=bool(self._cut))

    def outlook(self, more: ArrayLike | None = None, level: float = 0.9) -> Outlook:
        """The forecast in a table and in words: by default at 1, n/2, n, 2n and 5n more units."""
        n = self.data.n_units
        horizons = np.unique([1, n // 2, n, 2 * n, 5 * n]) if more is None else np.ravel(more)
        if not horizons.size:
            raise InputError("There is no horizon. Give a number of further units.")
        new, levelling = self.new_features(horizons), self.levelling_off(level)
        return Outlook(self.data, new, level, levelling, self.notes, self.settings.to_dict())

    @cached_property
    def order_p_value(self) -> float:
        """The p-value of the given order of the units against exchangeability."""
        return order_p_value(self.data)

    @cached_property
    def _cut(self) -> tuple[str, ...]:
        return cut_caution(self.data.spectrum, self.min_count)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the forecast assumes, and any sign that the data break an assumption."""
        notes = [*self._cut, *self.arrivals.curves.notes]
        if not self.ordered and self.order_p_value < 0.01:
            notes.append(
                f"Neighbouring units are alike (p {_at_most(self.order_p_value)}), so their order "
                "matters. This forecast is for more units with the same mix as these. If they are "
                "sorted by kind, such as habitat, try --by. If they drift with time, and you want "
                "what comes next, use --ordered (ordered=True)."
            )
        if self.ordered and not self.data.store.has_order:
            notes.append(
                "The order of the units is only that of their first appearance in the table, and "
                "may mean nothing. Date or number them, or leave out --ordered (ordered=True)."
            )
        if self.min_count > 1:
            notes.append(
                f"Features seen in fewer than {self.min_count} units were not fitted. They "
                "count as seen, even if they were filtered out, so the forecast leaves them out."
            )
        return tuple(dict.fromkeys([*notes, *self.posterior.notes]))

    def table(self) -> Table:
        return self.outlook().table()

    def to_dict(self) -> dict[str, Any]:
        return self.outlook().to_dict()


def forecast(
    data: Incidence,
    *,
    ordered: bool | None = None,
    model: Model = "bending",
    min_count: int = 1,
    pool_size: int | None = None,
) -> Forecast:
    """Fit a model of discovery to the units in hand.

    Args:
        data: Which units showed which features.
        ordered: Whether the units are in time order, and the forecast is for what comes next.
            By default, whether they are dates.
        model: "bending" is a beta process whose discount may change with rarity, with uneven
            units. "plain" is the three-parameter beta process itself.
        min_count: Fit only the features seen in at least this many units.
        pool_size: How many features exist at most. No forecast passes it.

    >>> fit = forecast(Incidence.from_counts([4, 2, 1, 1, 1], n_units=4))
    >>> low, high = fit.new_features(10).interval(0.9)
    >>> 0 <= low <= fit.new_features(10).median() <= high
    True
    """
    _check_data(data)
    settings = Settings(
        model, data.dated if ordered is None else bool(ordered), min_count, pool_size
    )
    min_count, pool_size, room = settings.min_count, settings.pool_size, np.inf
    most = min(int(data.spectrum.times[-1]), data.n_units - 1, _LARGEST_MIN_COUNT)
    rule = f"at most {most:,} for these data, so that something is left to fit"
    require(min_count <= most, min_count, "min_count", rule)
    if pool_size is not None:
        room = pool_size - data.n_features
        require(
            room >= 0, pool_size, "pool_size", f"at least the {data.n_features:,} features seen"
        )

    posterior: Posterior
    # The matrices are small: on a busy machine, threads make their products ten times slower.
    with _threads().limit(limits=1, user_api="blas"):
        if model == "plain":
            posterior = fit_plain(data.spectrum, min_count)
        else:
            posterior = fit_bending(RareEnd.of(data, min_count))
        curves = fit_drift(data, posterior, min_count, Drift()) if settings.ordered else posterior
    return Forecast(data, settings, posterior, Arrivals(curves, room))


_threads = cache(ThreadpoolController)


def _check_data(data: Incidence) -> None:
    if not isinstance(data, Incidence):
        raise InputError(
            f"A forecast needs an Incidence, not {type(data).__name__}. Make one with "
            "read_incidence, Incidence.from_matrix, from_pairs or from_counts."
        )
    if data.n_units < 2:
        raise InputError(
            f"The data have {counted(data.n_units, 'unit')}, but a forecast needs at least 2, to "
            "see which features repeat. Add units, or split the one that you have."
        )
    if not data.n_features:
        raise InputError(
            f"None of the {data.n_units:,} units shows a feature, so there is nothing to forecast "
            "from. Collect units until one does."
        )


def _at_most(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"= {p:.1g}"


def as_forecast(data: Incidence | Forecast) -> Forecast:
    """A forecast as it is, or the default one for these data."""
    return data if isinstance(data, Forecast) else forecast(data)
