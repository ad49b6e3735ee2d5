"""The forecast of a small group among many, which borrows all that it usually needs."""

from __future__ import annotations

from functools import cached_property
from typing import Any, cast

from betabern.discovery.forecasting import Forecast
from betabern.discovery.models.arrivals import Arrivals
from betabern.discovery.models.exchangeable import fit_exchangeable
from betabern.discovery.models.populations.counts import Sample
from betabern.discovery.models.posterior import Posterior
from betabern.discovery.settings import checked_settings


class Deferred(Forecast):
    """A forecast whose own posterior is fitted only if something is asked of it."""

    @classmethod
    def of(cls, data: Sample, **options: Any) -> Deferred:
        """Check the options as `forecast` does, and fit nothing."""
        posterior = cast(Posterior, _Unfitted(data))
        return cls(data, checked_settings(data, **options), posterior, Arrivals(posterior))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """None: in hundreds of small groups, tests of the assumptions fail mostly by chance."""
        return ()


class _Unfitted:
    def __init__(self, data: Sample) -> None:
        self._data = data

    @cached_property
    def _posterior(self) -> Posterior:
        return fit_exchangeable(self._data)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._posterior, name)
