"""`write_report`: the sections of the page, in order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from betabern.common.errors import InputError
from betabern.common.output import replacing
from betabern.common.table import Table
from betabern.common.text import counted
from betabern.discovery.backtesting import backtest
from betabern.discovery.forecasting import Forecast, as_forecast
from betabern.discovery.groups.forecasting import GroupForecasts
from betabern.discovery.outlook import Outlook
from betabern.incidence.data import Incidence
from betabern.present import plots
from betabern.present.destination import check_output
from betabern.present.report.goals import planning_table
from betabern.present.report.groups import sections
from betabern.present.report.markup import bullets, document, element, figure, folded, grid
from betabern.present.report.methods import methods

_HEADING = "Forecast of new features"
_TERMS = (
    "A unit is one sample, such as a plot, a genome or a day. A feature is something that units "
    "can show, such as a species, a variant or a user. A presence is one unit showing one feature."
)


def write_report(
    fit: Forecast | Incidence | GroupForecasts,
    path: str | PathLike[str],
    more: ArrayLike | None = None,
    *,
    level: float | None = None,
    title: str = "",
    command: str = "",
) -> None:
    """Write a forecast as one HTML page, which needs no other file and makes no network request.

    It has the answer in words, the curve, a planning table, a backtest, what was read and the
    methods.

    Args:
        fit: A forecast, data to forecast, or what `forecast_groups` returns.
        path: A name that ends in .html. The file is written whole or not at all.
        more: The numbers of further units, as in `Forecast.outlook`. Groups have their own.
        level: The level of the intervals: by default 0.9, or that of the groups.
        title: What the data are called.
        command: The command or code that made the page, to be quoted in its methods.
    """
    check_output(path, (".html", ".htm"))
    if isinstance(fit, GroupForecasts):
        fits = list(fit.fits.values())
        level = fit.level if level is None else level
        summary, body = counted(len(fit.data), "group"), [*sections(fit, more, level, _one)]
    else:
        fits, level = [only := as_forecast(fit)], 0.9 if level is None else level
        summary, body = only.data.summary(), [*_one(only, only.outlook(more, level), more)]
    parts = [
        element("h1", _HEADING),
        element("p", f"{title}: {summary}" if title else summary, "subject"),
        element("p", _TERMS, "aside"),
        *body,
        element("h2", "Methods"),
        element("p", methods(fits, level)),
        element("pre", command) if command else "",
    ]
    page = document(f"{title}: {_HEADING.lower()}" if title else _HEADING, parts)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _one(
    fit: Forecast, outlook: Outlook, marks: ArrayLike | None, heading: str = "h2"
) -> Iterator[str]:
    level = outlook.level
    yield element("p", outlook.sentence(), "answer")
    yield bullets(outlook.notes)
    yield figure(
        lambda ax: plots.discovery(fit, marks, level=level, ax=ax),
        "The curve of discovery. The table that follows has its numbers.",
        "Features seen so far, and the forecast. The blue figures count the new ones.",
    )
    yield grid(_horizons(outlook))
    yield element("p", outlook.levelling.sentence())
    yield element(heading, "How many more units are needed?")
    yield from _planning(fit, level)
    yield element(heading, "How well would it have done?")
    yield from _backtest(fit, outlook)
    yield element(heading, "What was read")
    yield from _reading(fit, level)


def _horizons(outlook: Outlook) -> Table:
    """The forecast's table, less the mean, which readers would mistake for the forecast."""
    table = outlook.table()
    return replace(table, columns={k: v for k, v in table.columns.items() if k != "mean"})


def _planning(fit: Forecast, level: float) -> Iterator[str]:
    share = float(np.median(fit.coverage()))
    now = "over 99.99%" if share > 0.9999 else f"about {share:.{2 if share > 0.99 else 1}%}"
    yield element(
        "p",
        "Each row gives the further units that have an even chance of reaching a goal. Totals "
        "include the features already seen. Coverage is the share of the next unit's presences "
        f"that are not new, now {now}.",
    )
    yield grid(planning_table(fit, level))
    yield element("p", "“Never” means not within a million times the units in hand.", "aside")


def _backtest(fit: Forecast, outlook: Outlook) -> Iterator[str]:
    try:
        result = backtest(outlook.data, level=outlook.level, **vars(fit.settings))
    except InputError as error:
        yield element("p", f"There is no backtest. {error}")
        return
    source = "the start of the record" if result.ordered else "a random pick of the units"
    target = "as many units again" if result.ordered else "the others"
    yield element(
        "p",
        f"Each trial forecasts, from {source}, the new features in {target}. {result.sentence()}",
    )
    yield figure(
        lambda ax: plots.backtest(result, ax=ax),
        "Each trial's forecast beside the truth. The table that follows has their numbers.",
        "One bar a trial. The trials share units, so they tend to hit or miss together.",
    )
    yield folded("Every trial", grid(result.table()))


def _reading(fit: Forecast, level: float) -> Iterator[str]:
    data = fit.data
    once, twice = data.spectrum.seen(1), data.spectrum.seen(2)
    yield element(
        "p",
        f"{data.summary()}. Features seen in just one unit: {once:,}. In two: {twice:,}. Rare "
        "features say the most about those still unseen.",
    )
    yield bullets(data.notes)
    yield figure(
        lambda ax: plots.spectrum(fit, level=level, ax=ax),
        "The frequency spectrum, and what the fit expects of it.",
        "How many features were seen in one unit, in two, and so on, beside what the fit expects.",
    )
