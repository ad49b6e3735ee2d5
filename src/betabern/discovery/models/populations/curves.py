"""One group's curve of discovery in the joint model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from betabern.common.checks import Floats, Ints
from betabern.discovery.models.draws import N_DRAWS, normal
from betabern.discovery.models.populations.constants import GroupConstants
from betabern.discovery.models.populations.elsewhere import Elsewhere
from betabern.discovery.models.populations.shrinkage import spreads
from betabern.discovery.models.populations.unseen import Unseen
from betabern.discovery.models.posterior import Curves
from betabern.incidence.abundance import Abundance

_LARGE_SAMPLE = 300
_TURN = 389  # each group rotates the fixed random numbers by this many more draws
_TIMES = np.append(0, np.exp(np.arange(-7, 16, 0.25)))  # horizons, over the group's size


@dataclass(frozen=True)
class GroupCurves(Curves):
    """The features new to a group: those new to the study, and those seen only elsewhere.

    Both parts are *borrowed* from the fit of all groups. Their sum is then moved, on the log scale,
    toward the group's own fit: the further, the surer that fit is and the more the two disagree.

    Attributes:
        group: The position of the group.
        unseen, elsewhere: The joint fit.
        own: The fit of this group alone, if it has one.
        unit_size: The individuals in one of the units that were fitted, if horizons count
            individuals, and otherwise 1. `effort` turns a horizon into fitted units.
    """

    group: int
    unseen: Unseen
    elsewhere: Elsewhere
    own: Curves | None
    constants: GroupConstants
    unit_size: float = 1.0

    def __post_init__(self) -> None:
        unevenness, batch = self.unseen.curve.curves.unevenness, self.own.batch if self.own else 1.0
        if self.own:
            own = self.own.unevenness
            unevenness = own if self._own_decides else np.sqrt(unevenness * own)
        object.__setattr__(self, "unevenness", unevenness)
        object.__setattr__(self, "batch", batch * self.unit_size)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.own.notes if self.own else ()

    @property
    def typical_worth(self) -> float:
        return self.own.typical_worth if self.own else 1.0

    def scores(self, purpose: str) -> Floats:
        """One standard normal a draw, independent of the other groups'."""
        return np.roll(normal(purpose), _TURN * self.group)

    def effort(self, more: Floats | float, scores: Floats) -> Floats:
        return super().effort(more, np.roll(scores, _TURN * self.group)) / self.unit_size

    def mean_new(self, more: Floats) -> Floats:
        if self.own and self._own_decides:
            return self.own.mean_new(more)
        study, known = self.parts(more)
        return study + known

    def parts(self, more: Floats) -> tuple[Floats, Floats]:
        """For each draw, the mean number new to the study, and of those seen only elsewhere."""
        study, known = self._borrowed(more)
        if self.own is None:
            return study, known
        borrowed = study + known + 1e-200
        total = borrowed * (self._own(self.own.mean_new, more) / borrowed) ** self.own_weight
        known = np.minimum(total * (known / borrowed), self.n_elsewhere)
        return total - known, known

    def rate(self, more: Floats) -> Floats:
        return self._rate_by_unit(more) / self.unit_size

    def _rate_by_unit(self, more: Floats) -> Floats:
        if self.own and self._own_decides:
            return self.own.rate(more)
        ahead = more * self._levels[1]
        rate = self.unseen.rate(self.group, more) * self._levels[0]
        rate += np.interp(ahead, self.horizons, self._known_rates) * self._levels[1]
        if self.own is None:
            return rate
        return rate ** (1 - self.own_weight) * self._own(self.own.rate, more) ** self.own_weight

    @cached_property
    def strata(self) -> Ints:
        """The strata that hold features which only other groups showed."""
        return np.flatnonzero(self.elsewhere.table[self.group, :, 0])

    @cached_property
    def n_elsewhere(self) -> float:
        """How many such features there are."""
        return float(self._waiting.sum())

    @cached_property
    def size(self) -> float:
        """The units in hand, or 1 if there are none."""
        return max(float(self.elsewhere.strata.counts.sizes[self.group]), 1.0)

    @cached_property
    def horizons(self) -> Floats:
        """The numbers of further units at which `chances` is known."""
        return self.size * _TIMES

    @cached_property
    def chances(self) -> Floats:
        """Horizons × strata: the chance that a feature seen only elsewhere has shown by then."""
        return self.elsewhere.chance(
            self.group, self.strata, self.horizons[:, None], self.constants.discount
        )

    def chances_by_draw(self, more: Floats) -> Floats:
        """Draws × strata of that chance. Summed over features, it is the second of `parts`."""
        place = np.interp(self.parts(more)[1], self._known, np.arange(len(_TIMES)))
        left = np.minimum(place.astype(np.intp), len(_TIMES) - 2)
        low, high = self.chances[left], self.chances[left + 1]
        return (low + (place - left)[:, None] * (high - low)) * (more > 0)[:, None]

    @property
    def own_weight(self) -> float:
        """How far the forecast follows the group's own fit, from 0 to 1."""
        return self._blend[0] if self.own else 0.0

    @property
    def _own_decides(self) -> bool:
        """Whether the group's own fit gives its total, which the joint fit only splits in `parts`.

        So it is for a lone group, for near-copies, which the pooled fit knows nothing of, and
        for a large sample of individuals, whose own fit is the more accurate.
        """
        groups = self.elsewhere.strata.counts.groups
        is_large = isinstance(groups[self.group], Abundance) and self.size >= _LARGE_SAMPLE
        return self.own is not None and (len(groups) == 1 or self.own.batch > 1 or is_large)

    def _borrowed(self, more: Floats) -> tuple[Floats, Floats]:
        study = self.unseen.mean(self.group, more) * self._levels[0]
        known = np.interp(more, self.horizons, self._known)
        # A level scales the hazard, so that no draw passes the number that there are to find.
        room = self.n_elsewhere + 1e-300
        left = np.log1p(-np.minimum(known / room, 1 - 1e-12))
        return study, -room * np.expm1(left * self._levels[1])

    def _own(self, function: Callable[[Floats], Floats], more: Floats) -> Floats:
        """A method of the own fit, with its draws put in the order of their borrowed partners."""
        partner = self._blend[1]
        theirs = np.empty(N_DRAWS)
        theirs[partner] = more
        return function(theirs)[partner]

    @cached_property
    def _blend(self) -> tuple[float, Ints]:
        """The own fit's weight, and for each borrowed draw the own draw of the same rank."""
        assert self.own is not None
        if self._own_decides:
            return 1.0, np.arange(N_DRAWS)
        more = np.full(N_DRAWS, 2 * self.size)
        own, borrowed = np.log1p(self.own.mean_new(more)), np.log1p(sum(self._borrowed(more)))
        own_order, order = np.argsort(own), np.argsort(borrowed)
        partner = np.empty(N_DRAWS, dtype=np.int64)
        partner[order] = own_order
        gap = own[own_order[N_DRAWS // 2]] - borrowed[order[N_DRAWS // 2]]
        between, log_prior = spreads(self.constants.borrowed_error)
        total = between[:, 0] + own.var()
        weights = softmax(log_prior - (np.log(total) + gap**2 / total) / 2)
        return float(weights @ (between[:, 0] / total)), partner

    @cached_property
    def _levels(self) -> tuple[Floats, Floats]:
        """In each draw, the factors of the two parts. They are correlated within a group."""
        common = self.scores("group level")
        known = 0.6 * common + 0.8 * self.scores("level of known features")
        variance = self.elsewhere.variance[self.group] + self.constants.elsewhere_error**2
        study = np.exp(np.sqrt(self.unseen.variance[self.group]) * common)
        return study, np.exp(np.sqrt(variance) * known)

    @cached_property
    def _waiting(self) -> Floats:
        """The number of features in each of `strata`."""
        return self.elsewhere.table[self.group, self.strata, 0]

    @cached_property
    def _known(self) -> Floats:
        """The mean number of them that have shown by each of `horizons`."""
        return np.maximum.accumulate(self.chances @ self._waiting)

    @cached_property
    def _known_rates(self) -> Floats:
        return np.gradient(self._known, self.horizons)
