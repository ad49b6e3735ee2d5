"""`forecast_groups`: one fit of several groups, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from betabern.common.checks import Floats, as_counts
from betabern.common.errors import InputError
from betabern.common.table import Result, Table
from betabern.discovery.forecasting import Forecast
from betabern.discovery.groups.allocation import Allocation, allocate
from betabern.discovery.groups.classification import Classifier
from betabern.discovery.groups.comparison import compare
from betabern.discovery.groups.known import GroupKnownFeatures, known_features
from betabern.discovery.groups.overlap import overlap
from betabern.discovery.groups.study import Study
from betabern.discovery.groups.summary import Summary
from betabern.discovery.models.populations.counts import Sample
from betabern.discovery.models.prediction import Prediction, interval_level
from betabern.discovery.outlook import Outlook
from betabern.incidence.abundance import Abundance
from betabern.incidence.data import Incidence


@dataclass(frozen=True, repr=False, eq=False)
class GroupForecasts(Result):
    """Forecasts of several groups. Its table has the features new to each, by horizon.

    Attributes:
        data: Each group's units.
        fits: The forecast of each group that has one. In it, new means new to that group.
        problems: For each other group, why it has none.
        more: The chosen horizons, or None for each group's default ones.
        level: The level of the printed intervals.
    """

    data: Mapping[Any, Sample]
    fits: Mapping[Any, Forecast]
    problems: Mapping[Any, str]
    more: ArrayLike | None
    level: float
    study: Study

    def new_features(self, more: Mapping[Any, ArrayLike]) -> Prediction:
        """The number of features new to the whole study, in so many further units of each group."""
        return self.study.new_features(more)

    def new_to(self, group: Any, more: ArrayLike) -> Prediction:
        """The number of features new to one group in `more` of its units, seen elsewhere or not."""
        return self.study.arrivals(group).predict(as_counts(more, "the number of further units"))

    def new_shared(self, more: Mapping[Any, ArrayLike]) -> Prediction:
        """The number of features that come to be seen in every group named, with its further units.

        Those that all of them have shown already are not counted.
        """
        return self.study.new_shared(more)

    def known_features(self, group: Any, more: int = 1) -> GroupKnownFeatures:
        """For each feature seen in any group, the chance that `more` units of this one show it."""
        return known_features(self.study, group, more)

    def overlap(
        self, more: int | Mapping[Any, int] | None = None, level: float | None = None
    ) -> Table:
        """Each pair's shared features, and their Jaccard and Sørensen indices, with intervals.

        They are for the units in hand and `more` further ones: one number for every group, or a
        number for each group that is to be paired. By default every group doubles.
        """
        return overlap(self.study, more, self.level if level is None else level)

    def allocate(self, budget: float, costs: Mapping[Any, float] | None = None) -> Allocation:
        """Share a budget among the groups, to find the most features new to the study.

        `costs` is that of one unit, by group. One left out is 1, so by default `budget` is units.
        """
        return allocate(self.study, budget, costs, self.level)

    def classify(self, units: Any) -> Floats:
        """Units × groups, in the groups' order: the probability that a unit came from each.

        Give an `Incidence`, a table of units, the labels of one unit's features, or an `Abundance`.
        Features never seen before are allowed. Each group is as likely beforehand as its share of
        the units in hand; groups of individuals are equally likely.
        """
        order = [self.study.positions[name] for name in self.data]
        return self._classifier.probabilities(units)[:, order]

    @cached_property
    def outlooks(self) -> dict[Any, Outlook]:
        """The groups' forecasts at the chosen horizons."""
        return {name: fit.outlook(self.more, self.level) for name, fit in self.fits.items()}

    @cached_property
    def comparison(self) -> Table:
        """The groups' features at equal size and at equal coverage."""
        return compare(self.data, self.level)

    @property
    def draws(self) -> dict[Any, Floats]:
        """For each group, draws × horizons of the number of features new to it."""
        return {name: outlook.new.draws for name, outlook in self.outlooks.items()}

    @cached_property
    def summary(self) -> Summary:
        """The tables that are printed."""
        return Summary(self)

    def table(self) -> Table:
        return self.summary.new_to_groups()

    def tables(self) -> list[Table]:
        return self.summary.tables()

    def to_dict(self) -> dict[str, Any]:
        return self.summary.to_dict()

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self.study.require_joint("Classifying units", forecasts=False))


def forecast_groups(
    groups: Mapping[Any, Incidence] | Mapping[Any, Abundance],
    more: ArrayLike | None = None,
    *,
    level: float = 0.9,
    **options: Any,
) -> GroupForecasts:
    """Forecast several groups in one fit, which learns how alike they are.

    Features are matched by label. A group too small to forecast stops no other, and the methods of
    the result answer for it by borrowing, even if it has no units: `data.take([])`.

    `more` and `level` are those of `Forecast.outlook`; other options go to `forecast`. With any of
    those but `ordered=False`, and in time order, each group is forecast alone.

    >>> bog = Incidence.from_counts({"sedge": 9, "moss": 4, "fern": 1, "sundew": 1}, n_units=10)
    >>> wood = Incidence.from_counts({"oak": 8, "fern": 6, "moss": 2, "ivy": 1}, n_units=10)
    >>> joint = forecast_groups({"bog": bog, "wood": wood})
    >>> joint.new_features({"bog": 30}).mean() < joint.new_to("bog", 30).mean()
    True
    """
    level = interval_level(level)
    more = None if more is None else as_counts(more, "the number of further units")
    if not isinstance(groups, Mapping):
        raise InputError(
            f"The groups must be a mapping by name, not {type(groups).__name__}. Make one with "
            "read_groups or Incidence.split."
        )
    for name, data in groups.items():
        if not isinstance(data, Incidence | Abundance):
            raise InputError(
                f"Group {name!r} is a {type(data).__name__}, but it must be an Incidence or an "
                "Abundance."
            )
    study = Study(dict(groups), options)
    problems = {name: fit for name, fit in study.alone.items() if isinstance(fit, str)}
    fits = {
        name: replace(fit, arrivals=study.arrivals(name))
        for name, fit in study.alone.items()
        if isinstance(fit, Forecast)
    }
    if not fits:
        why = next((f" For {name!r}: {problem}" for name, problem in problems.items()), "")
        raise InputError(f"No group can be forecast.{why}")
    return GroupForecasts(study.groups, fits, problems, more, level, study)
