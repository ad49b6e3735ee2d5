"""Which of several arms has the best rate."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.checks import Floats, Ints, as_one_level, require
from betabern.common.errors import InputError
from betabern.common.table import Result, Table, plain
from betabern.rates.comparing import verdict
from betabern.rates.comparing.arms import (
    Arms,
    as_arms,
    as_labels,
    default_names,
    own_names,
    position,
)
from betabern.rates.comparing.pairs import expected_loss, prob_greater
from betabern.rates.distributions.beta import Beta
from betabern.rates.distributions.distribution import as_outcomes

MOST_ARMS = 50_000


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """What `compare` found. Each array has one element an arm; intervals are worked out on use.

    Attributes:
        arms: The distribution of each arm's rate.
        names: What each arm is called.
        prob_best: The chance that its rate is the best of all.
        expected_loss: How far its rate falls short of the best, on average.
        baseline: The index of the arm that differences and lifts are measured from.
        level: The probability that each interval holds.
        lower_is_better: Whether the best rate is the lowest.
        prior: The prior, where counts were given.
        successes: The successes, where counts were given.
        trials: The trials, where counts were given.
    """

    arms: Beta
    names: tuple[str, ...]
    prob_best: Floats
    expected_loss: Floats
    baseline: int
    level: float
    lower_is_better: bool
    prior: Beta | None
    successes: Ints | None
    trials: Ints | None

    @property
    def best(self) -> int:
        """The index of the arm that is most likely to be the best."""
        return int(np.argmax(self.prob_best))

    @cached_property
    def prob_beats_baseline(self) -> Floats:
        """The chance that each arm is better than the baseline, for which it is 0."""
        pair = (self.arms, self.arms[self.baseline])
        chances = prob_greater(*(pair[::-1] if self.lower_is_better else pair))
        chances[self.baseline] = 0
        return chances

    @property
    def difference(self) -> Floats:
        """Each arm's mean rate, less the baseline's."""
        means = self.arms.mean()
        return means - means[self.baseline]

    @property
    def lift(self) -> Floats:
        """Each arm's mean rate over the baseline's, less 1."""
        return self.difference / self.arms.mean()[self.baseline]

    @cached_property
    def difference_interval(self) -> tuple[Floats, Floats]:
        """The lower and upper ends of the equal-tailed interval of rate − baseline rate."""
        from betabern.numerics.contrasts import DIFFERENCE

        low, high = self._against_baseline(DIFFERENCE)
        return low, high

    @cached_property
    def lift_interval(self) -> tuple[Floats, Floats]:
        """The lower and upper ends of the equal-tailed interval of rate/baseline rate − 1."""
        from betabern.numerics.contrasts import LOG_RATIO

        with np.errstate(over="ignore"):
            low, high = np.expm1(self._against_baseline(LOG_RATIO))
        return low, high

    def _against_baseline(self, scale: Any) -> Floats:
        from betabern.numerics.contrasts import contrast_interval

        is_other = np.arange(len(self.arms)) != self.baseline
        others, base = self.arms[is_other], self.arms[self.baseline]
        ends = np.zeros((2, len(self.arms)))
        ends[:, is_other] = contrast_interval(scale, others.a, others.b, base.a, base.b, self.level)
        return ends

    def table(self) -> Table:
        """The verdict in words, and each arm's rate, chance of being best and expected loss."""
        return verdict.table(self)

    def to_frame(self, backend: str = "polars") -> Any:
        """Every figure, one row an arm, in a data frame of "polars", "pandas" or "pyarrow"."""
        return self._figures().to_frame(backend)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain Python values."""
        prior = None if self.prior is None else {"a": plain(self.prior.a), "b": plain(self.prior.b)}
        return {
            "prior": prior,
            "level": self.level,
            "lower_is_better": self.lower_is_better,
            "best": self.names[self.best],
            "baseline": self.names[self.baseline],
            "arms": self._figures().records(),
        }

    def _figures(self) -> Table:
        counts = {} if self.trials is None else {"successes": self.successes, "trials": self.trials}
        low, high = self.arms.interval(self.level)
        return Table(
            {
                "arm": list(self.names),
                **counts,
                "a": self.arms.a,
                "b": self.arms.b,
                "rate": self.arms.mean(),
                "low": low,
                "high": high,
                "prob_best": self.prob_best,
                "expected_loss": self.expected_loss,
                "prob_beats_baseline": self.prob_beats_baseline,
                "difference": self.difference,
                "difference_low": self.difference_interval[0],
                "difference_high": self.difference_interval[1],
                "lift": self.lift,
                "lift_low": self.lift_interval[0],
                "lift_high": self.lift_interval[1],
            }
        )


def compare(
    arms: Arms | None = None,
    *,
    successes: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    prior: Beta | None = None,
    names: Iterable[object] | None = None,
    baseline: Hashable = None,
    level: float = 0.95,
    lower_is_better: bool = False,
) -> Comparison:
    """Each arm's chance of being the best and its expected loss, by quadrature.

    Args:
        arms: The distributions of the rates: a Beta with one element an arm, or a list of single
            Betas, or a dictionary of them by name.
        successes: With `trials`, in place of `arms`: a count for each arm.
        trials: How many trials each arm had.
        prior: The prior that the counts update. By default the uniform Beta(1, 1).
        names: What to call the arms. By default their keys, or A, B, C and so on.
        baseline: The arm to measure differences and lifts from: its name, or else its index. By
            default the first.
        level: The probability that each interval holds.
        lower_is_better: For rates of errors, churn or harm.

    >>> print(compare(Beta([31, 40], [70, 62])).expected_loss.round(4))
    [0.0884 0.0032]
    >>> print(compare(successes=[120, 150, 141], trials=1000).prob_best.round(4))
    [0.0103 0.7092 0.2806]
    """
    if names is None:
        names = own_names(successes if arms is None else arms)
    k = n = None
    if arms is None and successes is not None and trials is not None:
        prior = Beta(1, 1) if prior is None else prior
        if not isinstance(prior, Beta):
            raise InputError(f"prior is {prior!r}, but it must be a Beta, such as Beta(1, 1).")
        arms = prior.update(successes, trials)
        k, n = (np.broadcast_to(counts, arms.shape) for counts in as_outcomes(successes, trials))
    elif arms is None or not (successes is None and trials is None and prior is None):
        raise InputError("Give either arms, or successes and trials with an optional prior.")
    else:
        arms = as_arms(arms)
    if len(arms.shape) != 1 or not 2 <= len(arms) <= MOST_ARMS:
        raise InputError(
            f"The arms have shape {arms.shape}, but they must be one row of 2 to {MOST_ARMS:,}."
        )
    level = as_one_level(level)
    given = default_names(len(arms)) if names is None else list(names)
    labels = as_labels(given, len(arms))
    # The lowest rate of success is the highest rate of failure.
    chances, losses = _chances_and_losses(Beta(arms.b, arms.a) if lower_is_better else arms)
    return Comparison(
        arms=arms,
        names=labels,
        prob_best=chances,
        expected_loss=losses,
        baseline=0 if baseline is None else position(baseline, given),
        level=level,
        lower_is_better=lower_is_better,
        prior=prior,
        successes=k,
        trials=n,
    )


def _chances_and_losses(arms: Beta) -> tuple[Floats, Floats]:
    if len(arms) == 2:
        rivals = arms[::-1]
        return prob_greater(arms, rivals), expected_loss(arms, rivals)
    from betabern.numerics.maximum import NARROWEST, chances_and_losses

    smaller = np.minimum(arms.a, arms.b)
    rule = f"at most {NARROWEST:g} where there are more than two arms"
    require(smaller <= NARROWEST, smaller, "The smaller shape of arms", rule)
    return chances_and_losses(arms.a, arms.b)
