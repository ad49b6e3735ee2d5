"""The tables that `betabern forecast` adds on request."""

from dataclasses import replace

import numpy as np

from betabern.cli.reading import Source
from betabern.common.table import Table
from betabern.common.text import counted
from betabern.discovery.forecasting import Forecast
from betabern.discovery.outlook import Outlook


def seen_times(fit: Forecast, outlook: Outlook, times: int) -> Table:
    """The new features that exactly `times` of the further units show."""
    table = fit.new_features(outlook.new.more, times).table(outlook.level)
    return replace(table, lead=(f"New features that show in exactly {counted(times, 'unit')}:",))


def scores(fit: Forecast, source: Source, path: str) -> Table:
    """The units of another file, read as the first was, with the most unusual first."""
    options = {name: value for name, value in source.options.items() if name != "n_units"}
    units = Source([path], options).read()
    logs = fit.log_probability(units)
    order = np.argsort(logs, kind="stable")
    return Table(
        {"unit": [units.units[at] for at in order], "log_probability": logs[order]},
        lead=(f"{path}: {units.summary()}", *units.notes, "Its units, the most unusual first:"),
        max_rows=20,
    )
