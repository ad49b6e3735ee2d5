"""The tables that `betabern forecast` adds on request."""

from dataclasses import replace
from typing import Any

import numpy as np

from betabern.cli.reading import Source
from betabern.common.errors import InputError
from betabern.common.table import Table
from betabern.discovery.forecasting import Forecast
from betabern.discovery.models.core import is_pangenome
from betabern.discovery.outlook import Outlook
from betabern.discovery.timeline import units_until

OWN = ("n_units", "metadata", "metadata_key", "since", "through")  # true of the first file alone


def horizons_until(data: Any, dates: list[str]) -> list[int]:
    """The numbers of further units that reach these dates, for one data set or for all groups."""
    parts = data.values() if isinstance(data, dict) else [data]
    first, *others = ([units_until(part, date) for date in dates] for part in parts)
    if any(horizons != first for horizons in others):
        raise InputError("The groups end on different dates. Give --through, or use --more.")
    return first


def tables(
    fit: Forecast,
    outlook: Outlook,
    source: Source,
    times: int | None,
    known: int | None,
    score: str | None,
    core: bool | None,
    active: bool,
) -> dict[str, Table]:
    """The tables that these options ask for, under their names in JSON."""
    extras = {}
    if times is not None:
        extras["seen_times"] = seen_times(fit, outlook, times)
    if known is not None:
        extras["known_features"] = fit.known_features(known).table()
    if active:
        extras["active_features"] = outlook.active_table(fit.active_features(outlook.new.more))
    if score is not None:
        extras["scores"] = _scores(fit, source, score)
    if core or (core is None and is_pangenome(fit.data)):
        from betabern.discovery.descriptions.pangenome import pangenome

        extras["pangenome"] = pangenome(fit, more=outlook.new.more, level=outlook.level).table()
    return extras


def seen_times(fit: Forecast, outlook: Outlook, times: int) -> Table:
    """The new features that exactly `times` of the further units show."""
    words = fit.data.words
    lead = f"New {words.features} that show in exactly {words.count_units(times)}:"
    return outlook.table_of(fit.new_features(outlook.new.more, times), words.features, lead)


def _scores(fit: Forecast, source: Source, path: str) -> Table:
    """The units of another file, read as the first was, with the most unusual first."""
    options = {name: value for name, value in source.options.items() if name not in OWN}
    units = replace(source, paths=[path], options=options).read()
    logs = fit.log_probability(units)
    order = np.argsort(logs, kind="stable")
    return Table(
        {"unit": [units.units[at] for at in order], "log_probability": logs[order]},
        lead=(f"{path}: {units.summary()}", *units.notes, "Its units, the most unusual first:"),
        max_rows=20,
    )
