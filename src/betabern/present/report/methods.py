"""The methods paragraph, written so that it can go into a paper."""

from collections.abc import Collection

from betabern import __version__
from betabern.common.text import counted, percent
from betabern.discovery.forecasting import Forecast
from betabern.discovery.models.draws import N_DRAWS
from betabern.discovery.models.populations.curves import GroupCurves

_MODELS = {
    "bending": "a beta process whose discount may change with a feature's rarity, fitted to the "
    "rare end of the frequency spectrum, with allowance for uneven units",
    "plain": "the three-parameter beta process, integrated over its mass, concentration and "
    "discount",
}
_ORDERS = {
    frozenset([False]): "Units were treated as exchangeable, so the forecast is for more units "
    "collected as these were.",
    frozenset([True]): "Units were taken in time order, and the rate of discovery was allowed to "
    "drift.",
    frozenset([False, True]): "Dated units were taken in time order, with drift, and the others as "
    "exchangeable.",
}


def methods(fits: Collection[Forecast], level: float) -> str:
    """How these forecasts, which share their options, were made."""
    fit = next(iter(fits))
    sentences = [
        f"New features were forecast with betabern {__version__}, which treats each unit "
        "as a draw from a Bernoulli process.",
        f"The model of the features' probabilities was {_MODELS[fit.model]}.",
        _ORDERS[frozenset(each.ordered for each in fits)],
    ]
    if isinstance(fit.arrivals.curves, GroupCurves):
        sentences.append(
            "The groups were fitted jointly, after the hierarchical beta process. Features unseen "
            "in any group followed one fit of all units, at each group's own rate. A beta-binomial "
            "regression on a feature's frequency in the other groups gave its chance of showing."
        )
    elif len(fits) > 1:
        sentences.append("Each group was fitted by itself.")
    if fit.min_count > 1:
        sentences.append(f"Only features seen in at least {fit.min_count:,} units were fitted.")
    if fit.pool_size is not None:
        sentences.append(f"The pool was taken to hold at most {counted(fit.pool_size, 'feature')}.")
    sentences.append(
        f"Forecasts are the medians of {N_DRAWS:,} posterior predictive draws, with equal-tailed "
        f"{percent(level)} intervals. The same data and options give the same numbers."
    )
    return " ".join(sentences)
